//! Identities of integers, casts and pointers. Each gives a simpler value, or `None`.

use crate::address::Address;
use crate::bits::{low_part, possible_ones};
use crate::evaluate::evaluate;
use crate::rewrite::Rewriter;
use clarify_ir::BinaryOp::{self, *};
use clarify_ir::{CastOp, Op, Type, Value};

impl Rewriter<'_> {
    pub fn simplify_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.function().ty(a);
        if let Some(bits) = self.function().as_const(b) {
            return self.simplify_with_constant(op, a, bits).or_else(|| self.merge_constants(op, a, bits));
        }
        match op {
            And | Or | MinS | MinU | MaxS | MaxU if a == b => Some(a),
            Sub | Xor if a == b => self.regardless(ty, 0),
            Shl | ShrS | ShrU | RotateLeft if self.function().as_const(a) == Some(0) => self.regardless(ty, 0),
            Sub if self.stage.is_checked() => self.other_operand(a, Add, b),
            Or | Xor if let Some((x, count)) = self.as_rotation(a, b).or(self.as_rotation(b, a)) => {
                Some(self.binary_const(RotateLeft, x, count))
            }
            And | Or | Xor => self.simplify_bitwise(op, a, b),
            _ => None,
        }
    }

    /// `x` and `count`, if `left` is `x << count` and `right` holds the bits that it loses.
    fn as_rotation(&self, left: Value, right: Value) -> Option<(Value, u64)> {
        let (x, count) = self.with_constant(left, Shl)?;
        let rest = u64::from(self.function().ty(x).bits()) - count;
        (self.with_constant(right, ShrU)? == (x, rest)).then_some((x, count))
    }

    /// `x`, if `value` is `x op known` or `known op x`.
    pub fn other_operand(&self, value: Value, op: BinaryOp, known: Value) -> Option<Value> {
        let [a, b] = self.operands(value, Op::Binary(op))?;
        (a == known).then_some(b).or((b == known).then_some(a))
    }

    fn simplify_with_constant(&mut self, op: BinaryOp, a: Value, bits: u64) -> Option<Value> {
        let ty = self.function().ty(a);
        let width = u64::from(ty.bits());
        match (op, bits) {
            (Add | Sub | Or | Xor | Shl | ShrS | ShrU | RotateLeft | MaxU, 0) | (Mul | DivS, 1) => Some(a),
            (Mul | MulHiS | MulHiU | MinU, 0) | (RemS, 1) => self.regardless(ty, 0),
            (Sub, _) => Some(self.binary_const(Add, a, bits.wrapping_neg())),
            (Shl | ShrS | ShrU | RotateLeft, _) if bits >= width => Some(self.binary_const(op, a, bits % width)),
            (DivU, _) if bits.is_power_of_two() => Some(self.binary_const(ShrU, a, bits.ilog2().into())),
            (RemU, _) if bits.is_power_of_two() => Some(self.binary_const(And, a, bits - 1)),
            (Or, _) if bits == ty.ones() => Some(self.builder.constant(ty, bits)),
            (And, _) => match possible_ones(self.function(), a) {
                ones if ones & bits == 0 => Some(self.builder.constant(ty, 0)),
                ones => (ones & !bits == 0).then_some(a),
            },
            _ => None,
        }
    }

    fn merge_constants(&mut self, op: BinaryOp, a: Value, outer: u64) -> Option<Value> {
        let ty = self.function().ty(a);
        let (x, inner) = self.with_constant(a, op)?;
        let merged = match op {
            Add | Mul | And | Or | Xor | MinS | MinU | MaxS | MaxU => {
                evaluate(Op::Binary(op), ty, ty, &[inner, outer])?
            }
            Shl | ShrS | ShrU if inner + outer < ty.bits().into() => inner + outer,
            RotateLeft => inner + outer,
            _ => return None,
        };
        Some(self.binary_const(op, x, merged))
    }

    pub fn simplify_cast(&mut self, op: CastOp, a: Value, to: Type) -> Option<Value> {
        use CastOp::{Bitcast, Sext, Trunc, Zext};
        if self.is_undef(a) {
            return Some(self.builder.constant(to, 0));
        }
        let Some((inner, x)) = self.as_cast(a) else {
            return (op == Trunc).then(|| low_part(self.builder.function, a, to).or_else(|| self.narrow_sum(a, to)))?;
        };
        let merged = match (inner, op) {
            (Zext | Sext | Trunc, Trunc) if self.function().ty(x).bits() > to.bits() => Trunc,
            (Zext | Sext, Trunc) | (Zext, Zext | Sext) | (Sext, Sext) | (Bitcast, Bitcast) => inner,
            _ => return None,
        };
        Some(self.cast(merged, x, to))
    }

    /// Undoes the widening in `i += get_global_size(0)`, after which the counter would seem able to wrap.
    fn narrow_sum(&mut self, sum: Value, to: Type) -> Option<Value> {
        let terms: [Value; 2] = self.operands(sum, Op::Binary(BinaryOp::Add))?;
        let is_widened = |&term: &Value| self.as_cast(term).is_some_and(|(_, from)| self.function().ty(from) == to);
        let [a, b] = terms.iter().any(is_widened).then_some(terms)?.map(|term| self.cast(CastOp::Trunc, term, to));
        Some(self.binary(BinaryOp::Add, a, b))
    }

    /// A constant distance is one offset, in bytes.
    pub fn simplify_offset(&mut self, pointer: Value, index: Value, scale: u32) -> Option<Value> {
        let Address { base, offset } =
            Address::of(self.function(), pointer).moved(self.function().as_signed(index)?, scale);
        match offset {
            0 => Some(base),
            _ if base == pointer && scale == 1 => None,
            _ => Some(self.offset_bytes(base, offset)),
        }
    }
}
