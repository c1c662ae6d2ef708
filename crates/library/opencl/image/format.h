// How a format packs its channels. A texel is handled as up to four words, and each channel as a field in one of them.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define REAL 0
#define SIGNED 1
#define UNSIGNED 2

// The language names these only from version 2.0.
#define ORDER_DEPTH 0x10BD
#define ORDER_DEPTH_STENCIL 0x10BE
#define ORDER_SRGBA 0x10C1
#define ORDER_SBGRA 0x10C2
#define ORDER_ABGR 0x10C3
#define UNORM_INT24 0x10DF
#define UNORM_INT_101010_2 0x10E0

static uint order_of(uint format) { return format >> 16; }
static uint type_of(uint format) { return format & 0xffff; }

static int color_of(uint format) {
    switch (type_of(format)) {
    case CLK_SIGNED_INT8: case CLK_SIGNED_INT16: case CLK_SIGNED_INT32: return SIGNED;
    case CLK_UNSIGNED_INT8: case CLK_UNSIGNED_INT16: case CLK_UNSIGNED_INT32: return UNSIGNED;
    default: return REAL;
    }
}

static bool is_snorm(uint format) { return (type_of(format) == CLK_SNORM_INT8) | (type_of(format) == CLK_SNORM_INT16); }
static bool is_srgb(uint format) { return (order_of(format) == ORDER_SRGBA) | (order_of(format) == ORDER_SBGRA); }

// The bits in each channel. A packed type without alpha gives its spare bits to the fourth.
static uint4 field_widths(uint format) {
    switch (type_of(format)) {
    case CLK_SNORM_INT8: case CLK_UNORM_INT8: case CLK_SIGNED_INT8: case CLK_UNSIGNED_INT8: return 8;
    case CLK_SIGNED_INT32: case CLK_UNSIGNED_INT32: case CLK_FLOAT: return 32;
    case CLK_UNORM_SHORT_565: return (uint4)(5, 6, 5, 1);
    case CLK_UNORM_SHORT_555: return (uint4)(5, 5, 5, 1);
    case CLK_UNORM_INT_101010: case UNORM_INT_101010_2: return (uint4)(10, 10, 10, 2);
    case UNORM_INT24: return (uint4)(24, 8, 8, 8);
    default: return 16;
    }
}

// Where each channel's lowest bit is. Shifts count modulo 32, which makes it a place within the channel's word.
static uint4 field_starts(uint format, uint4 widths) {
    switch (type_of(format)) {
    case CLK_UNORM_SHORT_565: return (uint4)(11, 5, 0, 16);
    case CLK_UNORM_SHORT_555: return (uint4)(10, 5, 0, 15);
    case CLK_UNORM_INT_101010: return (uint4)(20, 10, 0, 30);
    case UNORM_INT_101010_2: return (uint4)(22, 12, 2, 0);
    case UNORM_INT24: return (uint4)(8, 0, 0, 0);
    default: return (uint4)(0, 1, 2, 3) * widths;
    }
}

static uint4 greatest_unsigned(uint4 widths) { return (uint4)UINT_MAX >> (32 - widths); }

// What a normalized channel holds for 1.
static float4 field_scales(uint format, uint4 widths) {
    return convert_float4(greatest_unsigned(widths) >> (uint)is_snorm(format));
}

static uint texel_bytes(uint format) {
    uint bits = field_widths(format).x;
    switch (order_of(format)) {
    case CLK_R: case CLK_A: case CLK_INTENSITY: case CLK_LUMINANCE: case ORDER_DEPTH: return bits / 8;
    case CLK_RG: case CLK_RA: return bits / 4;
    case ORDER_DEPTH_STENCIL: return bits == 24 ? 4 : 8;
    default: return bits == 5 ? 2 : bits == 10 ? 4 : bits / 2;
    }
}
