//! Arguments for the maths functions: every pair of awkward values, then a seeded mixture.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, SQRT_2};

use fastrand::Rng;

use super::format::Format;

const RANDOM_SAMPLES: usize = 8192;
const AWKWARD_INTEGERS: [i32; 11] = [0, 1, -1, 2, -2, 3, -3, 200, -200, i32::MIN, i32::MAX];

/// The arguments that a case's expression may name, each exactly a value of `format`.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub x: f64,
    pub y: f64,
    pub n: i32,
    pub format: Format,
}

impl Sample {
    fn new(format: Format, x: f64, y: f64, n: i32) -> Self {
        Self { x: format.round(x), y: format.round(y), n, format }
    }
}

pub fn everywhere(format: Format) -> Vec<Sample> {
    let awkward = awkward_values(format);
    let mut samples = Vec::new();
    for &x in &awkward {
        let seconds = awkward.iter().zip(AWKWARD_INTEGERS.iter().cycle());
        samples.extend(seconds.map(|(&y, &n)| Sample::new(format, x, y, n)));
    }
    let mut rng = Rng::with_seed(1);
    samples.extend((0..RANDOM_SAMPLES).map(|_| random_sample(format, &awkward, &mut rng)));
    samples
}

/// Positive arguments of everyday size, which are all that the `native_` functions are for.
pub fn everyday(format: Format) -> Vec<Sample> {
    let mut rng = Rng::with_seed(2);
    (0..RANDOM_SAMPLES).map(|_| Sample::new(format, 8.0 * rng.f64(), 4.0 * rng.f64(), 0)).collect()
}

fn awkward_values(format: Format) -> Vec<f64> {
    let overflow = f64::from(format.max_exponent()) * LN_2;
    let integers_end = 2f64.powi(format.precision());
    let smallest = format.step(0.0, 1);
    let nearest_to_a_quarter_turn = match format {
        Format::Float => libm::ldexp(16_367_173.0, 72),
        Format::Double => libm::ldexp(6_381_956_970_095_103.0, 797),
    };
    let positive = [
        [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 10.0, 27.0, 1000.0].as_slice(),
        &[format.step(0.5, -1), format.step(1.0, -1), format.step(1.0, 1), 1.0 / integers_end],
        &[FRAC_1_SQRT_2, SQRT_2, FRAC_PI_4, FRAC_PI_2, nearest_to_a_quarter_turn],
        &[integers_end / 2.0 - 0.5, integers_end - 1.0, integers_end],
        &[overflow, overflow + LN_2, -smallest.ln()],
        &[smallest, 3.0 * smallest, format.smallest_normal(), format.step(f64::INFINITY, -1)],
        &[f64::INFINITY, f64::NAN],
    ];
    positive.concat().into_iter().flat_map(|x| [x, -x]).collect()
}

fn random_sample(format: Format, awkward: &[f64], rng: &mut Rng) -> Sample {
    let x = format.round(random_value(format, awkward, rng));
    if rng.bool() {
        return Sample::new(format, x, random_value(format, awkward, rng), rng.i32(..) >> rng.u32(..32));
    }
    // Left to chance, nearly every power would overflow or underflow.
    let exponent = (2.2 * rng.f64() - 1.1) * f64::from(format.max_exponent()) / x.abs().log2();
    Sample::new(format, x, exponent, exponent as i32)
}

fn random_value(format: Format, awkward: &[f64], rng: &mut Rng) -> f64 {
    let exponents = format.max_exponent();
    let magnitude = match rng.u8(..7) {
        0 => libm::ldexp(1.0 + rng.f64(), rng.i32(-exponents - format.precision()..exponents)),
        1 => libm::ldexp(1.0 + rng.f64(), rng.i32(-28..12)),
        2 => 2.0 * rng.f64(),
        3 => 30.0 * rng.f64(),
        4 => 1.2 * f64::from(exponents) * rng.f64(),
        5 => {
            awkward[rng.usize(..awkward.len())] * (1.0 + libm::ldexp(rng.f64() - 0.5, -rng.i32(0..format.precision())))
        }
        _ => f64::from(rng.u32(..) >> rng.u32(..32)) * FRAC_PI_2,
    };
    if rng.bool() { magnitude } else { -magnitude }
}
