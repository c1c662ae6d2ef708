/*!
[config]
name: a whole and a partial sub-group exchange values of narrow, wide and real types
build_options: -cl-std=CL2.0
kernel_name: exchange
dimensions: 1
global_size: 20 0 0
local_size: 20 0 0

[test]
arg_out: 0 buffer int[20] 3 2 1 0 7 6 5 4 11 10 9 8 15 14 13 12 19 18 17 16
arg_out: 1 buffer int[20] 15 15 15 15 15 15 15 15 15 15 15 15 15 15 15 15 19 19 19 19
arg_out: 2 buffer int[20] 0 0 1 3 6 10 15 21 28 36 45 55 66 78 91 105 120 136 153 171
arg_in: 3 int 3
!*/
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void exchange(global int *shuffled, global int *greatest, global int *before, int mask) {
    int i = get_global_id(0);
    shuffled[i] = min((long)sub_group_shuffle_xor((char)i, mask), sub_group_shuffle_xor((long)i, mask));
    greatest[i] = sub_group_any(i % 16 == 2) ? sub_group_reduce_max((half)i) : 0;
    before[i] = work_group_scan_exclusive_add((double)i);
}
