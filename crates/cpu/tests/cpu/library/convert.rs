use std::cmp::Ordering;

use clarify_ir::Number;

use super::table::{INTEGERS, REALS, Row, Table, integer, nearest, real, rows, saturate, scatter};
use crate::harness::{Kernel, buffer, zeros};

const MODES: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

/// Finds the neighbours of an exact number by bisection; `compare` orders a magnitude against its magnitude.
fn round(to: Number, mode: &str, is_negative: bool, compare: impl Fn(f64) -> Ordering) -> u64 {
    let infinity = nearest(to, f64::INFINITY);
    let bits = (0..63).rev().map(|bit| 1 << bit);
    let below =
        bits.fold(
            0,
            |low, bit| if low | bit <= infinity && compare(real(to, low | bit)).is_le() { low | bit } else { low },
        );
    let is_away = match mode {
        _ if compare(real(to, below)).is_eq() => false,
        "_rtz" => false,
        "_rtp" => !is_negative,
        _ => is_negative,
    };
    (below + u64::from(is_away)) | u64::from(is_negative) << (to.ty().bits() - 1)
}

fn narrow(value: f64, to: Number, mode: &str) -> u64 {
    if value.is_nan() || matches!(mode, "" | "_rte") {
        return nearest(to, value);
    }
    round(to, mode, value.is_sign_negative(), |magnitude| magnitude.total_cmp(&value.abs()))
}

fn from_integer(value: i128, to: Number, mode: &str) -> u64 {
    match (mode, to) {
        ("" | "_rte", Number::Float) => (value as f32).to_bits().into(),
        ("" | "_rte", _) => nearest(to, value as f64),
        _ => round(to, mode, value < 0, |it| (it as i128).cmp(&value.abs()).then(it.total_cmp(&it.trunc()))),
    }
}

#[test]
fn integers_wrap_saturate_and_round() {
    for from in INTEGERS {
        let mut table = Table::new(from);
        for to in INTEGERS {
            table.exact(&format!("convert_{to}(x)"), to, move |[x, ..]| Some(integer(from, x) as u64));
            let saturated = move |[x, ..]: Row| Some(saturate(to, integer(from, x)) as u64);
            table.exact(&format!("convert_{to}3_sat((T3)x).z"), to, saturated);
        }
        for (to, mode) in REALS.into_iter().flat_map(|to| MODES.map(|mode| (to, mode))) {
            let oracle = move |[x, ..]: Row| Some(from_integer(integer(from, x), to, mode));
            table.exact(&format!("convert_{to}{mode}(x)"), to, oracle);
        }
        let of_all_sizes = (0..300).map(|n| [(scatter(n) as i64 >> (n % 64)) as u64 & from.ty().ones(); 3]);
        table.check(&rows(from).into_iter().take(8).chain(of_all_sizes).collect::<Vec<_>>());
    }
}

/// The edge values, each power of two in the range of the integers and `half` with its neighbours, and ties.
fn hard_reals(from: Number) -> Vec<Row> {
    let powers = (-27..66).flat_map(|exponent| [1.0, -1.0].map(|sign| sign * 2f64.powi(exponent)));
    let ties = [0.5, 1.5, -2.5, 127.5, 65519.0, 65520.0, 1.0 + 2f64.powi(-11), 1.0 + 3.0 * 2f64.powi(-24)];
    let around = |value| [-1, 0, 1].map(|step| nearest(from, value).wrapping_add_signed(step) & from.ty().ones());
    rows(from).into_iter().take(10).chain(powers.chain(ties).flat_map(around).map(|bits| [bits; 3])).collect()
}

#[test]
fn reals_round_and_saturate() {
    for (from, mode) in REALS.into_iter().flat_map(|from| MODES.map(|mode| (from, mode))) {
        let whole = move |[x, ..]: Row| match mode {
            "_rte" => real(from, x).round_ties_even(),
            "_rtp" => real(from, x).ceil(),
            "_rtn" => real(from, x).floor(),
            _ => real(from, x).trunc(),
        };
        let mut table = Table::new(from);
        for to in INTEGERS {
            let saturated = move |row| saturate(to, whole(row) as i128);
            table.exact(&format!("convert_{to}_sat{mode}(x)"), to, move |row| Some(saturated(row) as u64));
            let least = if to.is_signed() { -100 } else { 0 };
            let in_range = format!("convert_{to}{mode}(x != x ? (T)0 : clamp(x, (T){least}, (T)100))");
            table.exact(&in_range, to, move |row| Some(saturated(row).clamp(least, 100) as u64));
        }
        for to in REALS {
            table.exact(&format!("convert_{to}{mode}(x)"), to, move |[x, ..]| Some(narrow(real(from, x), to, mode)));
        }
        table.check(&hard_reals(from));
    }
}

#[test]
fn halves_are_stored_in_each_mode_and_loaded_exactly() {
    let source = "kernel void run(global double *in, global half *stored, global double *loaded) {
        size_t i = get_global_id(0);
        vstore_half(in[i], 4 * i, stored);
        vstore_half_rtz(in[i], 4 * i + 1, stored);
        vstore_half_rtp(in[i], 4 * i + 2, stored);
        vstore_half_rtn(in[i], 4 * i + 3, stored);
        loaded[i] = vloada_half3(i, stored).z;
    }";
    let inputs: Vec<_> =
        hard_reals(Number::Double).iter().map(|row| row[0]).filter(|&x| !f64::from_bits(x).is_nan()).collect();
    let args = [buffer(&inputs), zeros::<u64>(inputs.len()), zeros::<u64>(inputs.len())];
    let run = Kernel::new(source).run(&[inputs.len() as u64], &[], &args);
    let (stored, loaded) = (run.get::<[u16; 4]>(1), run.get::<u64>(2));
    for (index, input) in inputs.into_iter().map(f64::from_bits).enumerate() {
        let wanted = ["", "_rtz", "_rtp", "_rtn"].map(|mode| narrow(input, Number::Half, mode));
        assert_eq!(stored[index].map(u64::from), wanted, "{input}");
        assert_eq!(loaded[index], real(Number::Half, wanted[2]).to_bits(), "{input}");
    }
}
