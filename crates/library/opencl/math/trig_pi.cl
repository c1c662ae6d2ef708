// Circular functions of half turns, whose reduction is exact.
#include "trig.h"

// The angle pi * |x|.
static angle reduce(real x) {
    real a = __ir_fabs(x);
    real within_turn = __ir_mad(-TWO, __ir_floor(a * HALF), a);
    real rounded = __ir_mad(within_turn, TWO, ROUNDER);
    real quarters = __ir_mad(within_turn, TWO, ROUNDER - rounded);
    angle reduced = {as_word(rounded), __ir_fma(quarters, HALF_PI, quarters * HALF_PI_REST)};
    return reduced;
}

// Adding zero makes a negative zero positive.
real TYPED(sinpi)(real x) { return flip_sign(sine(reduce(x)) + ZERO, as_word(x)); }
real TYPED(cospi)(real x) { return cosine(reduce(x)) + ZERO; }

real TYPED(tanpi)(real x) {
    angle reduced = reduce(x);
    // Zeros and poles are signed as if the first and second quarter turns were reached from below.
    real zero = flip_sign(ZERO, (reduced.quarters + 1) << (REAL_BITS - 2));
    reduced.rest = reduced.rest == ZERO ? zero : reduced.rest;
    real result = tangent(reduced);
    bool diagonal = __ir_fabs(reduced.rest) == HALF * HALF_PI;
    return flip_sign(diagonal ? __ir_copysign(ONE, result) : result, as_word(x));
}
