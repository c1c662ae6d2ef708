//! The operations on numbers.

use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum UnaryOp {
    Fneg,
    Fabs,
    Sqrt,
    /// `1 / sqrt`, to within 2 ulp.
    Rsqrt,
    Floor,
    Ceil,
    Ftrunc,
    Rint,
    /// The counts of zeros give the width for 0.
    Clz,
    Ctz,
    Popcount,
    ByteSwap,
    BitReverse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    MulHiS,
    MulHiU,
    /// A division by zero, or of the least value by -1, divides by 1 instead.
    DivS,
    DivU,
    RemS,
    RemU,
    /// The three bitwise operations also take `Bool`.
    And,
    Or,
    Xor,
    /// Shifts and rotations take their count modulo the width.
    Shl,
    ShrS,
    ShrU,
    RotateLeft,
    MinS,
    MinU,
    MaxS,
    MaxU,
    AddSatS,
    AddSatU,
    SubSatS,
    SubSatU,
    Fadd,
    Fsub,
    Fmul,
    Fdiv,
    /// These two prefer a number to a NaN.
    Fmin,
    Fmax,
    CopySign,
}

impl BinaryOp {
    /// An integer division. Until checks are added it must stay where it is, unless its divisor is a harmless constant.
    pub fn is_division(self) -> bool {
        matches!(self, BinaryOp::DivS | BinaryOp::DivU | BinaryOp::RemS | BinaryOp::RemU)
    }
}

/// Integer comparisons also take pointers. Of the floating-point ones, `Fne` and `Unordered` hold for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CompareOp {
    Eq,
    Ne,
    LtS,
    LeS,
    LtU,
    LeU,
    Feq,
    Fne,
    Flt,
    Fle,
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CastOp {
    /// To a narrower integer, but not to `Bool`.
    Trunc,
    /// From a narrower integer or `Bool`.
    Zext,
    Sext,
    /// Conversions to floating point round to nearest even.
    FloatResize,
    SignedToFloat,
    UnsignedToFloat,
    /// Towards zero; some value if out of range.
    FloatToSigned,
    FloatToUnsigned,
    /// Between types of one width, `Ptr` and `I64` included.
    Bitcast,
}
