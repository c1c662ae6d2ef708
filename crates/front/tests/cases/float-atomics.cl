// profiles: intel-cpu cl3.0-max
// options: -cl-std=CL3.0
#if defined(cl_ext_float_atomics) != defined(__opencl_c_ext_fp16_local_atomic_load_store)
#error the macros come with the extension
#endif
#ifdef cl_ext_float_atomics
void early(global atomic_half *p); // expect(intel-cpu): missing-pragma
#endif
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
void late(global atomic_half *p); // expect(cl3.0-max): missing-extension
void add(global atomic_float *p) { atomic_fetch_add(p, 1.0f); } // expect(cl3.0-max): missing-extension
