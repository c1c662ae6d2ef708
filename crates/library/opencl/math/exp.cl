// Exponentials.
#include "exp.h"

real TYPED(exp)(real x) {
    real carried;
    real r = reduce_by_ln2(clamp_to_range(x, LN2), &carried);
    return scale(__ir_mad(r, exp_slope(r), ONE), carried);
}

real TYPED(exp2)(real x) {
    x = clamp_to_range(x, ONE);
    real carried = x + EXPONENT_ROUNDER;
    real r = x - (carried - EXPONENT_ROUNDER);
    return scale(__ir_mad(r, exp2_slope(r), ONE), carried);
}

// Programs expect whole powers of ten to be exact, which takes the extra precision.
real TYPED(exp10)(real x) { return exp_of_pair(pair_times_real(make_pair(LN10, LN10_REST), x)); }

// Works with half the result, because 2^n alone may overflow when the result does not.
real TYPED(expm1)(real x) {
    real carried;
    real r = reduce_by_ln2(at_most(at_least(x, (real)-REAL_BITS), (BIAS + 1.25f) * LN2), &carried);
    real power = carried_power(carried, -1);
    real result = TWO * __ir_fma(power, expm1_near_zero(r), power - HALF);
    return __ir_fabs(x) < EPSILON * HALF ? x : result;
}
