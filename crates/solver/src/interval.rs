//! The least and greatest value of an integer, through arithmetic.

use clarify_ir::{BinaryOp, Type};

/// Inclusive, of the value read as a signed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn new(low: i128, high: i128) -> Interval {
        Interval { low, high }
    }

    pub fn exactly(value: i128) -> Interval {
        Interval::new(value, value)
    }

    pub fn of_type(ty: Type) -> Interval {
        let half = 1 << (ty.bits() - 1);
        Interval::new(-half, half - 1)
    }

    /// The values of a type, read with or without a sign.
    pub fn of_reading(ty: Type, signed: bool) -> Interval {
        if signed { Interval::of_type(ty) } else { Interval::new(0, ty.ones().into()) }
    }

    pub fn as_number(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn negated(self) -> Interval {
        Interval::new(-self.high, -self.low)
    }

    /// The numbers that lie in it when multiplied by the factor. It may hold none.
    pub fn divided(self, factor: i128) -> Interval {
        let Interval { low, high } = if factor < 0 { self.negated() } else { self };
        Interval::new(-(-low).div_euclid(factor.abs()), high.div_euclid(factor.abs()))
    }

    /// The part that lies in the other, if there is any.
    pub fn within(self, other: Interval) -> Option<Interval> {
        Some(Interval::new(self.low.max(other.low), self.high.min(other.high))).filter(|part| part.low <= part.high)
    }

    pub fn plus(self, other: Interval) -> Interval {
        Interval::new(self.low + other.low, self.high + other.high)
    }

    pub fn times(self, other: Interval) -> Interval {
        let corners = [self.low * other.low, self.low * other.high, self.high * other.low, self.high * other.high];
        corners.into_iter().map(Interval::exactly).fold(Interval::exactly(corners[0]), Interval::union)
    }

    pub fn union(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn is_within(self, outer: Interval) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn unsigned(self, ty: Type) -> Interval {
        if self.low >= 0 { self } else { Interval::new(0, ty.ones().into()) }
    }
}

pub fn binary(op: BinaryOp, a: Interval, b: Interval, ty: Type) -> Option<Interval> {
    let (unsigned_a, unsigned_b) = (a.unsigned(ty), b.unsigned(ty));
    let count = (b.low == b.high).then(|| b.low.rem_euclid(ty.bits().into()));
    Some(match op {
        BinaryOp::Add => a.plus(b),
        BinaryOp::Sub => a.plus(b.negated()),
        BinaryOp::Mul => a.times(b),
        BinaryOp::Shl => a.times(Interval::exactly(1 << count?)),
        BinaryOp::ShrS => Interval::new(a.low >> count?, a.high >> count?),
        BinaryOp::ShrU => Interval::new(unsigned_a.low >> count?, unsigned_a.high >> count?),
        BinaryOp::And | BinaryOp::MinU => Interval::new(0, unsigned_a.high.min(unsigned_b.high)),
        BinaryOp::Or | BinaryOp::Xor => {
            Interval::new(0, (unsigned_a.high.max(unsigned_b.high) as u128 + 1).next_power_of_two() as i128 - 1)
        }
        BinaryOp::MinS => Interval::new(a.low.min(b.low), a.high.min(b.high)),
        BinaryOp::MaxS => Interval::new(a.low.max(b.low), a.high.max(b.high)),
        BinaryOp::DivU | BinaryOp::DivS if a.low >= 0 && b.low > 0 => Interval::new(a.low / b.high, a.high / b.low),
        BinaryOp::RemU if b.low > 0 => Interval::new(0, b.high - 1),
        BinaryOp::RemS if a.low >= 0 && b.low > 0 => Interval::new(0, b.high - 1),
        _ => return None,
    })
}
