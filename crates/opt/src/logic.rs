//! Identities of comparisons, selections and masks. Each gives a simpler value, or `None`.

use crate::address::Address;
use crate::bits::possible_ones;
use crate::evaluate::compare;
use crate::rewrite::Rewriter;
use clarify_ir::BinaryOp::{self, And, Or, Xor};
use clarify_ir::{CastOp, CompareOp, Op, Type, Value};

impl Rewriter<'_> {
    /// `x`, if `value` is `!x`.
    pub fn negated(&self, value: Value) -> Option<Value> {
        self.with_constant(value, Xor).filter(|&(_, bits)| bits == self.function().ty(value).ones()).map(|(x, _)| x)
    }

    fn are_opposite(&self, a: Value, b: Value) -> bool {
        self.negated(a) == Some(b) || self.negated(b) == Some(a)
    }

    pub fn simplify_bitwise(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.function().ty(a);
        if let (Some((extend @ (CastOp::Zext | CastOp::Sext), x)), Some((other, y))) =
            (self.as_cast(a), self.as_cast(b))
            && extend == other
            && self.function().types(&[x, y])[..] == [Type::Bool; 2]
        {
            let narrow = self.binary(op, x, y);
            return Some(self.cast(extend, narrow, ty));
        }
        // Two unwritten values may look like one, so that these would drop a use.
        if !self.stage.is_checked() {
            return None;
        }
        if self.are_opposite(a, b) {
            return self.regardless(ty, if op == And { 0 } else { u64::MAX });
        }
        self.absorb(op, a, b).or_else(|| self.absorb(op, b, a)).or_else(|| self.rejoin(op, a, b))
    }

    /// Simplifies `a op b` where `b` is made from `a`.
    fn absorb(&self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let dual = match op {
            And => Or,
            Or => And,
            _ => return self.other_operand(b, Xor, a),
        };
        self.other_operand(b, op, a).map(|_| b).or(self.other_operand(b, dual, a).map(|_| a))
    }

    /// `(m & c) | (m & !c)` is `m`: the two sides of a branch meet again.
    fn rejoin(&self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let [x, y] = self.operands(a, Op::Binary(And)).filter(|_| op != And)?;
        let splits = |&(mask, side): &(Value, Value)| {
            self.other_operand(b, And, mask).is_some_and(|other_side| self.are_opposite(side, other_side))
        };
        [(x, y), (y, x)].into_iter().find(splits).map(|(mask, _)| mask)
    }

    pub fn simplify_compare(&mut self, op: CompareOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.function().ty(a);
        if ty.is_float() {
            return None;
        } else if let Some(holds) = self.compare_pointers(op, a, b) {
            return Some(self.builder.constant(Type::Bool, holds.into()));
        }
        match (self.function().as_const(a), self.function().as_const(b)) {
            (_, Some(bits)) => self.compare_with_constant(op, a, bits, |x| compare(op, ty, x, bits)),
            (Some(bits), _) => self.compare_with_constant(op, b, bits, |x| compare(op, ty, bits, x)),
            _ if a == b => self.regardless(Type::Bool, compare(op, ty, 0, 0).into()),
            _ => None,
        }
    }

    fn compare_pointers(&self, op: CompareOp, a: Value, b: Value) -> Option<bool> {
        let function = self.function();
        let address = Some(Address::of(function, a)).filter(|address| address.is_in_object(function))?;
        match (op, function.as_const(b)) {
            (CompareOp::Eq | CompareOp::Ne, Some(0)) => Some(op == CompareOp::Ne),
            _ => address.compare(op, Address::of(function, b)),
        }
    }

    fn compare_with_constant(
        &mut self,
        op: CompareOp,
        a: Value,
        bits: u64,
        holds: impl Fn(u64) -> bool,
    ) -> Option<Value> {
        if let Some((condition, if_true, if_false)) = self.as_choice(a) {
            return match (holds(if_true), holds(if_false)) {
                (true, false) => Some(condition),
                (false, true) => Some(self.not(condition)),
                (always, _) => self.regardless(Type::Bool, always.into()),
            };
        }
        let greatest = possible_ones(self.function(), a);
        let is_decided = match op {
            CompareOp::Eq | CompareOp::Ne => bits & !greatest != 0,
            CompareOp::LtU | CompareOp::LeU => holds(0) == holds(greatest),
            _ => self.function().ty(a).signed(greatest) >= 0 && holds(0) == holds(greatest),
        };
        if is_decided { self.regardless(Type::Bool, holds(0).into()) } else { None }
    }

    /// A value that is one of two constants: the condition, the one if it holds, and the other.
    fn as_choice(&self, value: Value) -> Option<(Value, u64, u64)> {
        let function = self.function();
        match self.as_cast(value).filter(|&(_, x)| function.ty(x) == Type::Bool) {
            _ if function.ty(value) == Type::Bool => Some((value, 1, 0)),
            Some((CastOp::Zext, x)) => Some((x, 1, 0)),
            Some((CastOp::Sext, x)) => Some((x, function.ty(value).ones(), 0)),
            _ => {
                let [condition, a, b] = self.operands(value, Op::Select)?;
                Some((condition, function.as_const(a)?, function.as_const(b)?))
            }
        }
    }

    pub fn simplify_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.function().ty(a);
        if let Some(bits) = self.function().as_const(condition) {
            return Some(if bits == 0 { b } else { a });
        } else if let Some(opposite) = self.negated(condition) {
            return Some(self.emit(Op::Select, [opposite, b, a], ty));
        } else if self.is_undef(a) {
            return Some(b);
        } else if self.is_undef(b) || a == b && self.stage.is_checked() {
            return Some(a);
        }
        let arm = |value: Value, index: usize| {
            self.operands::<3>(value, Op::Select)
                .filter(|inner| inner[0] == condition)
                .map_or(value, |inner| inner[index])
        };
        let (inner_a, inner_b) = (arm(a, 1), arm(b, 2));
        if (inner_a, inner_b) != (a, b) {
            return Some(self.emit(Op::Select, [condition, inner_a, inner_b], ty));
        }
        match (self.function().as_const(a), self.function().as_const(b)) {
            (Some(1), Some(0)) if ty.is_int() => Some(self.cast(CastOp::Zext, condition, ty)),
            (Some(bits), Some(0)) if ty.is_int() && bits == ty.ones() => Some(self.cast(CastOp::Sext, condition, ty)),
            _ if ty != Type::Bool || !self.stage.is_checked() => None,
            (_, Some(bits)) => Some(self.select_as_logic(condition, a, bits)),
            (Some(bits), _) => {
                let opposite = self.not(condition);
                Some(self.select_as_logic(opposite, b, bits))
            }
            _ => None,
        }
    }

    /// `condition ? a : otherwise`, all of type `Bool`.
    fn select_as_logic(&mut self, condition: Value, a: Value, otherwise: u64) -> Value {
        if otherwise == 0 {
            return self.binary(And, condition, a);
        }
        let opposite = self.not(condition);
        self.binary(Or, opposite, a)
    }
}
