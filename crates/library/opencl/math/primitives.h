// What the compiler turns into one instruction each.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define PRIMITIVE __attribute__((overloadable))

#define REAL_PRIMITIVES(T)                                         \
    PRIMITIVE T __ir_fma(T, T, T);                                 \
    PRIMITIVE T __ir_mad(T, T, T); /* Fused where that is fast. */ \
    PRIMITIVE T __ir_sqrt(T);                                      \
    PRIMITIVE T __ir_fabs(T);                                      \
    PRIMITIVE T __ir_copysign(T, T);                               \
    PRIMITIVE T __ir_floor(T);                                     \
    PRIMITIVE T __ir_ceil(T);                                      \
    PRIMITIVE T __ir_trunc(T);                                     \
    PRIMITIVE T __ir_rint(T);                                      \
    PRIMITIVE T __ir_fmin(T, T); /* A number wins over a NaN. */   \
    PRIMITIVE T __ir_fmax(T, T);

#define INTEGER_PRIMITIVES(T)                                      \
    PRIMITIVE T __ir_clz(T);                                       \
    PRIMITIVE T __ir_ctz(T);                                       \
    PRIMITIVE T __ir_mul_hi(T, T);

REAL_PRIMITIVES(float)
REAL_PRIMITIVES(double)
INTEGER_PRIMITIVES(uint)
INTEGER_PRIMITIVES(ulong)
