// The gamma function and its logarithm, both from Stirling's series in extra precision.
#include "exp.h"
#include "gamma_coefficients.h"
#include "log_pair.h"

real TYPED(log1p)(real x);
real TYPED(sinpi)(real x);

static pair log_of_pair(pair x) {
    pair logarithm = log_as_pair(x.high);
    return ordered_sum(logarithm.high, logarithm.low + x.low / x.high);
}

// ln gamma(z) for z from STIRLING_START on, arranged to overflow no sooner than its value.
static pair stirling(pair z) {
    pair leading = pair_times(pair_add_real(z, -HALF), pair_add_real(log_of_pair(z), -ONE));
    real inverse = ONE / z.high;
    real series = __ir_mad(inverse, stirling_tail(inverse * inverse), STIRLING_OFFSET_REST);
    return pair_add(leading, ordered_sum(STIRLING_OFFSET, series));
}

// ln gamma(z) for a positive z, by gamma(z) = gamma(z + 1) / z.
static pair log_gamma_positive(pair z) {
    pair divisor = make_pair(ONE, ZERO);
    for (; z.high < STIRLING_START; z = pair_add_real(z, ONE)) {
        divisor = pair_times(divisor, z);
    }
    return pair_add(stirling(z), pair_negate(log_of_pair(divisor)));
}

// ln |gamma(x)| away from the poles. A negative x is reflected: gamma(x) gamma(1 - x) = pi / sinpi(x).
static pair log_gamma(real x) {
    pair result = log_gamma_positive(x < ZERO ? exact_sum(ONE, -x) : make_pair(x, ZERO));
    if (x < ZERO) {
        real sine_over_pi = x > -EPSILON ? -x : __ir_fabs(TYPED(sinpi)(x)) * INVERSE_PI;
        result = pair_negate(pair_add(result, log_as_pair(sine_over_pi)));
    }
    // An overflow on the way leaves a NaN in one part or the other.
    result = exact_sum(result.high, result.low);
    return is_finite(result.high) || x != x ? result : make_pair(INFINITE, ZERO);
}

static bool is_pole(real x) { return x <= ZERO && __ir_floor(x) == x; }

static bool gamma_is_negative(real x) { return x < ZERO && __ir_floor(x) != TWO * __ir_floor(__ir_floor(x) * HALF); }

real TYPED(tgamma)(real x) {
    real magnitude = exp_of_pair(log_gamma(x));
    real at_pole = x == ZERO ? __ir_copysign(INFINITE, x) : NOT_A_NUMBER;
    return is_pole(x) ? at_pole : gamma_is_negative(x) ? -magnitude : magnitude;
}

real TYPED(lgamma)(real x) {
    // Around the zeros at one and two, Stirling's terms would cancel.
    if (x > HALF && x < 2.5f) {
        real t = x - (x < 1.5f ? ONE : TWO);
        return __ir_mad(t, lgamma_slope(t), x < 1.5f ? -TYPED(log1p)(t) : ZERO) + ZERO;
    }
    return is_pole(x) ? INFINITE : log_gamma(x).high;
}

real TYPED(lgamma_r)(real x, int *sign) {
    *sign = is_pole(x) ? 0 : gamma_is_negative(x) ? -1 : 1;
    return TYPED(lgamma)(x);
}
