// Tree reduction: a barrier at every level, most work-items idle.
// large: 4194304 256 f:4194304 F:16384
// small: 16384 256 f:16384 F:64
// gpu: 268435456 256 f:268435456 F:1048576
// operations: 1
kernel void run(global const float *in, global float *out) {
    local float part[256];
    uint me = get_local_id(0);
    part[me] = in[get_global_id(0)];
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < stride) part[me] += part[me + stride];
    }
    if (me == 0) out[get_group_id(0)] = part[0];
}
