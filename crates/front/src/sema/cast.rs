//! Casts and `as_type`.

use super::Sema;
use crate::Span;
use crate::tree::{CastKind, ExprId, ExprKind, Initializer, InitializerPart};
use crate::types::{Type, TypeKind};

impl Sema<'_> {
    pub fn cast(&mut self, expr: ExprId, to: Type, span: Span) -> ExprId {
        let value = if to == Type::VOID { self.discarded(expr) } else { self.value(expr) };
        self.declare_half(to, span);
        let is_allowed = match (self.kind_of(value), self.kind(to)) {
            (TypeKind::Error, _) => return value,
            (_, TypeKind::Void) => return self.new_value(ExprKind::Cast(CastKind::ToVoid, value), to, span),
            (TypeKind::Pointer(from), TypeKind::Pointer(to)) => {
                let (from, to) = (from.quals.space, to.quals.space);
                from.contains(to) || to.contains(from) || self.is_null_constant(value)
            }
            (_, TypeKind::Record(record)) if self.tree.types.record(record).is_union && self.ty(value) != to => {
                return self.union_of(value, to, span);
            }
            _ => self.conversion(value, to).is_some(),
        };
        if !is_allowed {
            return self.reject(self.mismatch(value, to, span));
        }
        let result = self.coerce(value, to);
        self.tree.exprs[result].span = if result == expr { self.span(expr) } else { span };
        result
    }

    /// An expression evaluated only for its effects, which may be `*pointer` on a `void *`.
    pub fn discarded(&mut self, expr: ExprId) -> ExprId {
        match self.tree[expr].kind {
            ExprKind::Deref(pointer) if self.ty(expr) == Type::VOID => {
                self.cast_node(CastKind::ToVoid, pointer, Type::VOID)
            }
            _ => self.value(expr),
        }
    }

    /// GNU's cast to a union, which fills the member of the value's type.
    fn union_of(&mut self, value: ExprId, union: Type, span: Span) -> ExprId {
        if !self.fields(union).iter().any(|field| field.ty == self.ty(value)) {
            return self
                .fail(span, format!("{} has no member of type {}", self.spell(union), self.spell_type_of(value)));
        }
        let parts = Initializer::Parts([InitializerPart { offset: 0, value }].into());
        let (_, place) = self.initialized_temporary(union, parts, span);
        self.value(place)
    }

    pub fn reinterpret(&mut self, expr: ExprId, to: Type, span: Span) -> ExprId {
        let value = self.value(expr);
        let (from, types) = (self.ty(value), &self.tree.types);
        let is_plain = |ty| {
            ty != Type::BOOL
                && matches!(types.kind(ty), TypeKind::Scalar(_) | TypeKind::Vector(..) | TypeKind::Opaque(_))
        };
        match self.kind(from) {
            _ if from == Type::ERROR || to == Type::ERROR => self.poison(span),
            _ if from == to => value,
            TypeKind::Pointer(_) => {
                let address = self.coerce(value, Type::scalar(types.size_type()));
                self.reinterpret(address, to, span)
            }
            _ if !is_plain(from) || !is_plain(to) || types.size(from) != types.size(to) => {
                let message = format!("{} cannot be reinterpreted as {}", self.spell(from), self.spell(to));
                self.fail(span, message + ": that takes scalars or vectors of one size")
            }
            _ => self.new_value(ExprKind::Cast(CastKind::Reinterpret, value), to, span),
        }
    }

    /// `__builtin_convertvector`.
    pub fn convert_vector(&mut self, expr: ExprId, to: Type, span: Span) -> ExprId {
        let value = self.value(expr);
        match (self.kind_of(value), self.kind(to)) {
            (TypeKind::Error, _) | (_, TypeKind::Error) => self.poison(span),
            (TypeKind::Vector(_, from), TypeKind::Vector(_, lanes)) if from == lanes => self.numeric(value, to),
            _ => self.fail(span, "`__builtin_convertvector` takes vectors of one length"),
        }
    }
}
