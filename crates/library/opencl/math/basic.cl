// Arithmetic, comparison and rounding in a few instructions each. Those that are a single one have no source.
#include "real.h"

real TYPED(fdim)(real x, real y) { return x <= y ? ZERO : x - y; }

real TYPED(maxmag)(real x, real y) {
    real a = __ir_fabs(x), b = __ir_fabs(y);
    return a > b ? x : b > a ? y : __ir_fmax(x, y);
}

real TYPED(minmag)(real x, real y) {
    real a = __ir_fabs(x), b = __ir_fabs(y);
    return a < b ? x : b < a ? y : __ir_fmin(x, y);
}

static real just_below(real x) { return as_real(as_word(x) - 1); }

// Adding a whole half would carry the number just below a half up to one.
real TYPED(round)(real x) { return __ir_trunc(x + __ir_copysign(just_below(HALF), x)); }

real TYPED(fract)(real x, real *whole) {
    *whole = __ir_floor(x);
    real fraction = at_most(x - *whole, just_below(ONE));
    return x == ZERO || __ir_fabs(x) == INFINITE ? __ir_copysign(ZERO, x) : fraction;
}

real TYPED(modf)(real x, real *whole) {
    *whole = __ir_trunc(x);
    return __ir_copysign(__ir_fabs(x) == INFINITE ? ZERO : x - *whole, x);
}
