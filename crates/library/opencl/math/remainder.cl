// Exact remainders, by long division in digits nearly as wide as the mantissa.
#include "real.h"

// Small enough that a rounded division misjudges a digit by at most one.
#define RADIX POWER_OF_TWO(FRACTION_BITS - 1)
#define QUOTIENT_MODULUS 128

static bool has_remainder(real x, real y) { return is_finite(x) && __ir_fabs(y) > ZERO; }

// Takes every whole `divisor` out of `rest`, and says how many there were.
static real take_digit(real *rest, real divisor) {
    real digit = __ir_trunc(*rest / divisor);
    real left = digit == ZERO ? *rest : __ir_fma(-digit, divisor, *rest);
    *rest = left < ZERO ? left + divisor : left;
    return left < ZERO ? digit - ONE : digit;
}

// What is left of |x| by |y|, with the quotient's last digit.
static real divide_magnitudes(real x, real y, real *last_digit) {
    real rest = has_remainder(x, y) ? __ir_fabs(x) : NOT_A_NUMBER;
    real divisor = __ir_fabs(y);
    if (divisor * RADIX <= rest) {
        real shifted = divisor;
        while (shifted * RADIX <= rest) {
            shifted *= RADIX;
        }
        for (; shifted > divisor; shifted *= ONE / RADIX) {
            take_digit(&rest, shifted);
        }
    }
    *last_digit = take_digit(&rest, divisor);
    return rest;
}

real TYPED(fmod)(real x, real y) {
    real digit;
    return __ir_copysign(divide_magnitudes(x, y, &digit), x);
}

real TYPED(remquo)(real x, real y, int *quotient) {
    real digit;
    real rest = divide_magnitudes(x, y, &digit);
    real shortfall = __ir_fabs(y) - rest;
    int count = (int)(as_word(digit + ROUNDER) % QUOTIENT_MODULUS);
    bool round_up = rest > shortfall || (rest == shortfall && (count & 1) != 0);
    count = has_remainder(x, y) ? (count + round_up) & (QUOTIENT_MODULUS - 1) : 0;
    *quotient = has_sign_bit(x) != has_sign_bit(y) ? -count : count;
    return flip_sign(round_up ? -shortfall : rest, as_word(x));
}

real TYPED(remainder)(real x, real y) {
    int quotient;
    return TYPED(remquo)(x, y, &quotient);
}
