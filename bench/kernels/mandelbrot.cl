// Escape times: a loop that work-items leave at different times.
// large: 1024x512 - U:524288
// small: 64x32 - U:2048
// gpu: 16384x8192 - U:134217728
// operations: 400
kernel void run(global uint *steps) {
    int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0);
    float cr = 3.0f * x / w - 2.1f, ci = 2.4f * y / get_global_size(1) - 1.2f, r = 0, i = 0;
    uint n = 0;
    while (n < 256 && r * r + i * i < 4) {
        float t = r * r - i * i + cr;
        i = 2 * r * i + ci;
        r = t;
        n++;
    }
    steps[y * w + x] = n;
}
