// Gamma-corrects 8-bit pixels: vectors of bytes, saturating conversions and powr.
// large: 2097152 - u:2097152:2000000000 U:2097152
// small: 8192 - u:8192:2000000000 U:8192
// operations: 120
kernel void run(global const uchar4 *in, global uchar4 *out) {
    size_t i = get_global_id(0);
    float3 colour = convert_float3(in[i].xyz) / 255;
    out[i] = (uchar4)(convert_uchar3_sat_rte(255 * powr(colour / (1 + colour), 0.45f)), 0);
}
