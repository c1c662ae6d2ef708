// The native_ functions: about as accurate as a graphics processor's, since programs were tuned on those.
// They flush subnormal results of exponentials, and lose accuracy as an angle or an exponent grows.
#include "exp.h"
#include "log.h"
#include "log_coefficients.h"
#include "native_coefficients.h"

float native_divide_f32(float x, float y) { return x / y; }
float native_recip_f32(float x) { return ONE / x; }
float native_sqrt_f32(float x) { return __ir_sqrt(x); }

// At the ends of this range, the bits of 2^n spell zero and infinity.
float native_exp2_f32(float x) {
    x = at_most(at_least(x, -BIAS), BIAS + 1);
    float carried = x + EXPONENT_ROUNDER;
    float r = x - (carried - EXPONENT_ROUNDER);
    return __ir_mad(r, exp2_slope(r), ONE) * carried_power(carried, 0);
}

float native_exp_f32(float x) { return native_exp2_f32(x * LOG2_E); }
float native_exp10_f32(float x) { return native_exp2_f32(x * (LN10 * LOG2_E)); }

float native_log2_f32(float x) {
    int exponent;
    float f = split_normal(x, SQRT_HALF, &exponent) - ONE;
    return with_log_limits(__ir_mad(f, log2_slope(f), (float)exponent), x);
}

float native_log_f32(float x) { return native_log2_f32(x) * LN2; }
float native_log10_f32(float x) { return native_log2_f32(x) * (LN2 / LN10); }
float native_powr_f32(float x, float y) { return y == ZERO ? ONE : native_exp2_f32(y * native_log2_f32(x)); }

// x less the nearest multiple of pi; the top bit of `sign` says whether that multiple is odd.
static float reduce_by_pi(float x, word *sign) {
    float rounded = __ir_mad(x, INVERSE_PI, ROUNDER);
    float n = rounded - ROUNDER;
    *sign = as_word(rounded) << (REAL_BITS - 1);
    return __ir_mad(n, -TWO * HALF_PI_REST, __ir_fma(n, -TWO * HALF_PI, x));
}

// The reduction fails for huge angles, whose sine and cosine must still be no larger than one.
static float bounded(float x) { return at_most(at_least(x, -ONE), ONE); }

float native_sin_f32(float x) {
    word sign;
    float r = reduce_by_pi(x, &sign);
    return flip_sign(bounded(__ir_mad(r * r * r, wide_sin_tail(r * r), r)), sign);
}

float native_cos_f32(float x) {
    word sign;
    float r = reduce_by_pi(x, &sign);
    return flip_sign(bounded(__ir_mad(r * r, wide_cos_tail(r * r), ONE)), sign);
}

float native_tan_f32(float x) { return native_sin_f32(x) / native_cos_f32(x); }
