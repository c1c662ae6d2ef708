// Matrix product tiled through local memory: barriers in a loop.
// large: 512x512 16x16 f:262144 f:262144 F:262144 =512
// small: 64x64 16x16 f:4096 f:4096 F:4096 =64
// gpu: 2048x2048 16x16 f:4194304 f:4194304 F:4194304 =2048
// operations: 512
kernel void run(global const float *a, global const float *b, global float *c, int n) {
    local float ta[16][16], tb[16][16];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += 16) {
        ta[ly][lx] = a[y * n + t + lx];
        tb[ly][lx] = b[(t + ly) * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += ta[ly][k] * tb[k][lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[y * n + x] = sum;
}
