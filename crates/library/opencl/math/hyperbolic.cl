// sinh, cosh and tanh.
#include "exp.h"
#include "hyperbolic_coefficients.h"

// (e^a + sign * e^-a) / 2 for a positive a = n ln(2) + r, from cosh r and sinh r and so without a division.
// It works with a quarter of the result, which keeps the powers of two finite.
static real mean_of_exponentials(real a, real sign) {
    real carried;
    real r = reduce_by_ln2(at_most(a, (HIGHEST_EXPONENT + 0.25f) * LN2), &carried);
    real rising = carried_power(carried, -3);
    real carried_negated = EXPONENT_ROUNDER - at_most(carried - EXPONENT_ROUNDER, (real)REAL_BITS);
    real falling = sign * carried_power(carried_negated, -3);
    real square = r * r;
    real sinh_r = __ir_mad(r * square, sinh_tail(square), r);
    real even_weight = rising + falling;
    real small_terms = __ir_mad(even_weight, square * cosh_tail(square), (rising - falling) * sinh_r);
    return (even_weight + small_terms) * 4;
}

real TYPED(sinh)(real x) {
    real a = __ir_fabs(x);
    return a < EPSILON ? x : __ir_copysign(mean_of_exponentials(a, -ONE), x);
}

real TYPED(cosh)(real x) { return mean_of_exponentials(__ir_fabs(x), ONE); }

real TYPED(tanh)(real x) {
    real grown = expm1_moderate(at_most(TWO * __ir_fabs(x), (real)REAL_BITS));
    return __ir_copysign(grown / (grown + TWO), x);
}
