//! Prefix and infix operators, and the usual arithmetic conversions.

use std::fmt::Display;

use clarify_report::Rule;

use super::Sema;
use crate::tree::{BinaryOp, CompareOp, ExprId, ExprKind, LogicalOp, UnaryOp};
use crate::types::{Opaque, Scalar, Type, TypeKind};
use crate::{Diagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Plus,
    Minus,
    Complement,
    Not,
    Deref,
    AddressOf,
    Increment,
    Decrement,
}

#[derive(Clone, Copy, Debug)]
pub enum Infix {
    Arithmetic(BinaryOp),
    Compare(CompareOp),
    Logical(LogicalOp),
}

impl Sema<'_> {
    pub fn prefix(&mut self, op: Prefix, operand: ExprId, span: Span) -> ExprId {
        let unary = match op {
            _ if self.is_poison(operand) => return self.poison(span),
            Prefix::Deref => return self.deref(operand, span),
            Prefix::AddressOf => return self.address_of(operand, span),
            Prefix::Increment => return self.step(BinaryOp::Add, operand, false, span),
            Prefix::Decrement => return self.step(BinaryOp::Sub, operand, false, span),
            Prefix::Not => return self.against_zero(CompareOp::Eq, operand, span),
            Prefix::Plus => None,
            Prefix::Minus => Some(UnaryOp::Negate),
            Prefix::Complement => Some(UnaryOp::Complement),
        };
        let value = self.promoted(operand);
        match self.tree.types.components(self.ty(value)) {
            Some((scalar, _)) if scalar.is_integer() || op != Prefix::Complement => {
                unary.map_or(value, |op| self.new_value(ExprKind::Unary(op, value), self.ty(value), span))
            }
            _ => self.bad_operand(value, span),
        }
    }

    pub(super) fn bad_operand(&mut self, operand: ExprId, span: Span) -> ExprId {
        self.fail(span, format!("this operator does not take {}", self.spell_type_of(operand)))
    }

    pub(super) fn bad_operands(&mut self, op: impl Display, lhs: Type, rhs: Type, at: Span) {
        self.invalid(at, format!("`{op}` does not take {} and {}", self.spell(lhs), self.spell(rhs)));
    }

    fn against_zero(&mut self, op: CompareOp, operand: ExprId, span: Span) -> ExprId {
        let value = self.value(operand);
        let zero = self.int(0, Type::CHAR, span);
        match self.kind_of(value) {
            TypeKind::Scalar(_) | TypeKind::Vector(..) | TypeKind::Pointer(_) => {
                self.compare(op, value, zero, span, span)
            }
            _ => self.bad_operand(value, span),
        }
    }

    /// `at` is the operator.
    pub fn infix(&mut self, op: Infix, lhs: ExprId, rhs: ExprId, at: Span) -> ExprId {
        let span = self.joint_span(lhs, rhs, at);
        let (lhs, rhs) = (self.value(lhs), self.value(rhs));
        match op {
            _ if self.is_poison(lhs) || self.is_poison(rhs) => self.poison(span),
            Infix::Arithmetic(op) => self.arithmetic(op, lhs, rhs, at, span),
            Infix::Compare(op) => self.compare(op, lhs, rhs, at, span),
            Infix::Logical(op) => self.logical(op, lhs, rhs, at, span),
        }
    }

    /// Both operands and the operator, or as much of that as is spelled in one text.
    pub(super) fn joint_span(&self, lhs: ExprId, rhs: ExprId, at: Span) -> Span {
        let (left, onwards) = (self.span(lhs), at.to(self.span(rhs)));
        Some(left.to(onwards)).filter(|&whole| whole != left).unwrap_or(onwards)
    }

    pub fn comma(&mut self, lhs: ExprId, rhs: ExprId) -> ExprId {
        let (lhs, rhs) = (self.value(lhs), self.value(rhs));
        self.new_value(ExprKind::Comma(lhs, rhs), self.ty(rhs), self.span(lhs).to(self.span(rhs)))
    }

    fn arithmetic(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId, at: Span, span: Span) -> ExprId {
        match (op, self.tree.types.pointee(self.ty(lhs)), self.tree.types.pointee(self.ty(rhs))) {
            (BinaryOp::Add | BinaryOp::Sub, Some(_), None) if self.is_integer(rhs) => {
                return self.pointer_offset(lhs, rhs, op == BinaryOp::Sub, span);
            }
            (BinaryOp::Add, None, Some(_)) if self.is_integer(lhs) => {
                return self.pointer_offset(rhs, lhs, false, span);
            }
            (BinaryOp::Sub, Some(left), Some(right)) if left.ty == right.ty => {
                return self.pointer_difference(lhs, rhs, span);
            }
            _ => {}
        }
        let Some(ty) = self.operation_type(op, lhs, rhs, at) else { return self.poison(span) };
        let (lhs, rhs) = (self.numeric(lhs, ty), self.numeric(rhs, ty));
        self.new_value(ExprKind::Binary { op, lhs, rhs, contract: self.contracts(ty) }, ty, span)
    }

    pub(super) fn contracts(&self, ty: Type) -> bool {
        self.contract && self.tree.types.components(ty).is_some_and(|(scalar, _)| scalar.is_float())
    }

    /// The type that an arithmetic operator works in. Reports operands that it does not take.
    pub(super) fn operation_type(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId, at: Span) -> Option<Type> {
        use BinaryOp::*;
        if let (Some((left, lanes)), Some((right, counts))) =
            (self.tree.types.components(self.ty(lhs)), self.tree.types.components(self.ty(rhs)))
        {
            match op {
                Add | Sub | Mul | Div => return self.common_type(op, lhs, rhs, at),
                _ if left.is_float() || right.is_float() => {}
                Rem | And | Or | Xor => return self.common_type(op, lhs, rhs, at),
                Shl | Shr if lanes == 1 && counts == 1 => return Some(Type::scalar(left.max(Scalar::Int))),
                Shl | Shr if counts == 1 || counts == lanes => return Some(self.ty(lhs)),
                Shl | Shr => {}
            }
        }
        self.bad_operands(op, self.ty(lhs), self.ty(rhs), at);
        None
    }

    /// The usual arithmetic conversions. Reports operands that have no common type.
    pub(super) fn common_type(&mut self, op: impl Display, left: ExprId, right: ExprId, at: Span) -> Option<Type> {
        let (lhs, rhs) = (self.ty(left), self.ty(right));
        let (complaint, help) = match (self.kind(lhs), self.kind(rhs)) {
            (TypeKind::Scalar(left), TypeKind::Scalar(right)) => {
                return Some(Type::scalar(left.max(right).max(Scalar::Int)));
            }
            (TypeKind::Vector(..), TypeKind::Vector(..)) if lhs == rhs => return Some(lhs),
            (TypeKind::Vector(component, _), TypeKind::Scalar(scalar)) if scalar <= component => return Some(lhs),
            (TypeKind::Scalar(scalar), TypeKind::Vector(component, _)) if scalar <= component => return Some(rhs),
            (TypeKind::Vector(..), TypeKind::Vector(..)) => {
                ("vectors do not convert by themselves", "use a `convert_` function on one of them".to_owned())
            }
            (TypeKind::Vector(component, _), TypeKind::Scalar(_))
            | (TypeKind::Scalar(_), TypeKind::Vector(component, _)) => (
                "the scalar outranks the vector's components",
                format!("make the scalar a `{component}`, by a suffix or a cast"),
            ),
            _ => {
                self.bad_operands(op, lhs, rhs, at);
                return None;
            }
        };
        let message = format!("`{op}` cannot mix {} and {}: {complaint}", self.spell(lhs), self.spell(rhs));
        let error = Diagnostic::error(Rule::VectorConversion, at, message).with_help(help);
        self.report(self.suffixing(error, [(left, rhs), (right, lhs)]));
        None
    }

    fn compare(&mut self, op: CompareOp, lhs: ExprId, rhs: ExprId, at: Span, span: Span) -> ExprId {
        let is_handle = |kind| matches!(kind, TypeKind::Opaque(Opaque::Queue | Opaque::ClkEvent | Opaque::ReserveId));
        let takes = |handle: ExprId, other| {
            is_handle(self.kind_of(handle))
                && matches!(op, CompareOp::Eq | CompareOp::Ne)
                && self.conversion(other, self.ty(handle)).is_some()
        };
        let common = match (self.kind_of(lhs), self.kind_of(rhs)) {
            (TypeKind::Pointer(_), _) | (_, TypeKind::Pointer(_)) => self.common_pointer(op, lhs, rhs, at),
            _ if takes(lhs, rhs) => Some(self.ty(lhs)),
            _ if takes(rhs, lhs) => Some(self.ty(rhs)),
            _ => self.common_type(op, lhs, rhs, at),
        };
        let Some(common) = common else { return self.poison(span) };
        let (lhs, rhs) = (self.operand(lhs, common), self.operand(rhs, common));
        let ty = match self.kind(common) {
            TypeKind::Vector(component, lanes) => self.tree.types.with_lanes(component.signed(), lanes),
            _ => Type::INT,
        };
        self.new_value(ExprKind::Compare { op, lhs, rhs }, ty, span)
    }

    /// A value as the common type of its operator.
    pub(super) fn operand(&mut self, value: ExprId, common: Type) -> ExprId {
        if self.is_vector(common) { self.numeric(value, common) } else { self.coerce(value, common) }
    }

    fn logical(&mut self, op: LogicalOp, lhs: ExprId, rhs: ExprId, at: Span, span: Span) -> ExprId {
        if !self.is_vector(self.ty(lhs)) && !self.is_vector(self.ty(rhs)) {
            let (lhs, rhs) = (self.condition(lhs), self.condition(rhs));
            let truth = self.new_value(ExprKind::Logical { op, lhs, rhs }, Type::BOOL, span);
            return self.numeric(truth, Type::INT);
        }
        let Some(common) = self.common_type(op, lhs, rhs, at) else { return self.poison(span) };
        let [lhs, rhs] = [lhs, rhs].map(|side| {
            let vector = self.numeric(side, common);
            self.against_zero(CompareOp::Ne, vector, span)
        });
        self.arithmetic(if op == LogicalOp::And { BinaryOp::And } else { BinaryOp::Or }, lhs, rhs, at, span)
    }
}
