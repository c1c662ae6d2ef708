//! References for the functions that OpenCL defines for itself.

use super::format::Format;
use super::samples::Sample;

pub fn powr(Sample { x, y, .. }: Sample) -> f64 {
    let indeterminate = y == 0.0 && (x == 0.0 || x.is_infinite()) || x == 1.0 && y.is_infinite();
    if x < 0.0 || x.is_nan() || y.is_nan() || indeterminate { f64::NAN } else { pxfm::f_pow(x.abs(), y) }
}

/// Good to about two ulps of a double.
pub fn rootn(Sample { x, n, .. }: Sample) -> f64 {
    if n == 0 || x < 0.0 && n % 2 == 0 {
        return f64::NAN;
    }
    let (a, degree) = (x.abs(), f64::from(n));
    let inverse = 1.0 / degree;
    let mut root = pxfm::f_pow(a, inverse);
    if root.is_normal() {
        let lost_from_inverse = inverse.mul_add(-degree, 1.0) / degree;
        root = root.mul_add(lost_from_inverse * a.ln(), root);
    }
    if n % 2 == 0 { root } else { root.copysign(x) }
}

pub fn fma(Sample { x, y, format, .. }: Sample) -> f64 {
    match format {
        Format::Float => (x as f32).mul_add(y as f32, -x as f32).into(),
        Format::Double => x.mul_add(y, -x),
    }
}

pub fn fract(Sample { x, format, .. }: Sample) -> f64 {
    if x == 0.0 || x.is_infinite() { 0f64.copysign(x) } else { (x - x.floor()).clamp(0.0, format.step(1.0, -1)) }
}

pub fn logb(Sample { x, .. }: Sample) -> f64 {
    if x == 0.0 || !x.is_finite() { x.abs().ln() } else { libm::ilogb(x).into() }
}

pub fn maxmag(Sample { x, y, .. }: Sample) -> f64 {
    [(x, y), (y, x)].into_iter().find(|(a, b)| a.abs() > b.abs()).map_or(x.max(y), |(larger, _)| larger)
}

pub fn minmag(Sample { x, y, .. }: Sample) -> f64 {
    [(x, y), (y, x)].into_iter().find(|(a, b)| a.abs() < b.abs()).map_or(x.min(y), |(smaller, _)| smaller)
}

/// The lowest seven bits of the quotient, with its sign.
pub fn remquo_quotient(Sample { x, y, .. }: Sample) -> f64 {
    (libm::remquo(x, y).1 % 128).into()
}

pub fn gamma_sign(Sample { x, .. }: Sample) -> f64 {
    if x <= 0.0 && x == x.floor() { 0.0 } else { libm::lgamma_r(x).1.into() }
}
