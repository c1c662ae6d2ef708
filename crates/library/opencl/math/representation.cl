// Functions on a number's exponent and bits.
#include "split.h"

#define LARGEST_INT 0x7fffffff

real TYPED(frexp)(real x, int *exponent) {
    real a = __ir_fabs(x);
    real mantissa = __ir_copysign(split(a, HALF, exponent), x);
    *exponent = is_positive_finite(a) ? *exponent : 0;
    return is_positive_finite(a) ? mantissa : x + x;
}

static int within(int n, int limit) { return n > limit ? limit : n < -limit ? -limit : n; }

// Scaling the mantissa by half the exponent is exact, so a subnormal result is rounded only once.
real TYPED(ldexp)(real x, int n) {
    int exponent;
    real mantissa = TYPED(frexp)(x, &exponent);
    int total = within(exponent + within(n, 4 * BIAS), BIAS + 2 * FRACTION_BITS);
    int first = total >> 1;
    return mantissa * POWER_OF_TWO(first) * POWER_OF_TWO(total - first);
}

int TYPED(ilogb)(real x) {
    int exponent;
    split(__ir_fabs(x), ONE, &exponent);
    return x == ZERO ? -LARGEST_INT - 1 : is_finite(x) ? exponent : LARGEST_INT;
}

real TYPED(logb)(real x) { return x == ZERO ? -INFINITE : is_finite(x) ? (real)TYPED(ilogb)(x) : x * x; }

real TYPED(nan)(word code) {
    return as_real(as_word(INFINITE) | (word)1 << (FRACTION_BITS - 1) | (code & FRACTION_MASK));
}

real TYPED(nextafter)(real x, real y) {
    bool outwards = (y > x) != has_sign_bit(x);
    real next = as_real(outwards ? as_word(x) + 1 : as_word(x) - 1);
    next = x == ZERO ? __ir_copysign(as_real(1), y) : next;
    return x < y || x > y ? next : x == y ? y : x + y;
}
