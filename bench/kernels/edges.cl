// Edge strength of an 8-bit picture with mirrored borders; the row length is an argument.
// large: 2048x2048 - u:1048576:2147483647 U:1048576 =2048 =2048
// small: 64x64 - u:1024:2147483647 U:1024 =64 =64
// operations: 24
// gpu: 16384x16384 - u:67108864:2147483647 U:67108864 =16384 =16384
int mirror(int i, int n) { return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i; }
#define AT(dx, dy) picture[mirror(y + dy, rows) * step + mirror(x + dx, step)]
kernel void run(global const uchar *picture, global uchar *edges, int step, int rows) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= step || y >= rows) return;
    int across = AT(1, -1) + 2 * AT(1, 0) + AT(1, 1) - AT(-1, -1) - 2 * AT(-1, 0) - AT(-1, 1);
    int down = AT(-1, 1) + 2 * AT(0, 1) + AT(1, 1) - AT(-1, -1) - 2 * AT(0, -1) - AT(1, -1);
    edges[y * step + x] = convert_uchar_sat((abs(across) + abs(down)) / 8);
}
