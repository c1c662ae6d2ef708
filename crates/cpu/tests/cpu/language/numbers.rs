//! Arithmetic and conversions on scalars.

use super::{holds, holds_after};

#[test]
fn integers_convert_by_their_signs() {
    holds(
        "char negative = -1 - n;
        uchar large = 255 - n;
        CHECK((ulong)negative == ~(ulong)n && (long)large == 255 - n && (uint)negative >> 31 == 1);
        CHECK(negative < large && (uint)negative > large && negative >> 7 == -1);
        CHECK((-7 - 2 * n) / 2 == -3 - n && (-7 - 2 * n) % 2 == -1 && (uint)(-7 - 2 * n) % 2 == 1);
        large += 300;
        CHECK(large == (uchar)(43 - n));",
    );
}

#[test]
fn floats_convert_towards_zero() {
    holds(
        "CHECK((int)(-1.75f - n) == -1 - n && (uint)(3e9f + 256 * n) == 3000000000u + 256 * n);
        CHECK((float)(0xffffff00u - 256 * n) == 4294967040.0f - 256 * n && (double)(0.5f + n) == 0.5 + n);
        int scaled = 2 * n + 1;
        scaled *= 1.5f;
        CHECK(scaled == 3 * n + 1);
        float nan = NAN + n;
        CHECK(nan != nan && !(nan >= nan) && !(nan < 0) && (bool)nan && !nan == 0);
        CHECK(as_uint(-(0.0f * n)) == 0x80000000);",
    );
}

#[test]
fn bools_hold_zero_or_one() {
    holds(
        "bool flag = 256 * n, flags[2] = {0.5f, n};
        CHECK(flag == (n != 0) && flags[0] == 1 && flags[1] + flags[1] == 2 * flag && (float)flag == flag);
        flag += 2;
        CHECK(flag == 1 && *(uchar *)flags == 1);",
    );
}

#[test]
fn shifts_use_the_low_bits_of_their_counts() {
    holds(
        "uchar one = 1;
        CHECK(1u << (32 + (n & 7)) == 1u << (n & 7) && 1ul << (96 + (n & 7)) == 0x100000000ul << (n & 7));
        CHECK(one << (8 + (n & 7)) == 256 << (n & 7));
        SAME((uchar2)(1, 3) << (uchar)(8 + (n & 3)), (uchar2)(1 << (n & 3), 3 << (n & 3)));",
    );
}

#[test]
fn products_join_sums_with_their_signs() {
    holds(
        "float a = n, b = 3, c = 100;
        CHECK(a * b + c == 3 * n + 100 && a * b - c == 3 * n - 100 && c - a * b == 100 - 3 * n);
        CHECK(a * b - c * b == 3 * n - 300 && (c -= a * b) == 100 - 3 * n);",
    );
}

#[test]
fn contraction_can_be_forbidden() {
    holds(
        "#pragma OPENCL FP_CONTRACT OFF
        float near_one = 1 + 0x1p-23f * (n + 1);
        CHECK(near_one * near_one - (1 + 0x1p-22f * (n + 1)) == 0);",
    );
}

#[test]
fn reinterpretation_keeps_bytes() {
    holds(
        "uint word = 0x04030200 + n;
        SAME(as_uchar4(word), (uchar4)(n, 2, 3, 4));
        CHECK(as_ulong((ushort4)(n, 2, 3, 0x8004)) == 0x8004000300020000 + n);
        SAME(as_float2(as_double((float2)(n, -2))), (float2)(n, -2));
        SAME(as_int3((float4)(1, 0, -0.0f, n)), (int3)(0x3f800000, 0, INT_MIN));
        SAME(as_short8((int3)(n, -1, 0x20001)).s0245, (short4)(n, -1, 1, 2));",
    );
}

#[test]
fn a_constant_just_above_a_tie_rounds_up_to_half() {
    holds_after(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        constant half above = 1 + 0x1p-11 + 0x1p-40, tie = 1 + 0x1p-11;",
        "CHECK(as_ushort(above) == 0x3c01 && as_ushort(tie) == 0x3c00);",
    );
}

#[test]
fn a_half_fraction_is_rounded_to_nearest_but_never_to_one() {
    holds_after(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        "half whole, zero = n - (half)n;
        CHECK(fract(zero - 0x1.004p-11h, &whole) == 0x1.ffcp-1h && whole == -1);
        CHECK(fract(zero - 0x1p-20h, &whole) == 0x1.ffcp-1h && fract(zero + 2.5h, &whole) == 0.5h && whole == 2);",
    );
}
