// A misspelt qualifier, a lost `{` and a `}` too many are each one fault.
// profiles: cl1.2-max
kernal void misspelt(__gloabl const float *in) // expect: invalid-source
{
    in[0] = ctz(1); // expect: language-version
}

kernel void unopened(global int *out) // expect: invalid-source
    int i = get_global_id(0);
    out[i] = ctz(i); // expect: language-version
}

kernel void closed_early(global int *out)
{
    out[0] = 1; }
    out[1] = 2; // expect: invalid-source
    if (out[2]) { out[3] = 4; }
}

kernel void last(size_t count) {} // expect: kernel-argument-type
