// Takes a positive, finite number apart into a power of two and a mantissa.
#pragma once

#include "real.h"

// The mantissa in [lowest, 2 * lowest) of a normal number, for `lowest` in [1/2, 1].
static real split_normal(real x, real lowest, int *exponent) {
    word distance = as_word(x) - as_word(lowest);
    *exponent = (int)((signed_word)distance >> FRACTION_BITS);
    return as_real((distance & FRACTION_MASK) + as_word(lowest));
}

// The same for any number, subnormal ones too.
static real split(real x, real lowest, int *exponent) {
    bool subnormal = x < SMALLEST_NORMAL;
    real mantissa = split_normal(subnormal ? x * POWER_OF_TWO(FRACTION_BITS) : x, lowest, exponent);
    *exponent -= subnormal ? FRACTION_BITS : 0;
    return mantissa;
}

static bool is_positive_finite(real x) { return as_word(x) - 1 < as_word(INFINITE) - 1; }
