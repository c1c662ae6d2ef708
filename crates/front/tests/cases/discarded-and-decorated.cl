// Corners where clang draws the line.
// profiles: cl1.2-max
[[maybe_unused]] constant int spare = 1;

kernel void k(global void *opaque, global float *f, int n)
{
    (void)*opaque;
    *opaque;
    switch (n) {
    case 0: f[0] = 1; [[fallthrough]];
    default: f[1] = f[0] ? 1 : 2; // expect: invalid-source
    }
}
