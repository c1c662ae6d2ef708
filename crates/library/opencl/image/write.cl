// Writing. Colours are given as bits, and a faulty write is dropped.
#include "image.h"

// The channels, in the order in which they are stored.
static uint4 from_color(uint4 c, uint format) {
    switch (order_of(format)) {
    case CLK_A: return c.wwww;
    case CLK_RA: return c.xwxw;
    case CLK_BGRA: case ORDER_SBGRA: return c.zyxw;
    case CLK_ARGB: return c.wxyz;
    case ORDER_ABGR: return c.wzyx;
    default: return c;
    }
}

static float3 linear_to_srgb(float3 c) {
    return c < 0.0031308f ? 12.92f * c : 1.055f * native_powr(c, (float3)(1.0f / 2.4f)) - 0.055f;
}

static uint4 from_real(float4 value, uint format, uint4 widths) {
    if (type_of(format) == CLK_FLOAT) return as_uint4(value);
    if (type_of(format) == CLK_HALF_FLOAT) return convert_uint4(as_ushort4(convert_half4(value)));
    if (is_srgb(format)) value.xyz = linear_to_srgb(clamp(value.xyz, 0.0f, 1.0f));
    // Clamping would turn a NaN into the least value, which is right only if that is zero.
    if (is_snorm(format)) value = isnan(value) ? (float4)0.0f : value;
    float4 greatest = field_scales(format, widths), least = is_snorm(format) ? -greatest - 1.0f : (float4)0.0f;
    return as_uint4(convert_int4_rte(clamp(value * greatest, least, greatest)));
}

static uint4 saturate(uint4 channels, uint format, uint4 widths) {
    uint4 greatest = greatest_unsigned(widths);
#if COLOR == REAL
    return from_real(as_float4(channels), format, widths);
#elif COLOR == SIGNED
    return as_uint4(clamp(as_int4(channels), ~as_int4(greatest >> 1), as_int4(greatest >> 1)));
#else
    return min(channels, greatest);
#endif
}

static uint4 pack(uint4 channels, uint format) {
    uint4 widths = field_widths(format);
    uint4 fields = (saturate(channels, format, widths) & greatest_unsigned(widths)) << field_starts(format, widths);
    uint2 pairs = fields.even | fields.odd;
    return widths.x == 32 ? fields : widths.x == 16 ? pairs.xyxy : (uint4)(pairs.x | pairs.y);
}

static void store_words(global uchar *texel, uint format, uint4 words) {
    switch (texel_bytes(format)) {
    case 1: *texel = (uchar)words.x; break;
    case 2: *(global ushort *)texel = (ushort)words.x; break;
    case 4: *(global uint *)texel = words.x; break;
    case 8: *(global uint2 *)texel = words.xy; break;
    default: *(global uint4 *)texel = words;
    }
}

void write_texel(Image image, uint format, int3 place, uint4 color) {
    bool suits = check_channels(image, format), fits = is_inside(image, place);
    __ir_image_write_outside(suits & !fits, image, place);
    if (suits & fits) store_words(texel_address(image, format, place), format, pack(from_color(color, format), format));
}
