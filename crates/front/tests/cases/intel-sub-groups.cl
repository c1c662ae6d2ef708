// Intel's extension brings sub-groups to OpenCL C 1.2.
// profiles: intel-cpu
#pragma OPENCL EXTENSION cl_intel_subgroups : enable
__attribute__((intel_reqd_sub_group_size(8)))
kernel void k(global uint *p, global float4 *f, global ushort *s)
{
    p[0] = intel_sub_group_shuffle(p[0], get_sub_group_local_id()) + sub_group_reduce_add(p[1]);
    f[0] = intel_sub_group_shuffle_down(f[0], f[1], 1);
    intel_sub_group_block_write4(p, intel_sub_group_block_read4(p));
    intel_sub_group_block_write_us(s, intel_sub_group_block_read_us(s));
    p[1] = amd_bfe(p[0], 1u, 2u); // expect: missing-extension
}
