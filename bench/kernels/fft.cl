// Fourier transforms of 256 points in local memory: radix-4 passes, each read whole before it is written back.
// large: 262144 64 f:2097152 F:2097152
// small: 512 64 f:4096 F:4096
// operations: 160
float2 turned(float2 z, float angle) {
    float c = native_cos(angle), s = native_sin(angle);
    return (float2)(z.x * c - z.y * s, z.x * s + z.y * c);
}

kernel void run(global const float2 *in, global float2 *out) {
    local float2 points[256];
    uint me = get_local_id(0), first = get_group_id(0) * 256;
    for (int k = 0; k < 4; k++) points[me + 64 * k] = in[first + me + 64 * k];
    for (uint done = 1; done < 256; done *= 4) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint within = me & (done - 1), to = (me - within) * 4 + within;
        float2 z[4];
        for (int k = 0; k < 4; k++) z[k] = turned(points[me + 64 * k], -M_PI_2_F * k * within / done);
        barrier(CLK_LOCAL_MEM_FENCE);
        float2 a = z[0] + z[2], b = z[0] - z[2], c = z[1] + z[3], d = (z[1] - z[3]).yx * (float2)(1, -1);
        points[to] = a + c, points[to + done] = b + d, points[to + 2 * done] = a - c, points[to + 3 * done] = b - d;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 4; k++) out[first + me + 64 * k] = fabs(points[me + 64 * k]);
}
