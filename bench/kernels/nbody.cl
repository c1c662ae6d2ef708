// All-pairs gravity on float4 values: arithmetic in a uniform loop.
// large: 4096 64 f:16384 F:16384
// small: 256 64 f:1024 F:1024
// gpu: 65536 64 f:262144 F:262144
// operations: 53248
kernel void run(global const float4 *body, global float4 *pull) {
    int me = get_global_id(0), n = get_global_size(0);
    float3 here = body[me].xyz, sum = 0;
    for (int j = 0; j < n; j++) {
        float3 d = body[j].xyz - here;
        float r = rsqrt(dot(d, d) + 0.01f);
        sum += d * (body[j].w * r * r * r);
    }
    pull[me] = (float4)(fabs(sum), 0);
}
