//! Tells whether an address is a work-item's own: a fixed start plus multiples of its ids that no two of them share.

use clarify_ir::{BinaryOp, CastOp, Function, GangOp, Op, Query, Space, Type, Value, ValueDef};

use crate::Facts;

/// Longer expressions are not followed.
const DEEPEST: u32 = 12;

/// A sum over the three local ids and the first global one.
#[derive(Clone, Copy, Default)]
struct Sum {
    factors: [i128; 4],
    constant: i128,
}

impl Sum {
    fn of_id(index: usize) -> Sum {
        let mut sum = Sum::default();
        sum.factors[index] = 1;
        sum
    }

    fn plus(self, other: Sum, times: i128) -> Sum {
        let factors = std::array::from_fn(|id| self.factors[id] + other.factors[id] * times);
        Sum { factors, constant: self.constant + other.constant * times }
    }
}

pub struct Indices<'a> {
    function: &'a Function,
    facts: &'a Facts,
}

impl<'a> Indices<'a> {
    pub fn new(function: &'a Function, facts: &'a Facts) -> Indices<'a> {
        Indices { function, facts }
    }

    /// For `bytes` bytes at the pointer: within a group in local memory, and else within the launch.
    pub fn is_own(&self, pointer: Value, bytes: u32, space: Space) -> bool {
        let Some(sum) = self.offset(pointer) else { return false };
        let [x, y, z, global] = sum.factors.map(i128::abs);
        if space != Space::Local {
            return [x, y, z] == [0; 3] && global >= bytes.into();
        }
        let mut steps: Vec<_> = [x, y, z].into_iter().zip(self.greatest_ids()).filter(|&(_, most)| most > 0).collect();
        steps.sort_unstable();
        let within = |covered: i128, (step, most): (i128, i128)| (step >= covered).then_some(covered + step * most);
        global == 0 && steps.into_iter().try_fold(bytes.into(), within).is_some()
    }

    fn greatest_ids(&self) -> [i128; 4] {
        let [x, y, z] = self.facts.local_size.map(|size| i128::from(size) - 1);
        [x, y, z, i32::MAX.into()]
    }

    fn offset(&self, pointer: Value) -> Option<Sum> {
        if matches!(self.function.def(pointer), ValueDef::GlobalAddress(_)) {
            return Some(Sum::default());
        }
        let inst = self.function.defining_inst(pointer)?;
        match inst.op {
            Op::Gang(GangOp::Argument(_)) => Some(Sum::default()),
            Op::Offset { scale } => Some(self.offset(inst.args[0])?.plus(self.sum(inst.args[1], 0)?, scale.into())),
            _ => None,
        }
    }

    /// The value as a signed number, if it cannot wrap.
    fn sum(&self, value: Value, depth: u32) -> Option<Sum> {
        if let Some(constant) = self.function.as_signed(value) {
            return Some(Sum { constant: constant.into(), ..Sum::default() });
        }
        let inst = self.function.defining_inst(value).filter(|_| depth < DEEPEST)?;
        let arg = |index: usize| self.sum(inst.args[index], depth + 1);
        let factor = || self.function.as_signed(inst.args[1]).filter(|factor| (0..1 << 30).contains(factor));
        let sum = match inst.op {
            Op::Query(Query::LocalId, dimension) => Sum::of_id(dimension.into()),
            Op::Query(Query::GlobalId, 0) if self.facts.single_row => Sum::of_id(3),
            Op::Cast(CastOp::Trunc | CastOp::Sext) => arg(0)?,
            Op::Cast(CastOp::Zext) => arg(0).filter(|&sum| self.bounds(sum).0 >= 0)?,
            Op::Binary(BinaryOp::Add) => arg(0)?.plus(arg(1)?, 1),
            Op::Binary(BinaryOp::Sub) => arg(0)?.plus(arg(1)?, -1),
            Op::Binary(BinaryOp::Mul) => Sum::default().plus(arg(0)?, factor()?.into()),
            Op::Binary(BinaryOp::Shl) => Sum::default().plus(arg(0)?, 1 << factor().filter(|&count| count < 8)?),
            _ => return None,
        };
        // Scaling an index that fills 64 bits would wrap the address.
        let bits = if self.function.ty(value) == Type::I64 { 40 } else { self.function.ty(value).bits() - 1 };
        let (least, greatest) = self.bounds(sum);
        (-(1 << bits) <= least && greatest < 1 << bits).then_some(sum)
    }

    fn bounds(&self, sum: Sum) -> (i128, i128) {
        let extremes = sum.factors.into_iter().zip(self.greatest_ids()).map(|(factor, most)| factor * most);
        extremes.fold((sum.constant, sum.constant), |(low, high), term| (low + term.min(0), high + term.max(0)))
    }
}
