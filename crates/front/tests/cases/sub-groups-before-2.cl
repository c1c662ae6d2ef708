// profiles: builtin cl1.2-max cl3.0-max
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
kernel void k(global uint *p)
{
    p[0] = get_sub_group_id(); // expect(cl1.2-max): missing-extension
    p[1] = sub_group_rotate(p[1], 1); // expect(cl1.2-max): missing-extension
}
