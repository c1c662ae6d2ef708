// cbrt and hypot.
#include "root_coefficients.h"
#include "split.h"

// With |x| = w * 8^third, estimates w^(-1/3) to half precision; one Newton step on the root gives the rest.
real TYPED(cbrt)(real x) {
    real a = __ir_fabs(x);
    int exponent;
    real mantissa = split(a, SQRT_HALF, &exponent);
    int third = (int)__ir_rint((real)exponent * (ONE / 3));
    int left_over = exponent - 3 * third;
    real w = mantissa * POWER_OF_TWO(left_over);
    real adjustment = left_over < 0 ? CBRT_2 : left_over > 0 ? ONE / CBRT_2 : ONE;
    real inverse = inverse_cbrt_estimate(mantissa - ONE) * adjustment;
    real inverse_square = inverse * inverse;
    real root = w * inverse_square;
    root = __ir_mad(__ir_fma(-root * root, root, w), inverse_square * (ONE / 3), root);
    return is_positive_finite(a) ? __ir_copysign(root * POWER_OF_TWO(third), x) : x + x;
}

// Sides further from one than 2^SAFE_EXPONENT are scaled, so that their squares neither overflow nor underflow.
#define SAFE_EXPONENT (3 * (BIAS + 1) / 8)

real TYPED(hypot)(real x, real y) {
    real a = __ir_fabs(x), b = __ir_fabs(y);
    real longer = at_least(a, b);
    real up = POWER_OF_TWO(2 * SAFE_EXPONENT), down = POWER_OF_TWO(-2 * SAFE_EXPONENT);
    bool large = longer > POWER_OF_TWO(SAFE_EXPONENT), small = longer < POWER_OF_TWO(-SAFE_EXPONENT);
    real factor = large ? down : small ? up : ONE;
    real u = a * factor, v = b * factor;
    real length = __ir_sqrt(__ir_mad(u, u, v * v)) * (large ? up : small ? down : ONE);
    return a == INFINITE || b == INFINITE ? INFINITE : length;
}
