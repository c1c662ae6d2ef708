// The common built-ins of GCC and clang run, with a warning.
// profiles: cl1.2-max
kernel void k(global uint *p, global float *f)
{
    uint copy[2];
    __builtin_memcpy(copy, p, sizeof copy); // expect: vendor-only
    __builtin_memset(p, 0, p[0]); // expect: vendor-only
    if (__builtin_expect(p[0], 0)) __builtin_unreachable(); // expect: vendor-only
    p[1] = __builtin_clz(p[0]) + __builtin_ctzl(p[1]) + __builtin_popcountll(p[2]); // expect: vendor-only
    p[2] = __builtin_bswap32(p[0]) + __builtin_rotateright32(p[0], 3) + __builtin_abs(p[0]); // expect: vendor-only
    f[0] = __builtin_fabsf(f[0]) + __builtin_exp2(f[1]) + __builtin_erff(1) + __builtin_isnan(f[0]); // expect: vendor-only
    p[3] = __builtin_shufflevector((uint2)1, (uint2)2, 0, 3, -1, 1).y; // expect: vendor-only
    __asm__ volatile("" ::: "memory"); // expect: vendor-only
}
