// A histogram: local atomics, then global ones.
// large: 65536 256 u:4194304:256 U:256 =4194304
// small: 1024 256 u:32768:256 U:256 =32768
// gpu: 65536 256 u:268435456:256 U:256 =268435456
// operations: 64
kernel void run(global const uint *values, global uint *bins, int n) {
    local uint mine[256];
    mine[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&mine[values[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[get_local_id(0)], mine[get_local_id(0)]);
}
