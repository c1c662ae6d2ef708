// The core of the circular functions, on an angle given in quarter turns and a rest.
#pragma once

#include "real.h"
#include "trig_coefficients.h"

typedef struct {
    word quarters; // Only the lowest two bits count.
    real rest;     // In radians, at most about pi / 4 either way.
} angle;

static real sine(angle x) {
    real square = x.rest * x.rest;
    real sin_rest = __ir_mad(x.rest * square, sin_tail(square), x.rest);
    real cos_rest = __ir_mad(square, cos_tail(square), ONE);
    return flip_sign((x.quarters & 1) != 0 ? cos_rest : sin_rest, x.quarters << (REAL_BITS - 2));
}

static real cosine(angle x) {
    x.quarters += 1;
    return sine(x);
}

static real tangent(angle x) {
    real square = x.rest * x.rest;
    real tan_rest = __ir_mad(x.rest * square, tan_tail(square), x.rest);
    tan_rest = __ir_copysign(tan_rest, x.rest);
    return (x.quarters & 1) != 0 ? -ONE / tan_rest : tan_rest;
}
