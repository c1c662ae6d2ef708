// Powers, as e^(y ln x) with the product in extra precision. Zeros and infinities follow from those of ln and exp.
#include "exp.h"
#include "log_pair.h"

static real power_of_magnitude(real x, pair y) { return exp_of_pair(pair_times(log_as_pair(__ir_fabs(x)), y)); }

real TYPED(powr)(real x, real y) { return exp_of_pair(pair_times_real(log_as_pair(x), y)); }

real TYPED(pow)(real x, real y) {
    // By far the commonest use, and nearly always a constant, so that the rest folds away.
    if (y == TWO) {
        return x * x;
    }
    real a = __ir_fabs(x);
    real magnitude = TYPED(powr)(a, y);
    magnitude = y == ZERO || x == ONE || (a == ONE && y == y) ? ONE : magnitude;
    bool whole = __ir_trunc(y) == y;
    bool odd = whole && __ir_trunc(y * HALF) != y * HALF;
    real result = odd ? __ir_copysign(magnitude, x) : magnitude;
    return !whole && x < ZERO && a < INFINITE ? NOT_A_NUMBER : result;
}

// An int has more bits than a float.
static pair int_as_pair(int n) { return ordered_sum((real)(n & ~0xff), (real)(n & 0xff)); }

real TYPED(pown)(real x, int n) {
    if (n == 2) {
        return x * x;
    }
    real magnitude = n == 0 ? ONE : power_of_magnitude(x, int_as_pair(n));
    return (n & 1) != 0 ? __ir_copysign(magnitude, x) : magnitude;
}

real TYPED(rootn)(real x, int n) {
    pair degree = int_as_pair(n);
    real inverse = ONE / degree.high;
    real error = __ir_mad(-inverse, degree.low, __ir_fma(-inverse, degree.high, ONE));
    real magnitude = power_of_magnitude(x, make_pair(inverse, error * inverse));
    return (n & 1) != 0 ? __ir_copysign(magnitude, x) : n == 0 || x < ZERO ? NOT_A_NUMBER : magnitude;
}
