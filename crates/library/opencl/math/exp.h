// The core of the exponentials: e^x = 2^n * e^r, with n an integer and |r| at most ln(2) / 2.
#pragma once

#include "exp_coefficients.h"
#include "pair.h"

// An integer n is carried as the real number n + EXPONENT_ROUNDER, whose low bits hold n + 2 * BIAS.
#define EXPONENT_ROUNDER (ROUNDER + 2 * BIAS)

// Beyond these powers of two, every result is zero or infinite.
#define LOWEST_EXPONENT ((real)(-BIAS - FRACTION_BITS - 2))
#define HIGHEST_EXPONENT ((real)(BIAS + 2))

// `doubling` is the step in x that doubles the result.
static real clamp_to_range(real x, real doubling) {
    return at_most(at_least(x, LOWEST_EXPONENT * doubling), HIGHEST_EXPONENT * doubling);
}

// 2^(n + offset), which must be a normal number.
static real carried_power(real carried, int offset) {
    return as_real((as_word(carried) + (word)(offset - BIAS)) << FRACTION_BITS);
}

// x * 2^n, in two steps so that it overflows and underflows as it should.
static real scale(real x, real carried) {
    word first = as_word(carried) >> 1;
    word second = as_word(carried) - first;
    return x * as_real(first << FRACTION_BITS) * as_real(second << FRACTION_BITS);
}

// Gives r, and n in carried form.
static real reduce_by_ln2(real x, real *carried) {
    *carried = __ir_mad(x, LOG2_E, EXPONENT_ROUNDER);
    real n = *carried - EXPONENT_ROUNDER;
    return __ir_mad(n, -LN2_LOW, __ir_mad(n, -LN2_HIGH, x));
}

// e^x - 1 for a reduced x.
static real expm1_near_zero(real x) { return __ir_mad(x * x, expm1_tail(x), x); }

// e^x - 1 for an x whose exponential is a normal number.
static real expm1_moderate(real x) {
    real carried;
    real r = reduce_by_ln2(x, &carried);
    real power = carried_power(carried, 0);
    return __ir_fma(power, expm1_near_zero(r), power - ONE);
}

// e^x to within one ulp, so a result that can be represented comes out exactly.
static real exp_of_pair(pair x) {
    real high = clamp_to_range(x.high, LN2);
    real low = high == x.high ? x.low : ZERO;
    real carried = __ir_mad(high, LOG2_E, EXPONENT_ROUNDER);
    real n = carried - EXPONENT_ROUNDER;
    real r_high = __ir_mad(n, -LN2_HIGH, high);
    real r_low = __ir_mad(n, -LN2_LOW, low);
    real r = r_high + r_low;
    return scale(ONE + (r_high + __ir_mad(r * r, expm1_tail(r), r_low)), carried);
}
