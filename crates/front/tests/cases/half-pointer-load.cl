// A pointer to half asks for the half form of a built-in, not for one that it could be forced into.
// profiles: cl1.2-min
kernel void k(global half *in, global float *out, global uint *count)
{
    out[0] = vload_half(0, in);
    vload2(0, in); // expect: missing-extension
    out[1] = in[1]; // expect: missing-extension
    atomic_add(count, 1);
}
