// A 5x5 box filter with clamped edges: nearly contiguous loads.
// large: 2048x1024 - f:2097152 F:2097152
// small: 128x32 - f:4096 F:4096
// gpu: 16384x16384 - f:268435456 F:268435456
// operations: 25
kernel void run(global const float *in, global float *out) {
    int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0), h = get_global_size(1);
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += in[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)];
    out[y * w + x] = sum / 25;
}
