// Circular functions of radians.
#include "trig.h"
#include "two_over_pi.h"

// Up to here, three pieces of pi / 2 reduce an argument well enough.
#define LARGE POWER_OF_TWO(REAL_BITS / 2 + 2)

// A word of 2 / pi that starts `shift` bits into the table's entry `index`.
static word two_over_pi_bits(word index, word shift) {
    return TWO_OVER_PI_WORDS[index] << shift | TWO_OVER_PI_WORDS[index + 1] >> 1 >> (REAL_BITS - 1 - shift);
}

// In radians, the fraction of a quarter turn whose bits are `high` and then `low`. No argument makes `high` zero.
static real fraction_to_radians(word high, word low) {
    word zeros = __ir_clz(high);
    word bits = high << zeros | low >> 1 >> (REAL_BITS - 1 - zeros);
    word tail_mask = ((word)1 << (REAL_BITS - 1 - FRACTION_BITS)) - 1;
    real head = (real)(bits & ~tail_mask);
    real tail = (real)(int)(bits & tail_mask);
    real radians = __ir_fma(head, HALF_PI, __ir_mad(head, HALF_PI_REST, tail * HALF_PI));
    return radians * POWER_OF_TWO(-REAL_BITS - (int)zeros);
}

// Payne and Hanek's method: multiplies the mantissa by just those bits of 2 / pi that do not give whole turns.
static angle reduce_large(real a) {
    word mantissa = (as_word(a) & FRACTION_MASK) + FRACTION_MASK + 1;
    word first_bit = (as_word(a) >> FRACTION_BITS) - BIAS - FRACTION_BITS + REAL_BITS - 2;
    word index = first_bit / REAL_BITS, shift = first_bit % REAL_BITS;
    word middle = two_over_pi_bits(index + 1, shift);
    word carried_in = __ir_mul_hi(mantissa, two_over_pi_bits(index + 2, shift));
    word low = mantissa * middle + carried_in;
    word high = mantissa * two_over_pi_bits(index, shift) + __ir_mul_hi(mantissa, middle) + (low < carried_in);

    // The top two bits count quarter turns. From half a quarter on, measure back from the next one.
    word fraction = high << 2 | low >> (REAL_BITS - 2);
    word backwards = (word)((signed_word)fraction >> (REAL_BITS - 1));
    real rest = flip_sign(fraction_to_radians(fraction ^ backwards, (low << 2) ^ backwards), backwards);
    angle reduced = {(high >> (REAL_BITS - 2)) - backwards, a < INFINITE ? rest : NOT_A_NUMBER};
    return reduced;
}

// The angle |x|.
static angle reduce(real x) {
    real a = __ir_fabs(x);
    real rounded = __ir_mad(a, TWO * INVERSE_PI, ROUNDER);
    real n = rounded - ROUNDER;
    real rest = __ir_fma(n, -HALF_PI_LAST, __ir_fma(n, -HALF_PI_REST, __ir_fma(n, -HALF_PI, a)));
    angle reduced = {as_word(rounded), rest};
    if (a > LARGE) {
        reduced = reduce_large(a);
    }
    return reduced;
}

real TYPED(sin)(real x) { return flip_sign(sine(reduce(x)), as_word(x)); }
real TYPED(cos)(real x) { return cosine(reduce(x)); }
real TYPED(tan)(real x) { return flip_sign(tangent(reduce(x)), as_word(x)); }

real TYPED(sincos)(real x, real *cos_x) {
    angle reduced = reduce(x);
    *cos_x = cosine(reduced);
    return flip_sign(sine(reduced), as_word(x));
}
