use clarify_ir::Number;

use super::table::{INTEGERS, Table, integer, rows, saturate, unsigned};

#[test]
fn arithmetic_is_exact_for_every_type() {
    for number in INTEGERS {
        let bits = number.ty().bits();
        // Two unsigned 64-bit factors can overflow an `i128`, but only into its sign.
        let mul_hi = move |x: i128, y: i128| x.wrapping_mul(y) >> bits;
        let mut table = Table::new(number);
        table.integer("abs(x)", |[x, ..]| x.abs());
        table.integer("abs_diff(x, y)", |[x, y, _]| (x - y).abs());
        table.integer("add_sat(x, y)", move |[x, y, _]| saturate(number, x + y));
        table.integer("sub_sat(x, y)", move |[x, y, _]| saturate(number, x - y));
        table.integer("mad_sat(x, y, z)", move |[x, y, z]| saturate(number, x.saturating_mul(y).saturating_add(z)));
        table.integer("hadd(x, y)", |[x, y, _]| (x + y) >> 1);
        table.integer("rhadd(x, y)", |[x, y, _]| (x + y + 1) >> 1);
        table.integer("mul_hi(x, y)", move |[x, y, _]| mul_hi(x, y));
        table.integer("mad_hi(x, y, z)", move |[x, y, z]| mul_hi(x, y) + z);
        table.integer("min(x, y)", |[x, y, _]| x.min(y));
        table.integer("max((T3)(x, y, z), y).z", |[_, y, z]| z.max(y));
        table.integer("clamp(x, min(y, z), max(y, z))", |[x, y, z]| x.clamp(y.min(z), y.max(z)));
        table.exact("clz(x)", number, move |[x, ..]| Some((x.leading_zeros() + bits - 64).into()));
        table.exact("ctz(x)", number, move |[x, ..]| Some(x.trailing_zeros().min(bits).into()));
        table.exact("popcount(x)", number, |[x, ..]| Some(x.count_ones().into()));
        table.exact("rotate(x, y)", number, move |[x, y, _]| {
            let shifted = u128::from(x) << (y % u64::from(bits));
            Some((shifted | shifted >> bits) as u64)
        });
        table.exact("bitselect(x, y, z)", number, |[x, y, z]| Some(x & !z | y & z));
        table.exact("select(x, y, z)", number, |[x, y, z]| Some(if z != 0 { y } else { x }));
        table.exact("select((T2)x, (T2)y, (T2)z).y", number, move |[x, y, z]| Some([x, y][(z >> (bits - 1)) as usize]));
        if let Some(wide) = INTEGERS.into_iter().find(|wide| wide.ty().bits() == 2 * bits) {
            let expression = format!("upsample(x, as_{}(y))", unsigned(number));
            table.exact(&expression, wide, move |[x, y, _]| Some(x << bits | y));
        }
        if number.is_signed() {
            let is_negative = move |bits| integer(number, bits) < 0;
            table.exact("any((T3)(x, y, z))", Number::Int, move |row| Some(row.into_iter().any(is_negative).into()));
            table.exact("all((T3)(x, y, z))", Number::Int, move |row| Some(row.into_iter().all(is_negative).into()));
        }
        if bits == 32 {
            table.integer("mul24(x >> 8, y >> 8)", |[x, y, _]| (x >> 8) * (y >> 8));
            table.integer("mad24(x >> 8, y >> 8, z)", |[x, y, z]| (x >> 8) * (y >> 8) + z);
        }
        table.check(&rows(number));
    }
}

#[test]
fn shuffles_use_only_the_low_bits_of_an_index() {
    let mut table = Table::new(Number::Uint);
    let four = |[x, y, z]: [i128; 3]| [x, y, 7, 9][z as usize % 4];
    table.integer("shuffle((T4)(x, y, 7, 9), (T2)(0, z)).y", four);
    table.integer("shuffle2((T2)(x, y), (T2)(7, 9), (uint8)z).s7", four);
    table.check(&rows(Number::Uint));
}
