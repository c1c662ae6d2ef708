// Packed three-byte pixels to grey, with a row pitch that arrives as an argument.
// large: 2048x2048 - u:3145728:2147483647 U:1048576 =6144 =2048
// small: 64x64 - u:3072:2147483647 U:1024 =192 =64
// operations: 6
kernel void run(global const uchar *colour, global uchar *grey, int pitch, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width) return;
    global const uchar *pixel = colour + mad24(y, pitch, 3 * x);
    grey[mad24(y, width, x)] = (pixel[0] * 77 + pixel[1] * 150 + pixel[2] * 29 + 128) >> 8;
}
