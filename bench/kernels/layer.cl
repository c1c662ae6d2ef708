// A 1x1 convolution tuned for mobile GPUs: each work-item keeps two pixels of eight channels in registers.
// large: 16x4096 16x4 f:1048576 f:16384 F:1048576 =128
// small: 2x32 2x4 f:1024 f:256 F:1024 =16
// operations: 4096
// gpu: 32x131072 32x4 f:67108864 f:65536 F:67108864 =256
kernel void run(global const float4 *pixels, global const float8 *weights, global float8 *out, int channels) {
    int block = get_global_id(0), pixel = 2 * get_global_id(1), fours = channels / 4, eights = channels / 8;
    float8 upper = 0, lower = 0;
    for (int c = 0; c < fours; c++) {
        float4 p = pixels[pixel * fours + c], q = pixels[(pixel + 1) * fours + c];
        global const float8 *w = weights + 4 * c * eights + block;
        float8 w0 = w[0], w1 = w[eights], w2 = w[2 * eights], w3 = w[3 * eights];
        upper += p.s0 * w0 + p.s1 * w1 + p.s2 * w2 + p.s3 * w3;
        lower += q.s0 * w0 + q.s1 * w1 + q.s2 * w2 + q.s3 * w3;
    }
    out[pixel * eights + block] = upper, out[(pixel + 1) * eights + block] = lower;
}
