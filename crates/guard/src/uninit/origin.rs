//! Where unwritten bits came from, as a number beside each value and as a *tag* beside each byte of memory.
//!
//! A tag is the number itself, if that fits. The tags 0 and 255 say that the bytes were never written where they lie.

use std::ops::RangeInclusive;

use clarify_ir::{BinaryOp, Builder, CompareOp, Loc, Type, UnaryOp, Value};

/// These tags mean the same in every kernel, so they are the ones that buffers hold.
pub const STORE_TAGS: RangeInclusive<u8> = 1..=127;
const FIRST_OBJECT: u32 = *STORE_TAGS.end() as u32 + 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// A store to global memory that has been reported, by its tag.
    Store(u8),
    Object(u32),
    /// A variable that lives in no memory, by the place that declares it.
    Variable(Loc),
    /// A shuffle from a work-item that is not there.
    Shuffle(Loc),
}

/// The numbers of one kernel's origins. None is 0.
#[derive(Clone, Debug, Default)]
pub struct Origins {
    objects: u32,
    /// These are numbered after the objects.
    others: Vec<Origin>,
}

impl Origins {
    pub fn new(objects: usize) -> Origins {
        Origins { objects: objects as u32, others: Vec::new() }
    }

    pub fn number(&mut self, origin: Origin) -> u32 {
        match origin {
            Origin::Store(tag) => tag.into(),
            Origin::Object(object) => FIRST_OBJECT + object,
            Origin::Variable(_) | Origin::Shuffle(_) => {
                let index = self.others.iter().rposition(|&other| other == origin).unwrap_or_else(|| {
                    self.others.push(origin);
                    self.others.len() - 1
                });
                FIRST_OBJECT + self.objects + index as u32
            }
        }
    }

    /// From the detail of a failed check.
    pub fn get(&self, number: u32) -> Origin {
        match number.checked_sub(FIRST_OBJECT) {
            None => Origin::Store(number as u8),
            Some(object) if object < self.objects => Origin::Object(object),
            Some(other) => self.others[(other - self.objects) as usize],
        }
    }
}

pub fn of_object(builder: &mut Builder, object: Value) -> Value {
    builder.binary_const(BinaryOp::Add, object, FIRST_OBJECT.into())
}

/// An integer with the origin's tag in each byte.
pub fn to_tags(builder: &mut Builder, origin: Value, ty: Type) -> Value {
    let tag = builder.binary_const(BinaryOp::MinU, origin, u8::MAX.into());
    let tag = builder.resize(tag, ty, false);
    builder.binary_const(BinaryOp::Mul, tag, u64::MAX / u64::from(u8::MAX))
}

/// The origin that is tagged on the first byte with an unwritten bit, or else `own`.
pub fn from_tags(builder: &mut Builder, tags: Value, bits: Value, own: Value) -> Value {
    let written_bits = builder.unary(UnaryOp::Ctz, bits);
    let written_bytes = builder.binary_const(BinaryOp::And, written_bits, !7);
    let first = builder.binary(BinaryOp::ShrU, tags, written_bytes);
    let first = builder.resize(first, Type::I32, false);
    let tag = builder.binary_const(BinaryOp::And, first, u8::MAX.into());
    let below = builder.binary_const(BinaryOp::Sub, tag, 1);
    let is_tagged = builder.compare_const(CompareOp::LtU, below, u64::from(u8::MAX) - 1);
    builder.select(is_tagged, tag, own)
}
