// The common functions, except `min`, `max` and `clamp`, which need no source.
#include "math/real.h"

#if REAL_BITS == 32
#define DEGREES_IN_RADIAN 57.295779513082320877f
#define RADIANS_IN_DEGREE 0.017453292519943295769f
#else
#define DEGREES_IN_RADIAN 57.295779513082320877
#define RADIANS_IN_DEGREE 0.017453292519943295769
#endif

real TYPED(degrees)(real x) { return x * DEGREES_IN_RADIAN; }
real TYPED(radians)(real x) { return x * RADIANS_IN_DEGREE; }
real TYPED(mix)(real x, real y, real share) { return __ir_mad(y - x, share, x); }
real TYPED(step)(real edge, real x) { return x < edge ? ZERO : ONE; }

real TYPED(smoothstep)(real start, real end, real x) {
    real t = clamp((x - start) / (end - start), ZERO, ONE);
    return t * t * __ir_mad(-TWO, t, (real)3);
}

real TYPED(sign)(real x) {
    real zero = x == ZERO ? x : ZERO;
    return __ir_fabs(x) > ZERO ? __ir_copysign(ONE, x) : zero;
}
