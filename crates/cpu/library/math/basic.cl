// Arithmetic, comparison and rounding to integers: a few instructions each.
#include "real.h"

real TYPED(fabs)(real x) { return __ir_fabs(x); }
real TYPED(copysign)(real x, real y) { return __ir_copysign(x, y); }
real TYPED(fma)(real x, real y, real z) { return __ir_fma(x, y, z); }
real TYPED(mad)(real x, real y, real z) { return __ir_mad(x, y, z); }
real TYPED(sqrt)(real x) { return __ir_sqrt(x); }
real TYPED(rsqrt)(real x) { return ONE / __ir_sqrt(x); }

real TYPED(fmin)(real x, real y) { return __ir_fmin(x, y); }
real TYPED(fmax)(real x, real y) { return __ir_fmax(x, y); }
real TYPED(fdim)(real x, real y) { return x <= y ? ZERO : x - y; }

real TYPED(maxmag)(real x, real y) {
    real a = __ir_fabs(x), b = __ir_fabs(y);
    return a > b ? x : b > a ? y : __ir_fmax(x, y);
}

real TYPED(minmag)(real x, real y) {
    real a = __ir_fabs(x), b = __ir_fabs(y);
    return a < b ? x : b < a ? y : __ir_fmin(x, y);
}

real TYPED(ceil)(real x) { return __ir_ceil(x); }
real TYPED(floor)(real x) { return __ir_floor(x); }
real TYPED(rint)(real x) { return __ir_rint(x); }
real TYPED(trunc)(real x) { return __ir_trunc(x); }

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
