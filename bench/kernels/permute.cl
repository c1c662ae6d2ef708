// Reorders the axes of a tensor whose sizes arrive as arguments, from a flat id.
// large: 2097152 - f:2097152 F:2097152 =64 =32 =16
// small: 4096 - f:4096 F:4096 =8 =8 =8
// operations: 12
kernel void run(global const float *in, global float *out, int width, int height, int channels) {
    int rest = get_global_id(0), x = rest % width;
    rest /= width;
    int y = rest % height;
    rest /= height;
    out[((rest / channels * height + y) * width + x) * channels + rest % channels] = in[get_global_id(0)];
}
