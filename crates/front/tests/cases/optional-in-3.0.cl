// The features of OpenCL C 3.0.
// profiles: cl3.0-min cl3.0-max cl3.1-min
// options: -cl-std=CL3.0
global int total; // expect(cl3.0-min,cl3.1-min): program-scope-variable

kernel void k(global int *p, global atomic_int *a, global uchar4 *bytes,
              read_write image2d_t canvas, // expect(cl3.0-min,cl3.1-min): missing-feature
              write_only image3d_t volume, // expect(cl3.0-min,cl3.1-min): missing-feature
              image2d_depth_t depth, // expect(cl3.0-min,cl3.1-min): missing-feature
              pipe int in) // expect(cl3.0-min,cl3.1-min): missing-feature
{
    write_imagef(canvas, (int2)0, read_imagef(canvas, (int2)0));
    write_imagef(volume, (int4)0, (float4)read_imagef(depth, (int2)0));
    atomic_store_explicit(a, 3, memory_order_relaxed, memory_scope_work_group);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_work_group);
    atomic_store_explicit(a, 1, memory_order_release, memory_scope_work_group); // expect(cl3.0-min,cl3.1-min): missing-feature
    atomic_store_explicit(a, 1, memory_order_relaxed); // expect(cl3.0-min,cl3.1-min): missing-feature
    memory_scope wide = memory_scope_all_devices; // expect(cl3.0-min,cl3.1-min): missing-feature
    generic int *any; // expect(cl3.0-min,cl3.1-min): missing-feature
    get_default_queue(); // expect(cl3.0-min,cl3.1-min): missing-feature
    p[0] = sub_group_reduce_add(p[0]); // expect(cl3.0-min): missing-feature
    p[1] = sub_group_shuffle(p[1], 0); // expect(cl3.0-min): missing-extension
    p[2] = dot_4x8packed_ss_int(1, 2); // expect(cl3.0-min): missing-extension
    p[3] = sub_group_elect(); // expect(cl3.0-min,cl3.1-min): missing-extension
    p[4] = clock_read_device(); // expect(cl3.0-min,cl3.1-min): missing-extension
    bytes[0].r = 1;
}
