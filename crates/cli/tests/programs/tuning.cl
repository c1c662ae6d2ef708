// Variants whose counts can be worked out on paper. </script><b>Markup</b> here must stay text.
#define TRANSPOSE(tile) \
    int x = get_local_id(0), y = get_local_id(1), width = get_global_size(0); \
    int left = get_group_id(0) * 32, top = get_group_id(1) * 32; \
    tile[y][x] = in[(top + y) * width + left + x]; \
    barrier(CLK_LOCAL_MEM_FENCE); \
    out[(left + y) * width + top + x] = tile[x][y];

kernel void naive(global const float *in, global float *out) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    float value = in[y * width + x]; // <img src=x onerror=alert(1)>
    out[x * width + y] = value;
}

kernel void tiled(global const float *in, global float *out) {
    local float tile[32][32];
    TRANSPOSE(tile)
}

kernel void padded(global const float *in, global float *out) {
    local float tile[32][33];
    TRANSPOSE(tile)
}

kernel void copy(global const float *in, global float *out) {
    out[get_global_id(0)] = in[get_global_id(0)];
}

kernel void strided(global const float *in, global float *out) {
    out[get_global_id(0)] = in[get_global_id(0) * 8];
}

float climb(float x, int steps) {
    for (int step = 0; step < steps; step++)
        x = x * 0.5f + 1;
    return x;
}

kernel void divergent(global const float *in, global float *out) {
    int i = get_global_id(0);
    out[i] = climb(in[i], i % 32 * 8);
}

kernel void uniform(global const float *in, global float *out) {
    int i = get_global_id(0);
    out[i] = climb(in[i], i / 32 % 32 * 8);
}
