// Sorts each work-group's keys in local memory: partners found by xor, swaps that depend on the data.
// large: 524288 256 u:524288:1000000 U:524288
// small: 2048 256 u:2048:1000000 U:2048
// operations: 36
kernel void run(global const uint *in, global uint *out) {
    local uint keys[256];
    uint me = get_local_id(0);
    keys[me] = in[get_global_id(0)];
    for (uint size = 2; size <= get_local_size(0); size *= 2)
        for (uint gap = size / 2; gap > 0; gap /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint partner = me ^ gap;
            if (partner > me) {
                uint mine = keys[me], theirs = keys[partner];
                if ((mine > theirs) == ((me & size) == 0)) keys[me] = theirs, keys[partner] = mine;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = keys[me];
}
