// The maths library is written once, for the type `real`, and compiled with REAL_BITS set to 32 or 64.
//
// It runs with one work-item in each SIMD lane, which shapes it: polynomials rather than tables, selects rather
// than branches, float functions in float alone, and an `if` only around work that is rarely needed.
// A literal with an `f` suffix is exact in both precisions; other numbers come from the generated headers.
#pragma once

#include "primitives.h"

#if REAL_BITS == 32
typedef float real;
typedef uint word;
typedef int signed_word;
#define TYPED(name) name##_f32
#define as_real(w) as_float((word)(w))
#define as_word(x) as_uint(x)
#define FRACTION_BITS 23
#define BIAS 127
#else
typedef double real;
typedef ulong word;
typedef long signed_word;
#define TYPED(name) name##_f64
#define as_real(w) as_double((word)(w))
#define as_word(x) as_ulong(x)
#define FRACTION_BITS 52
#define BIAS 1023
#endif

#include "constants.h"

#define SIGN_BIT ((word)1 << (REAL_BITS - 1))
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)

// 2^n, for an n that makes it a normal number.
#define POWER_OF_TWO(n) as_real((word)((n) + BIAS) << FRACTION_BITS)

#define ZERO ((real)0)
#define ONE ((real)1)
#define HALF ((real)0.5f)
#define TWO ((real)2)
#define EPSILON POWER_OF_TWO(-FRACTION_BITS)
#define SMALLEST_NORMAL POWER_OF_TWO(1 - BIAS)
#define INFINITE POWER_OF_TWO(BIAS + 1)
#define NOT_A_NUMBER as_real(~SIGN_BIT)

// Adding this to a far smaller number rounds it to an integer, and leaves that integer in the sum's low bits.
#define ROUNDER ((real)((word)3 << (FRACTION_BITS - 1)))

// Unlike fmin and fmax, these let a NaN through, and are one instruction on every machine.
static real at_most(real x, real limit) { return x > limit ? limit : x; }
static real at_least(real x, real limit) { return x < limit ? limit : x; }

static bool is_finite(real x) { return __ir_fabs(x) < INFINITE; }
static bool has_sign_bit(real x) { return (signed_word)as_word(x) < 0; }

// x, negated if the top bit of `sign` is set.
static real flip_sign(real x, word sign) { return as_real(as_word(x) ^ (sign & SIGN_BIT)); }
