// Numbers of nearly twice the precision, held as an unevaluated sum.
#pragma once

#include "real.h"

typedef struct {
    real high;
    real low;
} pair;

static pair make_pair(real high, real low) {
    pair made = {high, low};
    return made;
}

static pair pair_negate(pair x) { return make_pair(-x.high, -x.low); }

// Exact if `large` is zero or no smaller than `small`.
static pair ordered_sum(real large, real small) {
    real sum = large + small;
    return make_pair(sum, (large - sum) + small);
}

static pair exact_sum(real x, real y) {
    real sum = x + y;
    real part_of_y = sum - x;
    return make_pair(sum, (x - (sum - part_of_y)) + (y - part_of_y));
}

static pair exact_product(real x, real y) {
    real product = x * y;
    return make_pair(product, __ir_fma(x, y, -product));
}

static pair pair_add_real(pair x, real y) {
    pair sum = exact_sum(x.high, y);
    return make_pair(sum.high, sum.low + x.low);
}

static pair pair_add(pair x, pair y) { return pair_add_real(make_pair(x.high, x.low + y.low), y.high); }

static pair pair_times_real(pair x, real y) {
    pair product = exact_product(x.high, y);
    return make_pair(product.high, __ir_mad(x.low, y, product.low));
}

static pair pair_times(pair x, pair y) {
    pair product = pair_times_real(x, y.high);
    return make_pair(product.high, __ir_mad(x.high, y.low, product.low));
}
