// Vendors' extensions are extensions; CUDA and compilers' own built-ins are not OpenCL at all.
// profiles: cl1.2-max cl3.1-max
float __nv_rsqrtf(float);
uint amd_bfm(uint width, uint offset) { return ((1u << width) - 1) << offset; }

kernel void k(global uint *p, global float *f)
{
    __shared__ int tile[4]; // expect: vendor-only
    p[0] = amd_bitalign(p[0], p[1], 8); // expect: missing-extension
    p[1] = intel_sub_group_shuffle(p[1], 0); // expect: missing-extension
    p[2] = arm_dot((uchar4)1, (uchar4)2); // expect: missing-extension
    p[3] = amd_bfm(1, 2);
    p[threadIdx.x] = 0; // expect: vendor-only
    __syncthreads(); // expect: vendor-only
    p[4] = __shfl_down_sync(~0u, p[4], 1); // expect: vendor-only
    f[0] = __nv_rsqrtf(f[0]); // expect: vendor-only
    f[1] = __builtin_amdgcn_rcpf(f[1]); // expect: vendor-only
    f[2] = __builtin_astype(p[0], float); // expect: vendor-only
    f[3] = INFINITY + NAN;
#if !__has_builtin(__builtin_ffsl) || !__has_builtin(__builtin_astype) || !__has_builtin(__builtin_umull_overflow) \
    || !__has_builtin(__builtin_ceilf) || __has_builtin(__builtin_amdgcn_rcpf) || __has_builtin(sin)
#error
#endif
}
