// Transposes a matrix through a padded tile: columns of local memory.
// large: 2048x2048 16x16 f:4194304 F:4194304
// small: 128x128 16x16 f:16384 F:16384
// operations: 0
kernel void run(global const float *in, global float *out) {
    local float tile[16][17];
    int lx = get_local_id(0), ly = get_local_id(1), n = get_global_size(0);
    int x = get_group_id(0) * 16, y = get_group_id(1) * 16;
    tile[ly][lx] = in[(y + ly) * n + x + lx];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(x + ly) * n + y + lx] = tile[lx][ly];
}
