// Logarithms, and the inverse hyperbolic functions that are made of them.
#include "log.h"
#include "log_coefficients.h"

real TYPED(log)(real x) {
    real exponent;
    real f = reduce_for_log(x, &exponent);
    return with_log_limits(__ir_mad(exponent, LN2, __ir_mad(f * f, log_tail(f), f)), x);
}

real TYPED(log2)(real x) {
    real exponent;
    real f = reduce_for_log(x, &exponent);
    return with_log_limits(__ir_mad(f, log2_slope(f), exponent), x);
}

// Programs count digits with this, so whole powers of ten must give whole numbers: the large term is exact.
real TYPED(log10)(real x) {
    real exponent;
    real f = reduce_for_log(x, &exponent);
    real small_terms = __ir_mad(f, log10_slope(f), exponent * LOG10_2_LOW);
    return with_log_limits(__ir_mad(exponent, LOG10_2_HIGH, small_terms), x);
}

// ln((1 + x) * 2^doublings). What rounding takes from 1 + x comes back as a first-order term.
static real log1p_scaled(real x, real doublings) {
    real sum = ONE + x;
    int power;
    real f = split_normal(sum, SQRT_HALF, &power) - ONE;
    real exponent = (real)power + doublings;
    real correction = __ir_mad(exponent, LN2_LOW, (x - (sum - ONE)) / sum);
    real small_terms = f + __ir_mad(f * f, log_tail(f), correction);
    return with_log_limits(__ir_mad(exponent, LN2_HIGH, small_terms), sum);
}

real TYPED(log1p)(real x) { return __ir_copysign(log1p_scaled(x, ZERO), x); }

// From here on asinh and acosh are ln(2x), and x squared need not be finite.
#define LARGE (ONE / EPSILON)

real TYPED(asinh)(real x) {
    real a = __ir_fabs(x);
    real excess = a + a * a / (ONE + __ir_sqrt(__ir_mad(a, a, ONE)));
    return __ir_copysign(log1p_scaled(a > LARGE ? a : excess, a > LARGE ? ONE : ZERO), x);
}

real TYPED(acosh)(real x) {
    real t = x < ONE ? NOT_A_NUMBER : x - ONE;
    real excess = t + __ir_sqrt(__ir_mad(t, t, t + t));
    return log1p_scaled(x > LARGE ? t : excess, x > LARGE ? ONE : ZERO);
}

real TYPED(atanh)(real x) {
    real a = __ir_fabs(x);
    return __ir_copysign(HALF * log1p_scaled((a + a) / (ONE - a), ZERO), x);
}
