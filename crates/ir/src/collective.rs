//! What the work-items of a sub-group or work-group do together. Only the meeting orders memory.

use strum::{Display, EnumString};

use crate::{BinaryOp, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    /// `[i32 flags]`: a barrier of the sub-group. The other operations of a sub-group take whoever has come.
    Meet,
    /// `[value, i32 id]`: the value of the member with that id, modulo the largest size of a sub-group. It is zero if
    /// that member has not come.
    Shuffle,
    /// `[value]`: combines the values of the team. For a work-group it is also an [`crate::Op::Barrier`] without flags.
    Fold(Team, Extent, BinaryOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Team {
    SubGroup,
    WorkGroup,
}

/// Whose values a work-item's result is made of, in the order of linear local ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Extent {
    All,
    Before,
    Through,
}

impl Collective {
    /// The bits of the result of folding no values, if the operation can fold.
    pub fn identity(op: BinaryOp, ty: Type) -> Option<u64> {
        let real = |value: f64| match ty {
            Type::F32 => Some((value as f32).to_bits().into()),
            Type::F64 => Some(value.to_bits()),
            _ => None,
        };
        match op {
            BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor | BinaryOp::MaxU => Some(0),
            BinaryOp::Mul => Some(1),
            BinaryOp::And | BinaryOp::MinU => Some(ty.ones()),
            BinaryOp::MinS => Some(ty.ones() >> 1),
            BinaryOp::MaxS => Some(1 << (ty.bits() - 1)),
            BinaryOp::Fadd => real(0.0),
            BinaryOp::Fmul => real(1.0),
            BinaryOp::Fmin => real(f64::INFINITY),
            BinaryOp::Fmax => real(f64::NEG_INFINITY),
            _ => None,
        }
    }
}
