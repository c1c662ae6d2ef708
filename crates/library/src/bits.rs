//! Bit fields, and dot products of 8-bit integers.

use clarify_ir::BinaryOp::{self, Add, AddSatS, AddSatU, And, Mul, Shl, ShrS, ShrU, Sub, Xor};
use clarify_ir::{Builtin, CompareOp, Type, UnaryOp, Value, Values};
use smallvec::smallvec;

use crate::Body;

pub fn define(b: &mut Body) -> Option<Values> {
    b.number(0).filter(|number| number.ty().is_int())?;
    if matches!(b.builtin(), Builtin::Dot | Builtin::DotAccSat | Builtin::PackedDot(_)) {
        return dot(b);
    }
    b.per_component(|b, operands| match (b.builtin(), operands) {
        (Builtin::BitReverse, &[x]) => Some(b.unary(UnaryOp::BitReverse, x)),
        (Builtin::BitfieldExtractSigned, &[x, offset, count]) => Some(extract(b, x, offset, count, ShrS)),
        (Builtin::BitfieldExtractUnsigned, &[x, offset, count]) => Some(extract(b, x, offset, count, ShrU)),
        (Builtin::BitfieldInsert, &[base, field, offset, count]) => Some(insert(b, base, field, offset, count)),
        _ => None,
    })
}

/// Moves the field to the top, and then down again. Shifts count modulo the width, so an empty field is a case apart.
fn extract(b: &mut Body, x: Value, offset: Value, count: Value, shift_right: BinaryOp) -> Value {
    let ty = b.function.ty(x);
    let [offset, count] = [offset, count].map(|value| b.resize(value, ty, false));
    let zero = b.constant(ty, 0);
    let others = b.binary(Sub, zero, count);
    let above = b.binary(Sub, others, offset);
    let at_top = b.binary(Shl, x, above);
    let (field, is_empty) = (b.binary(shift_right, at_top, others), b.compare_const(CompareOp::Eq, count, 0));
    b.select(is_empty, zero, field)
}

fn insert(b: &mut Body, base: Value, field: Value, offset: Value, count: Value) -> Value {
    let ty = b.function.ty(base);
    let (ones, offset) = (b.constant(ty, u64::MAX), b.resize(offset, ty, false));
    let low_bits = extract(b, ones, offset, count, ShrU);
    let [mask, field] = [low_bits, field].map(|value| b.binary(Shl, value, offset));
    let outside = b.not(mask);
    let (kept, placed) = (b.binary(And, base, outside), b.binary(And, field, mask));
    b.binary(Xor, kept, placed)
}

fn dot(b: &mut Body) -> Option<Values> {
    let (left, right) = (factors(b, 0)?, factors(b, 1)?);
    let mut sum = b.constant(Type::I32, 0);
    for (x, y) in left.into_iter().zip(right) {
        let product = b.binary(Mul, x, y);
        sum = b.binary(Add, sum, product);
    }
    let add_sat = if b.result_number()?.is_signed() { AddSatS } else { AddSatU };
    Some(smallvec![b.operand(2).first().map_or(sum, |&accumulator| b.binary(add_sat, sum, accumulator))])
}

/// The four components of a parameter, as 32-bit integers.
fn factors(b: &mut Body, index: usize) -> Option<Values> {
    let mut bytes = b.operand(index);
    let mut is_signed = b.number(index)?.is_signed();
    if let Builtin::PackedDot(signs) = b.builtin() {
        is_signed = signs[index];
        let shifted = [0, 8, 16, 24].map(|shift| b.binary_const(ShrU, bytes[0], shift));
        bytes = shifted.into_iter().map(|word| b.resize(word, Type::I8, false)).collect();
    }
    Some(bytes.into_iter().map(|byte| b.resize(byte, Type::I32, is_signed)).collect())
}
