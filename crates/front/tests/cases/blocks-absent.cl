// A block that the device lacks is one fault, and its body is still checked.
// profiles: cl3.0-min cl3.1-min
// options: -cl-std=CL3.0
kernel void parent(global int *out)
{
    int (^twice)(int) = ^(int x) { // expect: missing-feature
        return 2 * y; // expect: invalid-source
    };
    out[0] = twice(1);
}
