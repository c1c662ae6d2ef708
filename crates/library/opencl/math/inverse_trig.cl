// Inverse circular functions. Each finds a small angle in radians, then places it from the nearest axis.
#include "inverse_trig_coefficients.h"
#include "real.h"

typedef struct {
    real radian;
    real quarter_turn;
    // What rounding took from it.
    real quarter_rest;
} unit;

static unit make_unit(real radian, real quarter_turn, real quarter_rest) {
    unit made = {radian, quarter_turn, quarter_rest};
    return made;
}

#define RADIANS make_unit(ONE, HALF_PI, HALF_PI_REST)
#define HALF_TURNS make_unit(INVERSE_PI, HALF, ZERO)

// asin(a) up to a half, and acos(a) from there on, where asin is too steep for a polynomial.
static real asin_or_acos(real a) {
    real square = a > HALF ? __ir_mad(a, -HALF, HALF) : a * a;
    real s = a > HALF ? TWO * __ir_sqrt(square) : a;
    return __ir_mad(s * square, asin_tail(square), s);
}

static real arcsine(real x, unit in) {
    real a = __ir_fabs(x);
    real small = asin_or_acos(a);
    return __ir_copysign(a > HALF ? __ir_mad(small, -in.radian, in.quarter_turn) : small * in.radian, x);
}

static real arccosine(real x, unit in) {
    real a = __ir_fabs(x);
    real small = __ir_copysign(asin_or_acos(a), x);
    real axis = x > HALF ? ZERO : x < -HALF ? TWO * in.quarter_turn : in.quarter_turn;
    return __ir_mad(a > HALF ? small : -small, in.radian, axis);
}

// The angle in the first quadrant whose tangent is t, at most one, or its inverse if `steep`.
static real first_quadrant(real t, bool steep, unit in) {
    real square = t * t;
    real small = __ir_mad(t * square, atan_tail(square), t);
    real placed = steep ? in.quarter_turn + __ir_mad(small, -in.radian, in.quarter_rest) : small * in.radian;
    return t == ONE ? HALF * in.quarter_turn : placed;
}

static real arctangent(real x, unit in) {
    real a = __ir_fabs(x);
    return __ir_copysign(first_quadrant(a > ONE ? ONE / a : a, a > ONE, in), x);
}

static real direction(real y, real x, unit in) {
    real rise = __ir_fabs(y), run = __ir_fabs(x);
    bool steep = rise > run;
    real t = (steep ? run : rise) / (steep ? rise : run);
    // Two zeros or two infinities have no quotient.
    t = rise == run ? (rise == ZERO ? ZERO : ONE) : t;
    real acute = first_quadrant(t, steep, in);
    return __ir_copysign(has_sign_bit(x) ? TWO * in.quarter_turn - acute : acute, y);
}

real TYPED(asin)(real x) { return arcsine(x, RADIANS); }
real TYPED(acos)(real x) { return arccosine(x, RADIANS); }
real TYPED(atan)(real x) { return arctangent(x, RADIANS); }
real TYPED(atan2)(real y, real x) { return direction(y, x, RADIANS); }

real TYPED(asinpi)(real x) { return arcsine(x, HALF_TURNS); }
real TYPED(acospi)(real x) { return arccosine(x, HALF_TURNS); }
real TYPED(atanpi)(real x) { return arctangent(x, HALF_TURNS); }
real TYPED(atan2pi)(real y, real x) { return direction(y, x, HALF_TURNS); }
