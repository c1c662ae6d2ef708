// As tensor libraries generate it: a flat id divided by sizes that arrive as arguments.
// large: 1048576 - f:4194304 F:1048576 =64 =64 =32
// small: 2048 - f:8192 F:2048 =8 =8 =8
// operations: 20
// gpu: 33554432 - f:134217728 F:33554432 =256 =256 =64
kernel void run(global const float *in, global float *out, int width, int height, int channels) {
    long i = get_global_id(0);
    long x = i % width, y = i / width % height, channel = i / width / height % channels, batch = i / width / height / channels;
    global const float *corner = in + ((batch * channels + channel) * 2 * height + 2 * y) * 2 * width + 2 * x;
    out[((batch * channels + channels - 1 - channel) * height + y) * width + x] =
        fmax(fmax(corner[0], corner[1]), fmax(corner[2 * width], corner[2 * width + 1]));
}
