// A Walsh-Hadamard transform of each block of 512, between two local arrays that swap roles.
// large: 1048576 256 f:2097152 F:2097152
// small: 1024 256 f:2048 F:2048
// operations: 20
// gpu: 33554432 256 f:67108864 F:67108864
kernel void run(global const float *in, global float *out) {
    local float first[512], second[512];
    local float *from = first, *to = second;
    uint l = get_local_id(0), base = get_group_id(0) * 512;
    from[l] = in[base + l], from[l + 256] = in[base + l + 256];
    for (uint span = 256; span; span >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint low = l / span * span * 2 + l % span, high = low ^ span;
        to[low] = from[low] + from[high], to[high] = from[low] - from[high];
        local float *swap = from; from = to; to = swap;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + l] = fabs(from[l]), out[base + l + 256] = fabs(from[l + 256]);
}
