// Black-Scholes prices: full-precision exp, log, sqrt and erf.
// large: 1048576 - f:1048576 f:1048576 f:1048576 F:1048576
// small: 16384 - f:16384 f:16384 f:16384 F:16384
// gpu: 268435456 - f:268435456 f:268435456 f:268435456 F:268435456
// operations: 90
static float normal_cdf(float x) { return 0.5f + 0.5f * erf(x * M_SQRT1_2_F); }

kernel void run(global const float *a, global const float *b, global const float *c, global float *price) {
    size_t i = get_global_id(0);
    float spot = 10 + 90 * a[i], strike = 10 + 90 * b[i], years = 0.25f + 5 * c[i];
    float spread = 0.3f * sqrt(years), d = (log(spot / strike) + 0.065f * years) / spread;
    price[i] = spot * normal_cdf(d) - strike * exp(-0.02f * years) * normal_cdf(d - spread);
}
