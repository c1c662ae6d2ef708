// The natural logarithm with enough extra bits to be multiplied by anything that an exponential can then take.
#pragma once

#include "log.h"
#include "log_pair_coefficients.h"
#include "pair.h"

// sum + 2 atanh(s) - 2s, where `sum` is the larger part.
static pair add_atanh_tail(pair sum, real s) {
#if REAL_BITS == 32
    real square = s * s;
    real cube = square * s;
    real factor = __ir_mad(square, atanh_tail(square), TWO_THIRDS);
    real high = __ir_fma(cube, factor, sum.high);
    return make_pair(high, sum.low + __ir_fma(cube, factor, sum.high - high));
#else
    // Double's wider range of exponents magnifies errors more, so the cubic term needs extra bits as well.
    pair square = exact_product(s, s);
    pair factor = ordered_sum(TWO_THIRDS, __ir_mad(square.high, atanh_tail(square.high), TWO_THIRDS_REST));
    pair tail = pair_times(pair_times_real(square, s), factor);
    pair total = ordered_sum(sum.high, tail.high);
    return make_pair(total.high, total.low + (sum.low + tail.low));
#endif
}

// ln(1 + f) = 2 atanh(s), where s = f / (2 + f). If the high part is not finite, the low one means nothing.
static pair log_as_pair(real x) {
    real exponent;
    real f = reduce_for_log(x, &exponent);
    real inverse = ONE / (TWO + f);
    real s = f * inverse;
    real s_low = __ir_fma(-s, f, __ir_fma(-TWO, s, f)) * inverse;
    pair sum = ordered_sum(exponent * LN2_HIGH, s + s);
    real slope = TWO * __ir_mad(s * s, __ir_mad(s, s, ONE), ONE);
    sum.low = __ir_mad(s_low, slope, __ir_mad(exponent, LN2_LOW, sum.low));
    sum = add_atanh_tail(sum, s);
    return make_pair(with_log_limits(sum.high, x), sum.low);
}
