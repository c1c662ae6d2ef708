//! Evaluates many expressions on many rows of operands in one kernel.

use std::fmt::Write;

use clarify_ir::{Number, Type};

use super::full_kernel;
use crate::harness::{buffer, zeros};

pub const INTEGERS: [Number; 8] = {
    use Number::*;
    [Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong]
};

pub const REALS: [Number; 3] = [Number::Half, Number::Float, Number::Double];

/// The bits of the operands `x`, `y` and `z`.
pub type Row = [u64; 3];

/// Gives the bits of a right result, or `None` if any is right.
type Oracle = Box<dyn Fn(Row) -> Option<u64>>;

pub struct Table {
    operand: Number,
    cases: Vec<(String, Number, u64, Oracle)>,
}

impl Table {
    pub fn new(operand: Number) -> Table {
        Table { operand, cases: Vec::new() }
    }

    pub fn exact(&mut self, expression: &str, result: Number, oracle: impl Fn(Row) -> Option<u64> + 'static) {
        self.cases.push((expression.to_owned(), result, 0, Box::new(oracle)));
    }

    /// An expression of the operands' integer type, or of the unsigned one of that size.
    pub fn integer(&mut self, expression: &str, oracle: impl Fn([i128; 3]) -> i128 + 'static) {
        let number = self.operand;
        self.exact(expression, number, move |row| Some(oracle(row.map(|bits| integer(number, bits))) as u64));
    }

    /// An expression of the operands' floating-point type.
    pub fn real(&mut self, expression: &str, ulps: u64, oracle: impl Fn([f64; 3]) -> Option<f64> + 'static) {
        let number = self.operand;
        let oracle = move |row: Row| oracle(row.map(|bits| real(number, bits))).map(|value| nearest(number, value));
        self.cases.push((expression.to_owned(), number, ulps, Box::new(oracle)));
    }

    #[track_caller]
    pub fn check(&self, rows: &[Row]) {
        let args = [buffer(rows), zeros::<u64>(rows.len() * self.cases.len())];
        let results = full_kernel(&self.source()).run(&[rows.len() as u64], &[], &args).get::<u64>(1);
        for ((expression, result, ulps, oracle), found) in self.cases.iter().zip(results.chunks(rows.len())) {
            for (&row, &found) in rows.iter().zip(found) {
                let Some(wanted) = oracle(row).map(|bits| bits & result.ty().ones()) else { continue };
                let is_nan = |bits| result.ty().is_float() && real(*result, bits).is_nan();
                let is_right = if is_nan(wanted) { is_nan(found) } else { wanted.abs_diff(found) <= *ulps };
                assert!(is_right, "{expression} of {} {row:x?} is {found:x}, not {wanted:x}", self.operand);
            }
        }
    }

    fn source(&self) -> String {
        let (ty, word) = (self.operand, unsigned(self.operand));
        let mut source = format!(
            "typedef {ty} T; typedef {ty}2 T2; typedef {ty}3 T3; typedef {ty}4 T4;
            kernel void run(global ulong *in, global ulong *out) {{
                size_t i = get_global_id(0), n = get_global_size(0);
                T3 row = as_{ty}3(convert_{word}3(vload3(i, in)));
                T x = row.x, y = row.y, z = row.z, real;
                T2 reals;
                int whole;\n"
        );
        for (index, (expression, result, ..)) in self.cases.iter().enumerate() {
            // Which NaN comes out may depend on the width.
            let (ty, word) = (if result.ty().is_float() { *result } else { unsigned(*result) }, unsigned(*result));
            writeln!(source, "{{ {ty} r = {expression}; out[{index} * n + i] = r != r ? ~0ul : as_{word}(r); }}")
                .unwrap();
        }
        source + "}"
    }
}

pub fn unsigned(number: Number) -> Number {
    INTEGERS.into_iter().find(|other| !other.is_signed() && other.ty() == number.ty().as_int()).unwrap()
}

pub fn integer(number: Number, bits: u64) -> i128 {
    if number.is_signed() { number.ty().signed(bits).into() } else { (bits & number.ty().ones()).into() }
}

pub fn saturate(number: Number, value: i128) -> i128 {
    let greatest = i128::from(number.ty().ones() >> u32::from(number.is_signed()));
    value.clamp(if number.is_signed() { -greatest - 1 } else { 0 }, greatest)
}

pub fn real(number: Number, bits: u64) -> f64 {
    match number.ty() {
        Type::F16 => half::f16::from_bits(bits as u16).into(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn nearest(number: Number, value: f64) -> u64 {
    match number.ty() {
        Type::F16 => {
            // The `half` crate ignores the low bits of a `double`, so round first.
            let power_of_two = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
            let step = (power_of_two / 1024.0).clamp(2f64.powi(-24), 64.0);
            half::f16::from_f64((value / step).round_ties_even() * step).to_bits().into()
        }
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// A repeatable scatter of bits.
pub fn scatter(seed: u64) -> u64 {
    (0..3).fold(seed + 1, |bits, _| (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// Every triple of the edge values, and as many scattered ones.
pub fn rows(number: Number) -> Vec<Row> {
    let (ones, top) = (number.ty().ones(), 1 << (number.ty().bits() - 1));
    let edges: Vec<u64> = match number.ty().is_float() {
        true => {
            let values = [0.0, -0.0, 1.0, -2.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
            let greatest = nearest(number, f64::INFINITY) - 1;
            values.into_iter().map(|value| nearest(number, value)).chain([1, greatest, top | greatest]).collect()
        }
        false => vec![0, 1, 2, top - 1, top, top + 1, ones - 1, ones],
    };
    let count = edges.len();
    let triples = (0..count.pow(3)).map(|n| [n % count, n / count % count, n / count / count].map(|at| edges[at]));
    let scattered = (0..count.pow(3) as u64).map(|n| [0, 1, 2].map(|at| scatter(3 * n + at) & ones));
    triples.chain(scattered).collect()
}
