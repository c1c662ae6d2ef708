// The geometric functions, except `dot` and `cross`, which need no source. Shorter vectors arrive padded with zeros.
#include "math/real.h"

#if REAL_BITS == 32
typedef float4 vector;
#else
typedef double4 vector;
#endif

// Whether a sum of squares neither overflowed nor lost anything that matters to underflow.
static bool is_accurate(real squares) { return (squares >= SMALLEST_NORMAL / EPSILON) & (squares < INFINITE); }

// A power of two near the largest component: dividing by it is exact, and brings the squares into range.
static real unit_of(vector p) {
    p = fabs(p);
    real largest = fmax(fmax(p.x, p.y), fmax(p.z, p.w));
    return as_real(as_word(clamp(largest, SMALLEST_NORMAL, POWER_OF_TWO(BIAS))) & as_word(INFINITE));
}

real TYPED(length)(vector p) {
    real squares = dot(p, p), unit = ONE;
    if (!is_accurate(squares)) {
        unit = unit_of(p);
        p /= unit;
        squares = dot(p, p);
    }
    return sqrt(squares) * unit;
}

vector TYPED(normalize)(vector p) {
    real squares = dot(p, p);
    if (!is_accurate(squares)) {
        p = any(isinf(p)) ? select(p * ZERO, copysign((vector)ONE, p), isinf(p)) : p / unit_of(p);
        squares = dot(p, p);
        squares = squares == ZERO ? ONE : squares;
    }
    return p * (ONE / sqrt(squares));
}

real TYPED(distance)(vector p, vector q) { return TYPED(length)(p - q); }

real TYPED(fast_length)(vector p) { return sqrt(dot(p, p)); }
real TYPED(fast_distance)(vector p, vector q) { return TYPED(fast_length)(p - q); }

vector TYPED(fast_normalize)(vector p) {
    real squares = dot(p, p);
    return p * (squares < SMALLEST_NORMAL ? ONE : ONE / sqrt(squares));
}
