//! The extensions of GNU C that clang takes in OpenCL C.

use super::{holds, holds_after};

#[test]
fn casts_to_a_union_and_deduced_types() {
    holds_after(
        "typedef union { int i; float f; } Word;",
        "__auto_type word = (Word)1.0f;
        const __auto_type there = scratch + 1;
        *there = ((Word)n).i;
        CHECK(word.i == 0x3f800000 && scratch[1] == n && sizeof there == sizeof scratch);",
    );
}

#[test]
fn a_subscript_of_a_swizzle_is_a_place() {
    holds(
        "int4 v = (int4)(0, 1, 2, 3);
        v.wy[n & 1] += 10;
        SAME(v, n & 1 ? (int4)(0, 11, 2, 3) : (int4)(0, 1, 2, 13));
        CHECK((v + 1).zx[n & 1] == (n & 1 ? 1 : 3));",
    );
}

#[test]
fn bits_are_counted() {
    holds(
        "CHECK(__builtin_ffs(6 << n) == n + 2 && __builtin_ffs(n >> 8) == 0 && __builtin_ffsl(1L << n + 40) == n + 41);
        CHECK(__builtin_parity(7 << n) == 1 && __builtin_parityll(3L << n + 31) == 0);",
    );
}

#[test]
fn overflow_is_judged_on_the_exact_result() {
    holds(
        "int i; uint u; long l; ulong w; char c;
        CHECK(__builtin_add_overflow(INT_MAX - 5, n, &i) == n > 5 && i == (int)(INT_MAX - 5u + n));
        CHECK(__builtin_sub_overflow(5, n, &u) == n > 5 && u == 5u - n);
        CHECK(!__builtin_sub_overflow(5u, (uint)n, &i) && i == 5 - n);
        CHECK(__builtin_add_overflow(ULONG_MAX, n - 3, &w) == n > 3 && w == (ulong)n - 4);
        CHECK(__builtin_mul_overflow(-n, 16, &c) == n > 8 && c == (char)(-16 * n));
        CHECK(__builtin_smull_overflow(-n, 1L << 60, &l) == n > 8);
        CHECK(__builtin_umull_overflow(n, 1L << 60, &w) == n > 15);
        CHECK(__builtin_mul_overflow(ULONG_MAX, ULONG_MAX - n, &l));",
    );
}
