#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif
#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

// PoCL 7.1 may not keep a loaded value across a barrier, but load it again when it has changed.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define LOADED_ONCE volatile
#else
#define LOADED_ONCE
#endif

// The example is one store, so that it is some work-item's whole even if several get here at once.
// With a copy of this at each check, NVIDIA's compiler takes half as long again.
#ifdef __NV_CL_C_VERSION
__attribute__((noinline))
#endif
void log_fault(global uint *record, ulong detail) {
    ulong plane = get_global_id(2) - get_global_offset(2);
    ulong row = get_global_id(1) - get_global_offset(1) + plane * get_global_size(1);
    ulong item = get_global_id(0) - get_global_offset(0) + row * get_global_size(0);
    uint rank = item < UINT_MAX ? UINT_MAX - (uint)item : 1;
    atomic_inc(record);
    if (atomic_max(record + 1, rank) < rank) *(global ulong2 *)(record + 4) = (ulong2)(detail, item);
}

ulong starts_in(ulong size, ulong bytes) { return size < bytes ? 0 : size - bytes + 1; }
