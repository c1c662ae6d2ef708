//! Scalar operations, giving what the device would.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use super::Value;
use crate::tree::{BinaryOp, CompareOp, UnaryOp};
use crate::types::Scalar;

/// Cuts an integer to the width of a type and extends it again.
pub fn wrap(bits: u64, ty: Scalar) -> u64 {
    let spare = 64 - ty.bits();
    match ty {
        Scalar::Bool => (bits != 0).into(),
        _ if ty.is_signed() => ((bits << spare) as i64 >> spare) as u64,
        _ => bits << spare >> spare,
    }
}

/// The nearest value of a floating type.
fn round(value: f64, ty: Scalar) -> f64 {
    match ty {
        // The `half` crate's own conversion ignores the low bits, and so rounds some values the wrong way.
        Scalar::Half => {
            let nearest: Half = Double::from_bits(value.to_bits().into()).convert(&mut false).value;
            half::f16::from_bits(nearest.to_bits() as u16).to_f64()
        }
        Scalar::Float => f64::from(value as f32),
        _ => value,
    }
}

/// The number that an integer's bits stand for.
pub fn widen(bits: u64, is_signed: bool) -> i128 {
    if is_signed { (bits as i64).into() } else { bits.into() }
}

pub fn convert(value: &Value, from: Scalar, to: Scalar) -> Option<Value> {
    Some(match *value {
        Value::Int(bits) if to.is_integer() => Value::Int(wrap(bits, to)),
        // Not by way of `double`, which would round twice.
        Value::Int(bits) if to == Scalar::Float => Value::Float((widen(bits, from.is_signed()) as f32).into()),
        Value::Int(bits) => Value::Float(round(widen(bits, from.is_signed()) as f64, to)),
        Value::Float(value) if to.is_float() => Value::Float(round(value, to)),
        Value::Float(value) if to == Scalar::Bool => Value::Int((value != 0.0).into()),
        Value::Float(value) => Value::Int((value as i128).clamp(*to.range().start(), *to.range().end()) as u64),
        Value::Address(..) if to.is_integer() && to.size() == from.size() => value.clone(),
        _ => return None,
    })
}

pub fn unary(op: UnaryOp, ty: Scalar, operand: &Value) -> Option<Value> {
    Some(match (op, operand) {
        (UnaryOp::Negate, Value::Float(value)) => Value::Float(-value),
        (UnaryOp::Negate, Value::Int(bits)) => Value::Int(wrap(bits.wrapping_neg(), ty)),
        (UnaryOp::Complement, Value::Int(bits)) => Value::Int(wrap(!bits, ty)),
        _ => return None,
    })
}

pub fn binary(op: BinaryOp, ty: Scalar, lhs: &Value, rhs: &Value) -> Option<Value> {
    match (lhs, rhs) {
        (&Value::Int(lhs), &Value::Int(rhs)) => integer(op, ty, lhs, rhs).map(|bits| Value::Int(wrap(bits, ty))),
        (&Value::Float(lhs), &Value::Float(rhs)) => floating(op, lhs, rhs).map(|value| Value::Float(round(value, ty))),
        (&Value::Address(base, offset), &Value::Int(bytes)) if matches!(op, BinaryOp::Add | BinaryOp::Sub) => {
            integer(op, ty, offset as u64, bytes).map(|offset| Value::Address(base, offset as i64))
        }
        _ => None,
    }
}

fn integer(op: BinaryOp, ty: Scalar, lhs: u64, rhs: u64) -> Option<u64> {
    let (left, right) = (widen(lhs, ty.is_signed()), widen(rhs, ty.is_signed()));
    let count = rhs % u64::from(ty.bits());
    Some(match op {
        BinaryOp::Add => lhs.wrapping_add(rhs),
        BinaryOp::Sub => lhs.wrapping_sub(rhs),
        BinaryOp::Mul => lhs.wrapping_mul(rhs),
        BinaryOp::Div => left.checked_div(right)? as u64,
        BinaryOp::Rem => left.checked_rem(right)? as u64,
        BinaryOp::And => lhs & rhs,
        BinaryOp::Or => lhs | rhs,
        BinaryOp::Xor => lhs ^ rhs,
        BinaryOp::Shl => lhs << count,
        BinaryOp::Shr => (left >> count) as u64,
    })
}

/// A `double` has over twice the digits of the narrower types, so rounding its result again is exact.
fn floating(op: BinaryOp, lhs: f64, rhs: f64) -> Option<f64> {
    match op {
        BinaryOp::Add => Some(lhs + rhs),
        BinaryOp::Sub => Some(lhs - rhs),
        BinaryOp::Mul => Some(lhs * rhs),
        BinaryOp::Div => Some(lhs / rhs),
        _ => None,
    }
}

pub fn compare(op: CompareOp, is_signed: bool, lhs: &Value, rhs: &Value) -> Option<bool> {
    let order = match (lhs, rhs) {
        (&Value::Int(lhs), &Value::Int(rhs)) => Some(widen(lhs, is_signed).cmp(&widen(rhs, is_signed))),
        (Value::Float(lhs), Value::Float(rhs)) => lhs.partial_cmp(rhs),
        (Value::Address(base, lhs), Value::Address(other, rhs)) if base == other => Some(lhs.cmp(rhs)),
        (Value::Address(..), Value::Address(None, 0)) => Some(Ordering::Greater),
        _ => return None,
    };
    Some(order.map_or(op == CompareOp::Ne, |order| match op {
        CompareOp::Eq => order.is_eq(),
        CompareOp::Ne => order.is_ne(),
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
        CompareOp::Gt => order.is_gt(),
        CompareOp::Ge => order.is_ge(),
    }))
}
