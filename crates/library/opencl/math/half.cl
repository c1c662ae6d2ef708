// The half_ functions may be coarse but must keep every edge case, which is most of what the full ones cost.
#include "primitives.h"

float cos_f32(float x);
float exp_f32(float x);
float exp2_f32(float x);
float exp10_f32(float x);
float log_f32(float x);
float log2_f32(float x);
float log10_f32(float x);
float powr_f32(float x, float y);
float sin_f32(float x);
float tan_f32(float x);

float half_cos_f32(float x) { return cos_f32(x); }
float half_divide_f32(float x, float y) { return x / y; }
float half_exp_f32(float x) { return exp_f32(x); }
float half_exp2_f32(float x) { return exp2_f32(x); }
float half_exp10_f32(float x) { return exp10_f32(x); }
float half_log_f32(float x) { return log_f32(x); }
float half_log2_f32(float x) { return log2_f32(x); }
float half_log10_f32(float x) { return log10_f32(x); }
float half_powr_f32(float x, float y) { return powr_f32(x, y); }
float half_recip_f32(float x) { return 1.0f / x; }
float half_sin_f32(float x) { return sin_f32(x); }
float half_sqrt_f32(float x) { return __ir_sqrt(x); }
float half_tan_f32(float x) { return tan_f32(x); }
