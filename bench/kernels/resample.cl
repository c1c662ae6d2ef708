// Rotates an image with bilinear filtering: the sampler path.
// large: 1024x1024 - i:512:512 F:4194304
// small: 128x64 - i:64:64 F:32768
// gpu: 16384x12288 - i:4096:4096 F:805306368
// operations: 40
constant sampler_t SMOOTH = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void run(read_only image2d_t image, global float4 *out) {
    int x = get_global_id(0), y = get_global_id(1);
    float u = (float)x / get_global_size(0) - 0.5f, v = (float)y / get_global_size(1) - 0.5f;
    out[y * get_global_size(0) + x] = read_imagef(image, SMOOTH, (float2)(0.8f * u - 0.6f * v, 0.6f * u + 0.8f * v) + 0.5f);
}
