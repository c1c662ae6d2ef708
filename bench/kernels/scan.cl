// A prefix sum within each work-group: two barriers at every level.
// large: 2097152 256 u:2097152:100 U:2097152
// small: 8192 256 u:8192:100 U:8192
// operations: 8
kernel void run(global const uint *in, global uint *out) {
    local uint sums[256];
    uint me = get_local_id(0);
    sums[me] = in[get_global_id(0)];
    for (uint back = 1; back < get_local_size(0); back *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint earlier = me >= back ? sums[me - back] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[me] += earlier;
    }
    out[get_global_id(0)] = sums[me];
}
