//! What a rehearsal knows of a value. A pointer counts from the start of its object.

use std::rc::Rc;

use clarify_ir::{BinaryOp, CastOp, CompareOp, Op, Type};
use clarify_opt::evaluate;
use clarify_solver::interval::{self, Interval};

/// A `Bool` that holds, read with a sign like any other integer.
pub const TRUE: i128 = -1;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Known {
    /// All work-items of the group have one and the same value.
    Uniform(Interval),
    /// Each may have any of these.
    Varying(Interval),
    Each(Rc<[Interval]>),
}

impl Known {
    pub fn number(ty: Type, bits: u64) -> Known {
        Known::Uniform(Interval::exactly(ty.signed(bits).into()))
    }

    pub fn anything(ty: Type, is_uniform: bool) -> Known {
        Known::within(Interval::of_type(ty), is_uniform)
    }

    pub fn within(values: Interval, is_uniform: bool) -> Known {
        if is_uniform || values.as_number().is_some() { Known::Uniform(values) } else { Known::Varying(values) }
    }

    pub fn of_each(items: usize, values: impl FnMut(usize) -> Interval) -> Known {
        let each: Rc<[Interval]> = (0..items).map(values).collect();
        if each.iter().all(|&it| it == each[0]) { Known::within(each[0], false) } else { Known::Each(each) }
    }

    pub fn of(&self, item: usize) -> Interval {
        match self {
            Known::Uniform(values) | Known::Varying(values) => *values,
            Known::Each(each) => each[item],
        }
    }

    pub fn is_uniform(&self) -> bool {
        matches!(self, Known::Uniform(_))
    }

    /// How many intervals it has.
    pub fn count(&self) -> usize {
        if let Known::Each(each) = self { each.len() } else { 1 }
    }

    /// The result of an operation that has one to three operands, of which the first has the type `from`.
    pub fn apply(op: Op, from: Type, to: Type, args: &[Known]) -> Known {
        let is_uniform = args.iter().all(Known::is_uniform);
        let is_followed = matches!(op, Op::Offset { .. } | Op::Select)
            || [from, to].iter().all(|&ty| ty == Type::Bool || ty.is_int());
        let [a, b, c] = [0, 1, 2].map(|at| args.get(at).unwrap_or(&args[0]));
        let result = |item| {
            let values = &[a.of(item), b.of(item), c.of(item)][..args.len()];
            let whole = Interval::of_type(to);
            unwrapped(op, from, to, values).filter(|it| it.is_within(whole)).unwrap_or(whole)
        };
        match args.iter().map(Known::count).max() {
            _ if !is_followed => Known::anything(to, is_uniform),
            Some(items @ 2..) => Known::of_each(items, result),
            _ => Known::within(result(0), is_uniform),
        }
    }
}

#[inline]
fn unwrapped(op: Op, from: Type, to: Type, args: &[Interval]) -> Option<Interval> {
    match (op, args) {
        (Op::Offset { scale }, &[base, index]) => Some(base.plus(index.times(Interval::exactly(scale.into())))),
        (Op::Select, &[condition, a, b]) => {
            Some(condition.as_number().map_or(a.union(b), |it| if it == TRUE { a } else { b }))
        }
        _ if args.iter().all(|it| it.low == it.high) => {
            let bits = [0, args.len() - 1].map(|at| args[at].low as u64 & from.ones());
            evaluate(op, from, to, bits.get(..args.len())?).map(|bits| Interval::exactly(to.signed(bits).into()))
        }
        (Op::Binary(BinaryOp::And), &[a, b]) if to == Type::Bool => interval::binary(BinaryOp::MaxS, a, b, to),
        (Op::Binary(BinaryOp::Or), &[a, b]) if to == Type::Bool => interval::binary(BinaryOp::MinS, a, b, to),
        (Op::Binary(op), &[a, b]) => interval::binary(op, a, b, to),
        (Op::Compare(op), &[a, b]) => compare(op, from, a, b).map(|it| Interval::exactly(if it { TRUE } else { 0 })),
        (Op::Cast(CastOp::Sext | CastOp::Trunc), &[a]) => Some(a),
        (Op::Cast(CastOp::Zext), &[a]) => Some(a.unsigned(from)),
        _ => None,
    }
}

fn compare(op: CompareOp, ty: Type, a: Interval, b: Interval) -> Option<bool> {
    let is_below = |a: Interval, b: Interval| (a.high < b.low || a.low >= b.high).then_some(a.high < b.low);
    match op {
        CompareOp::Eq | CompareOp::Ne => a.within(b).is_none().then_some(op == CompareOp::Ne),
        CompareOp::LtS => is_below(a, b),
        CompareOp::LeS => is_below(b, a).map(|it| !it),
        CompareOp::LtU => is_below(a.unsigned(ty), b.unsigned(ty)),
        CompareOp::LeU => is_below(b.unsigned(ty), a.unsigned(ty)).map(|it| !it),
        _ => None,
    }
}
