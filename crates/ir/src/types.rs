//! The types of values, and the address spaces of accesses.

use strum::{Display, EnumString, FromRepr};

/// Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    /// Never loaded or stored: in memory a `bool` is an `I8`.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// 64 bits in every address space. A conversion between spaces keeps the value.
    Ptr,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 | Type::Ptr => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    pub fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// The integer type of the same width.
    pub fn as_int(self) -> Type {
        match self {
            Type::F16 => Type::I16,
            Type::F32 => Type::I32,
            Type::F64 | Type::Ptr => Type::I64,
            int => int,
        }
    }

    pub fn int_with_bytes(bytes: u32) -> Option<Type> {
        [Type::I8, Type::I16, Type::I32, Type::I64].into_iter().find(|ty| ty.bytes() == bytes)
    }

    /// All of the type's bits set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The low bits of `bits`, read as a signed number of this width.
    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    Private,
    Local,
    Global,
    Constant,
    Generic,
}
