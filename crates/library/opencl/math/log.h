// The core of the logarithms: x = 2^exponent * (1 + f), with 1 + f between the square roots of 1/2 and 2.
#pragma once

#include "split.h"

// Gives f.
static real reduce_for_log(real x, real *exponent) {
    int power;
    real mantissa = split(x, SQRT_HALF, &power);
    *exponent = (real)power;
    return mantissa - ONE;
}

// `logarithm` if x has a finite one, and otherwise what any logarithm of x is.
static real with_log_limits(real logarithm, real x) {
    real limit = x == ZERO ? -INFINITE : x > ZERO ? x : NOT_A_NUMBER;
    return is_positive_finite(x) ? logarithm : limit;
}
