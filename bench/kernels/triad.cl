// Streams three arrays: the memory-bandwidth limit.
// large: 16777216 - f:16777216 f:16777216 F:16777216
// small: 65536 - f:65536 f:65536 F:65536
// gpu: 335544320 - f:335544320 f:335544320 F:335544320
// operations: 1
kernel void run(global const float *a, global const float *b, global float *out) {
    size_t i = get_global_id(0);
    out[i] = a[i] + 3.0f * b[i];
}
