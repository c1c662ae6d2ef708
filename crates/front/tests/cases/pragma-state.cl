// The last pragma wins, and only some extensions need one.
// profiles: cl2.0-max
// options: -cl-std=CL2.0
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
half enabled(half x) { return x * 2.0h; }
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
void disabled(global half *p, global float *out)
{
    half pair[2]; // expect: missing-pragma
    pair[0] = vload_half(0, p);
    out[0] = pair[0];
    out[1] = p[1]; // expect: missing-pragma
    out[2] = get_sub_group_id(); // expect: missing-pragma
    out[3] = bit_reverse(1);
    out[4] = memory_scope_all_devices; // expect: language-version
}
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
void one(global atomic_long *p); // expect: missing-pragma
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
void both(global atomic_long *p, global atomic_double *q);
#pragma OPENCL EXTENSION all : disable
void none(global long *p) { atom_inc(p); } // expect: missing-pragma
#pragma OPENCL EXTENSION cl_khr_fp64 : disable
double core(double x) { return x * 0.5; }
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable // expect: needless-pragma
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable
void old(local int *p) { atom_inc(p); }
#if __OPENCL_C_VERSION__ >= 120
#if 1
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#endif
#pragma OPENCL EXTENSION cl_khr_gl_sharing : enable
#pragma OPENCL EXTENSION cl_nv_pragma_unroll : enable // expect: missing-extension
#pragma OPENCL EXTENSION cl_nv_pragma_unroll : disable
#pragma OPENCL EXTENSION cl_khr_fp46 : disable // expect: unknown-extension
#ifdef cl_khr_fp46 // expect: unknown-extension
#pragma OPENCL EXTENSION cl_khr_fp46 : enable
#endif
#define ENABLE _Pragma("OPENCL EXTENSION cl_khr_f16 : enable")
ENABLE // expect: unknown-extension
#pragma OPENCL EXTENSION all : enable // expect: invalid-source
