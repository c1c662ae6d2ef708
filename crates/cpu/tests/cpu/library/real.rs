use clarify_ir::Number;

use super::table::{REALS, Row, Table, nearest, real, rows, scatter};

#[test]
fn relations_give_one_for_scalars_and_all_bits_for_vectors() {
    type Relation = fn(f64, f64) -> bool;
    let relations: [(&str, Relation); 13] = [
        ("isequal(X, Y)", |x, y| x == y),
        ("isnotequal(X, Y)", |x, y| x != y),
        ("isless(X, Y)", |x, y| x < y),
        ("islessequal(X, Y)", |x, y| x <= y),
        ("isgreater(X, Y)", |x, y| x > y),
        ("isgreaterequal(X, Y)", |x, y| x >= y),
        ("islessgreater(X, Y)", |x, y| x.partial_cmp(&y).is_some_and(|order| order.is_ne())),
        ("isordered(X, Y)", |x, y| x.partial_cmp(&y).is_some()),
        ("isunordered(X, Y)", |x, y| x.partial_cmp(&y).is_none()),
        ("isnan(X)", |x, _| x.is_nan()),
        ("isinf(X)", |x, _| x.is_infinite()),
        ("isfinite(X)", |x, _| x.is_finite()),
        ("signbit(X)", |x, _| x.is_sign_negative()),
    ];
    for (number, least_exponent) in REALS.into_iter().zip([-14, -126, -1022]) {
        let mut table = Table::new(number);
        for (call, relation) in relations {
            let holds = move |[x, y, _]: Row| u64::from(relation(real(number, x), real(number, y)));
            table.exact(&call.replace('X', "x").replace('Y', "y"), Number::Int, move |row| Some(holds(row)));
            let of_vectors = format!("(long){}.y", call.replace('X', "(T2)x").replace('Y', "(T2)y"));
            table.exact(&of_vectors, Number::Long, move |row| Some(holds(row).wrapping_neg()));
        }
        let normal = 2f64.powi(least_exponent)..f64::INFINITY;
        table.exact("isnormal(x)", Number::Int, move |[x, ..]| Some(normal.contains(&real(number, x).abs()).into()));
        table.check(&rows(number));
    }
}

#[test]
fn single_operations_and_common_functions_keep_their_edge_cases() {
    for number in REALS {
        let mut table = Table::new(number);
        let distinct = |x: f64, y: f64| x < y || y < x;
        table.real("fabs(x)", 0, |[x, ..]| Some(x.abs()));
        table.real("sqrt(x)", 0, |[x, ..]| Some(x.sqrt()));
        table.real("floor(x)", 0, |[x, ..]| Some(x.floor()));
        table.real("ceil(x)", 0, |[x, ..]| Some(x.ceil()));
        table.real("trunc(x)", 0, |[x, ..]| Some(x.trunc()));
        table.real("rint(x)", 0, |[x, ..]| Some(x.round_ties_even()));
        table.real("copysign(x, y)", 0, |[x, y, _]| Some(x.copysign(y)));
        table.real("fma(x, y, z)", 0, |[x, y, z]| Some(x.mul_add(y, z)));
        table.real("fmin((T2)x, (T)NAN).y", 0, |[x, ..]| Some(x));
        table.real("min(x, y)", 0, move |[x, y, _]| distinct(x, y).then(|| x.min(y)));
        table.real("max((T3)x, y).z", 0, move |[x, y, _]| distinct(x, y).then(|| x.max(y)));
        table.real("clamp(x, (T)-1, (T)3)", 0, |[x, ..]| (!x.is_nan()).then(|| x.clamp(-1.0, 3.0)));
        table.real("step(x, (T2)y).y", 0, |[x, y, _]| Some(if y < x { 0.0 } else { 1.0 }));
        table.real("sign(x)", 0, |[x, ..]| {
            Some(if x.is_nan() {
                0.0
            } else if x == 0.0 {
                x
            } else {
                x.signum()
            })
        });
        table.real("degrees(x)", 2, |[x, ..]| Some(x.to_degrees()));
        table.real("radians(x)", 2, |[x, ..]| Some(x.to_radians()));
        table.check(&rows(number));
    }
}

/// Multiples of 1/8 from -4 to 4, on which short polynomials are exact.
fn eighths(number: Number) -> Vec<Row> {
    (0..200).map(|n| [0, 1, 2].map(|at| nearest(number, (scatter(3 * n + at) % 64) as f64 / 8.0 - 4.0))).collect()
}

#[test]
fn blends_and_products_follow_their_formulas() {
    for number in REALS {
        let mut table = Table::new(number);
        table.real("mix((T2)x, (T2)y, (T)0.25f).y", 0, |[x, y, _]| Some(x + (y - x) * 0.25));
        table.real("smoothstep((T)-1, (T)1, (T3)x).z", 1, |[x, ..]| {
            let t = ((x + 1.0) / 2.0).clamp(0.0, 1.0);
            Some(t * t * (3.0 - 2.0 * t))
        });
        table.real("dot((T3)(x, y, z), (T3)(y, z, 2))", 0, |[x, y, z]| Some(x * y + y * z + z * 2.0));
        table.real("cross((T3)(x, y, z), (T3)(1, 2, 3)).x", 0, |[_, y, z]| Some(y * 3.0 - z * 2.0));
        table.real("cross((T4)(x, y, z, 5), (T4)(1, 2, 3, 4)).y", 0, |[x, _, z]| Some(z - x * 3.0));
        table.real("cross((T4)(x, y, z, 5), (T4)(1, 2, 3, 4)).w", 0, |_| Some(0.0));
        table.real("distance((T2)(x, y), (T2)z)", 2, |[x, y, z]| Some((x - z).hypot(y - z)));
        if number == Number::Float {
            table.real("fast_distance((T2)(x, y), (T2)z)", 2, |[x, y, z]| Some((x - z).hypot(y - z)));
            table.real("fast_normalize((T2)(x, y)).x", 4, |[x, y, _]| Some(if x == 0.0 { x } else { x / x.hypot(y) }));
        }
        table.check(&eighths(number));
    }
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    for number in REALS {
        let mut table = Table::new(number);
        table.real("length(x)", 1, |[x, ..]| Some(x.abs()));
        table.real("length((T3)(x, y, z))", 3, |[x, y, z]| (!(x + y + z).is_nan()).then(|| x.hypot(y).hypot(z)));
        table.real("normalize((T2)(x, y)).x", 3, |[x, y, _]| {
            let unit = x.abs().max(y.abs());
            let scale = |it: f64| if it.is_infinite() { it.signum() } else { it / unit };
            Some(if x == 0.0 && y == 0.0 { x } else { scale(x) / scale(x).hypot(scale(y)) })
        });
        table.check(&rows(number));
    }
}

#[test]
fn second_results_reach_the_callers_memory() {
    for number in REALS {
        let mut table = Table::new(number);
        table.real("modf(x, &real)", 0, |[x, ..]| Some(x.fract().copysign(x)));
        table.real("(fract((T2)(x, y), &reals), reals.y)", 0, |[_, y, _]| Some(y.floor()));
        table.real("(sincos(x, &real), real)", 4, |[x, ..]| Some(x.cos()));
        table.real("(real = frexp(x, &whole), ldexp(real, whole))", 0, |[x, ..]| Some(x));
        table.real("(remquo(x, (T)0.125f, &whole), (T)whole)", 0, |[x, ..]| Some(x * 8.0));
        table.check(&eighths(number));
    }
}

#[test]
fn half_has_its_own_neighbours() {
    let mut table = Table::new(Number::Half);
    let is_finite = |bits: u64| real(Number::Half, bits).is_finite();
    table.exact("nextafter(x, copysign((T)INFINITY, x))", Number::Half, move |[x, ..]| is_finite(x).then(|| x + 1));
    table.real("fract((T)-0x1p-20f, &real)", 0, |_| Some(1.0 - 2f64.powi(-11)));
    table.real("nan(as_ushort(x))", 0, |_| Some(f64::NAN));
    table.check(&rows(Number::Half));
}
