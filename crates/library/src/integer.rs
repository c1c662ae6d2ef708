//! The integer functions.

use clarify_ir::BinaryOp::{self, Add, And, Mul, Or, Shl, ShrS, Sub, Xor};
use clarify_ir::{Builtin, CastOp, CompareOp, UnaryOp, Value, Values};

use crate::Body;

/// The operations that depend on the sign of the type.
struct Operations {
    min: BinaryOp,
    max: BinaryOp,
    shift_right: BinaryOp,
    mul_hi: BinaryOp,
    add_sat: BinaryOp,
    sub_sat: BinaryOp,
}

const SIGNED: Operations = Operations {
    min: BinaryOp::MinS,
    max: BinaryOp::MaxS,
    shift_right: BinaryOp::ShrS,
    mul_hi: BinaryOp::MulHiS,
    add_sat: BinaryOp::AddSatS,
    sub_sat: BinaryOp::SubSatS,
};

const UNSIGNED: Operations = Operations {
    min: BinaryOp::MinU,
    max: BinaryOp::MaxU,
    shift_right: BinaryOp::ShrU,
    mul_hi: BinaryOp::MulHiU,
    add_sat: BinaryOp::AddSatU,
    sub_sat: BinaryOp::SubSatU,
};

pub fn define(b: &mut Body) -> Option<Values> {
    let is_signed = b.number(0).filter(|number| number.ty().is_int())?.is_signed();
    b.per_component(|b, operands| scalar(b, operands, is_signed))
}

fn scalar(b: &mut Body, operands: &[Value], is_signed: bool) -> Option<Value> {
    let op = if is_signed { SIGNED } else { UNSIGNED };
    Some(match (b.builtin(), operands) {
        (Builtin::Abs, &[x]) if is_signed => magnitude(b, x),
        (Builtin::Abs, &[x]) => x,
        (Builtin::Clz, &[x]) => b.unary(UnaryOp::Clz, x),
        (Builtin::Ctz, &[x]) => b.unary(UnaryOp::Ctz, x),
        (Builtin::Popcount, &[x]) => b.unary(UnaryOp::Popcount, x),
        (Builtin::Min, &[x, y]) => b.binary(op.min, x, y),
        (Builtin::Max, &[x, y]) => b.binary(op.max, x, y),
        (Builtin::AddSat, &[x, y]) => b.binary(op.add_sat, x, y),
        (Builtin::SubSat, &[x, y]) => b.binary(op.sub_sat, x, y),
        (Builtin::MulHi, &[x, y]) => b.binary(op.mul_hi, x, y),
        (Builtin::Mul24, &[x, y]) => b.binary(Mul, x, y),
        (Builtin::Rotate, &[x, y]) => b.binary(BinaryOp::RotateLeft, x, y),
        (Builtin::AbsDiff, &[x, y]) => {
            let (greater, lesser) = (b.binary(op.max, x, y), b.binary(op.min, x, y));
            b.binary(Sub, greater, lesser)
        }
        (Builtin::Hadd, &[x, y]) => mean(b, [x, y], And, Add, op.shift_right),
        (Builtin::Rhadd, &[x, y]) => mean(b, [x, y], Or, Sub, op.shift_right),
        (Builtin::Upsample, &[high, low]) => upsample(b, high, low)?,
        (Builtin::Clamp, &[x, y, z]) => chain(b, x, (op.max, y), (op.min, z)),
        (Builtin::Mad24, &[x, y, z]) => chain(b, x, (Mul, y), (Add, z)),
        (Builtin::MadHi, &[x, y, z]) => chain(b, x, (op.mul_hi, y), (Add, z)),
        (Builtin::MadSat, &[x, y, z]) if is_signed => signed_mad_sat(b, x, y, z),
        (Builtin::MadSat, &[x, y, z]) => unsigned_mad_sat(b, x, y, z),
        _ => return None,
    })
}

fn chain(b: &mut Body, x: Value, first: (BinaryOp, Value), second: (BinaryOp, Value)) -> Value {
    let between = b.binary(first.0, x, first.1);
    b.binary(second.0, between, second.1)
}

fn magnitude(b: &mut Body, x: Value) -> Value {
    let ty = b.function.ty(x);
    let zero = b.constant(ty, 0);
    chain(b, zero, (Sub, x), (BinaryOp::MaxS, x))
}

/// `x + y` is `2 (x & y) + (x ^ y)`, and also `2 (x | y) - (x ^ y)`: halving those cannot overflow.
fn mean(b: &mut Body, [x, y]: [Value; 2], shared: BinaryOp, join: BinaryOp, shift_right: BinaryOp) -> Value {
    let differing = b.binary(Xor, x, y);
    let half = b.binary_const(shift_right, differing, 1);
    chain(b, x, (shared, y), (join, half))
}

fn upsample(b: &mut Body, high: Value, low: Value) -> Option<Value> {
    let ty = b.result_number()?.ty();
    let (high, low) = (b.cast(CastOp::Zext, high, ty), b.cast(CastOp::Zext, low, ty));
    let shifted = b.binary_const(Shl, high, (ty.bits() / 2).into());
    Some(b.binary(Or, shifted, low))
}

fn unsigned_mad_sat(b: &mut Body, x: Value, y: Value, z: Value) -> Value {
    let (ty, high) = (b.function.ty(x), b.binary(BinaryOp::MulHiU, x, y));
    let fits = b.compare_const(CompareOp::Eq, high, 0);
    let (sum, greatest) = (chain(b, x, (Mul, y), (BinaryOp::AddSatU, z)), b.constant(ty, u64::MAX));
    b.select(fits, sum, greatest)
}

/// Adds in two words, and the sum fits if the high one only extends the low one's sign.
fn signed_mad_sat(b: &mut Body, x: Value, y: Value, z: Value) -> Value {
    let ty = b.function.ty(x);
    let sign = |b: &mut Body, value| b.binary_const(ShrS, value, (ty.bits() - 1).into());
    let low = chain(b, x, (Mul, y), (Add, z));
    let carries = b.compare(CompareOp::LtU, low, z);
    let (carry, z_high) = (b.cast(CastOp::Zext, carries, ty), sign(b, z));
    let high = chain(b, x, (BinaryOp::MulHiS, y), (Add, z_high));
    let high = b.binary(Add, high, carry);
    let (low_sign, high_sign) = (sign(b, low), sign(b, high));
    let fits = b.compare(CompareOp::Eq, high, low_sign);
    let limit = b.binary_const(Xor, high_sign, ty.ones() >> 1);
    b.select(fits, low, limit)
}
