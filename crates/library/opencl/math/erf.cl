// The error function and its complement, each by one formula for the whole line.
#include "erf_coefficients.h"
#include "exp.h"

// erf(a) = 1 - e^(-a * decay(a)).
real TYPED(erf)(real x) {
    real a = at_most(__ir_fabs(x), ERF_SATURATION);
    return __ir_copysign(expm1_moderate(-a * erf_decay(a)), x);
}

// erfc(a) * e^(a^2) * (a + pivot) is nearly flat in (a - pivot) / (a + pivot).
real TYPED(erfc)(real x) {
    real a = at_most(__ir_fabs(x), ERFC_UNDERFLOW);
    real inverse = ONE / (a + ERFC_PIVOT);
    real factor = erfc_scaled((a - ERFC_PIVOT) * inverse) * inverse;
    real tail = factor * exp_of_pair(exact_product(-a, a));
    return a < EPSILON ? ONE - x : x < ZERO ? TWO - tail : tail;
}
