// Tuned for a CPU: groups of one work-item, each walking its own long run sixteen floats at a time.
// large: 32 1 f:4194304 F:512 =8192
// small: 8 1 f:8192 F:128 =64
// operations: 524288
kernel void run(global const float *values, global float *spread, int n) {
    size_t first = get_global_id(0) * n;
    float16 least = INFINITY, most = -INFINITY, squares = 0;
    for (int i = 0; i < n; i++) {
        float16 v = vload16(first + i, values);
        least = min(least, v), most = max(most, v), squares += v * v;
    }
    vstore16(most - least + squares / n, get_global_id(0), spread);
}
