//! Every maths function against an independent reference, within the specification's bound for it.
//!
//! `pxfm` rounds correctly to `f64`; `libm` gives the results that are exact, and `lgamma`.

mod format;
mod judge;
mod reference;
mod samples;

use format::Format;
use judge::{Case, check, exact, roughly, within};
use samples::{Sample, everyday, everywhere};

fn check_both_formats(cases: &[Case]) {
    check(&everywhere(Format::Float), cases);
    check(&everywhere(Format::Double), cases);
}

#[test]
fn exponentials() {
    check_both_formats(&[
        within(3, "exp(x)", |s| pxfm::f_exp(s.x)),
        within(3, "exp2(x)", |s| pxfm::f_exp2(s.x)),
        within(3, "exp10(x)", |s| pxfm::f_exp10(s.x)),
        within(3, "expm1(x)", |s| pxfm::f_expm1(s.x)),
        within(4, "sinh(x)", |s| pxfm::f_sinh(s.x)),
        within(4, "cosh(x)", |s| pxfm::f_cosh(s.x)),
        within(5, "tanh(x)", |s| pxfm::f_tanh(s.x)),
    ]);
}

#[test]
fn logarithms() {
    check_both_formats(&[
        within(3, "log(x)", |s| pxfm::f_log(s.x)),
        within(3, "log2(x)", |s| pxfm::f_log2(s.x)),
        within(3, "log10(x)", |s| pxfm::f_log10(s.x)),
        within(2, "log1p(x)", |s| pxfm::f_log1p(s.x)),
        within(4, "asinh(x)", |s| pxfm::f_asinh(s.x)),
        within(4, "acosh(x)", |s| pxfm::f_acosh(s.x)),
        within(5, "atanh(x)", |s| pxfm::f_atanh(s.x)),
    ]);
}

#[test]
fn powers_and_roots() {
    check_both_formats(&[
        within(16, "pow(x, y)", |s| pxfm::f_pow(s.x, s.y)),
        within(16, "pown(x, n)", |s| pxfm::f_pow(s.x, s.n.into())),
        within(16, "powr(x, y)", reference::powr),
        within(16, "rootn(x, n)", reference::rootn),
        exact("sqrt(x)", |s| s.x.sqrt()),
        within(2, "rsqrt(x)", |s| pxfm::f_rsqrt(s.x)),
        within(2, "cbrt(x)", |s| pxfm::f_cbrt(s.x)),
        within(4, "hypot(x, y)", |s| pxfm::f_hypot(s.x, s.y)),
    ]);
}

#[test]
fn circular_functions() {
    check_both_formats(&[
        within(4, "sin(x)", |s| pxfm::f_sin(s.x)),
        within(4, "cos(x)", |s| pxfm::f_cos(s.x)),
        within(5, "tan(x)", |s| pxfm::f_tan(s.x)),
        within(4, "sincos(x, &r)", |s| pxfm::f_sin(s.x)),
        within(4, "r", |s| pxfm::f_cos(s.x)),
        within(4, "sinpi(x)", |s| pxfm::f_sinpi(s.x)),
        within(4, "cospi(x)", |s| pxfm::f_cospi(s.x)),
        within(6, "tanpi(x)", |s| pxfm::f_tanpi(s.x)),
    ]);
}

#[test]
fn inverse_circular_functions() {
    check_both_formats(&[
        within(4, "asin(x)", |s| pxfm::f_asin(s.x)),
        within(4, "acos(x)", |s| pxfm::f_acos(s.x)),
        within(5, "atan(x)", |s| pxfm::f_atan(s.x)),
        within(6, "atan2(x, y)", |s| pxfm::f_atan2(s.x, s.y)),
        within(5, "asinpi(x)", |s| pxfm::f_asinpi(s.x)),
        within(5, "acospi(x)", |s| pxfm::f_acospi(s.x)),
        within(5, "atanpi(x)", |s| pxfm::f_atanpi(s.x)),
        within(6, "atan2pi(x, y)", |s| pxfm::f_atan2pi(s.x, s.y)),
    ]);
}

#[test]
fn error_and_gamma_functions() {
    check_both_formats(&[
        within(16, "erf(x)", |s| pxfm::f_erf(s.x)),
        within(16, "erfc(x)", |s| pxfm::f_erfc(s.x)),
        within(16, "tgamma(x)", |s| pxfm::f_tgamma(s.x)),
        // The specification sets no bound for these. Ours is relative, except among the zeros below -2.
        within(16, "lgamma(x)", |s| libm::lgamma(s.x)).only_where(|s| !(-20.0..-2.0).contains(&s.x)),
        roughly(1e-6, "lgamma_r(x, &k)", |s| libm::lgamma(s.x)),
        exact("k", reference::gamma_sign).only_where(|s| s.x.is_finite()),
    ]);
}

#[test]
fn arithmetic() {
    // Either zero may be the larger of the two.
    let not_both_zero = |s: Sample| s.x != 0.0 || s.y != 0.0;
    check_both_formats(&[
        exact("fabs(x)", |s| s.x.abs()),
        exact("copysign(x, y)", |s| s.x.copysign(s.y)).only_where(|s| !s.y.is_nan()),
        exact("fma(x, y, -x)", reference::fma),
        exact("mad(x, (real)1, y)", |s| s.x + s.y),
        exact("fdim(x, y)", |s| libm::fdim(s.x, s.y)),
        exact("fmax(x, y)", |s| s.x.max(s.y)).only_where(not_both_zero),
        exact("fmin(x, y)", |s| s.x.min(s.y)).only_where(not_both_zero),
        exact("maxmag(x, y)", reference::maxmag).only_where(not_both_zero),
        exact("minmag(x, y)", reference::minmag).only_where(not_both_zero),
        exact("fmod(x, y)", |s| libm::fmod(s.x, s.y)),
        exact("remainder(x, y)", |s| libm::remainder(s.x, s.y)),
        exact("remquo(x, y, &k)", |s| libm::remainder(s.x, s.y)),
        exact("k", reference::remquo_quotient),
    ]);
}

#[test]
fn rounding() {
    check_both_formats(&[
        exact("ceil(x)", |s| s.x.ceil()),
        exact("floor(x)", |s| s.x.floor()),
        exact("rint(x)", |s| s.x.round_ties_even()),
        exact("round(x)", |s| s.x.round()),
        exact("trunc(x)", |s| s.x.trunc()),
        exact("fract(x, &r)", reference::fract),
        exact("r", |s| s.x.floor()),
        exact("modf(x, &r)", |s| libm::modf(s.x).0),
        exact("r", |s| s.x.trunc()),
    ]);
}

#[test]
fn representation() {
    check_both_formats(&[
        exact("frexp(x, &k)", |s| libm::frexp(s.x).0),
        exact("k", |s| libm::frexp(s.x).1.into()),
        exact("ldexp(x, n)", |s| libm::ldexp(s.x, s.n)),
        exact("(real)ilogb(x)", |s| libm::ilogb(s.x).into()).only_where(|s| s.x != 0.0 && !s.x.is_nan()),
        exact("ilogb(x) == (x == 0 ? FP_ILOGB0 : FP_ILOGBNAN)", |_| 1.0).only_where(|s| s.x == 0.0 || s.x.is_nan()),
        exact("logb(x)", reference::logb),
        exact("nextafter(x, y)", |s| s.format.next_after(s.x, s.y)),
        exact("nan((uint)n)", |_| f64::NAN),
        exact("nan((ulong)n)", |_| f64::NAN),
    ]);
}

#[test]
fn half_functions() {
    let ulps = 8192;
    let cases = [
        within(ulps, "half_sin(x)", |s| pxfm::f_sin(s.x)),
        within(ulps, "half_cos(x)", |s| pxfm::f_cos(s.x)),
        within(ulps, "half_tan(x)", |s| pxfm::f_tan(s.x)),
        within(ulps, "half_exp(x)", |s| pxfm::f_exp(s.x)),
        within(ulps, "half_exp2(x)", |s| pxfm::f_exp2(s.x)),
        within(ulps, "half_exp10(x)", |s| pxfm::f_exp10(s.x)),
        within(ulps, "half_log(x)", |s| pxfm::f_log(s.x)),
        within(ulps, "half_log2(x)", |s| pxfm::f_log2(s.x)),
        within(ulps, "half_log10(x)", |s| pxfm::f_log10(s.x)),
        within(ulps, "half_powr(x, y)", reference::powr),
        within(ulps, "half_sqrt(x)", |s| s.x.sqrt()),
        within(ulps, "half_rsqrt(x)", |s| pxfm::f_rsqrt(s.x)),
        within(ulps, "half_divide(x, y)", |s| s.x / s.y),
        within(ulps, "half_recip(x)", |s| 1.0 / s.x),
    ];
    check(&everywhere(Format::Float), &cases);
}

#[test]
fn native_functions() {
    let tolerance = 2e-6;
    let cases = [
        roughly(tolerance, "native_sin(x)", |s| s.x.sin()),
        roughly(tolerance, "native_cos(x)", |s| s.x.cos()),
        roughly(tolerance, "native_tan(x)", |s| s.x.tan()).only_where(|s| s.x.tan().abs() < 8.0),
        roughly(tolerance, "native_exp(x)", |s| s.x.exp()),
        roughly(tolerance, "native_exp2(x)", |s| s.x.exp2()),
        roughly(tolerance, "native_exp10(x)", |s| 10f64.powf(s.x)),
        roughly(tolerance, "native_log(x)", |s| s.x.ln()),
        roughly(tolerance, "native_log2(x)", |s| s.x.log2()),
        roughly(tolerance, "native_log10(x)", |s| s.x.log10()),
        roughly(tolerance, "native_powr(x, y)", |s| s.x.powf(s.y)),
        roughly(tolerance, "native_sqrt(x)", |s| s.x.sqrt()),
        roughly(tolerance, "native_rsqrt(x)", |s| 1.0 / s.x.sqrt()),
        roughly(tolerance, "native_divide(x, y)", |s| s.x / s.y),
        roughly(tolerance, "native_recip(x)", |s| 1.0 / s.x),
        exact("native_exp(-1000 - x)", |_| 0.0),
        exact("native_exp(1000 + x)", |_| f64::INFINITY),
        exact("native_log(0 * x)", |_| f64::NEG_INFINITY),
        exact("native_powr(0 * x, 1 + y)", |_| 0.0),
        exact("fabs(native_sin(1e30f * x)) <= 1", |_| 1.0),
    ];
    check(&everyday(Format::Float), &cases);
}
