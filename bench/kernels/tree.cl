// Sums the leaves of an implicit tree that lie near a key: a walk with a private stack.
// large: 65536 - f:65536 f:8192 F:65536 =4096
// small: 256 - f:256 f:128 F:256 =64
// operations: 500
kernel void run(global const float *keys, global const float *splits, global float *out, int leaves) {
    int stack[24], depth = 0;
    float key = keys[get_global_id(0)], sum = 0;
    stack[depth++] = 1;
    while (depth > 0) {
        int node = stack[--depth];
        float distance = key - splits[node];
        if (node >= leaves) {
            sum += distance * distance;
            continue;
        }
        if (distance < 0.15f) stack[depth++] = 2 * node;
        if (distance > -0.15f) stack[depth++] = 2 * node + 1;
    }
    out[get_global_id(0)] = sum;
}
