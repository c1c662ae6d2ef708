//! Getting at objects: pointers, subscripts and members.

use std::fmt::Display;

use clarify_report::Rule;

use super::Sema;
use crate::Span;
use crate::syntax::Name;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Qualifiers, Type, TypeKind};

impl Sema<'_> {
    pub(super) fn deref(&mut self, pointer: ExprId, span: Span) -> ExprId {
        let pointer = self.value(pointer);
        match self.kind_of(pointer) {
            TypeKind::Pointer(pointee) => self.new_place(ExprKind::Deref(pointer), pointee.ty, pointee.quals, span),
            TypeKind::Error => pointer,
            _ => self.fail(span, format!("{} is not a pointer", self.spell_type_of(pointer))),
        }
    }

    pub(super) fn address_of(&mut self, place: ExprId, span: Span) -> ExprId {
        let ty = self.ty(place);
        match (&self.tree[place].kind, self.tree[place].place) {
            (ExprKind::Swizzle { .. } | ExprKind::Component { .. }, _) => {
                self.fail(span, "a vector's component has no address")
            }
            (_, None) => self.fail(span, "this is a value, so it has no address"),
            (_, Some(quals)) => {
                if self.misuses_opaque(ty, "pointed at", span) {
                    return self.poison(span);
                }
                let pointer = self.tree.types.pointer_to(ty.qualified(quals));
                self.new_value(ExprKind::AddressOf(place), pointer, span)
            }
        }
    }

    /// Reports a pointer to something of unknown size. A `void *` steps by bytes, as in GNU C.
    pub(super) fn can_step(&mut self, pointer: Type, span: Span) -> bool {
        let pointee = self.tree.types.pointee(pointer).map_or(Type::VOID, |pointee| pointee.ty);
        let can_step = pointee == Type::VOID || self.tree.types.layout(pointee).is_some();
        if !can_step {
            self.invalid(span, format!("{} has no size, so a pointer cannot step over it", self.spell(pointee)));
        }
        can_step
    }

    pub(super) fn pointer_offset(&mut self, pointer: ExprId, index: ExprId, subtract: bool, span: Span) -> ExprId {
        if !self.can_step(self.ty(pointer), span) {
            return self.poison(span);
        }
        let index = self.promoted(index);
        self.new_value(ExprKind::PointerOffset { pointer, index, subtract }, self.ty(pointer), span)
    }

    pub(super) fn pointer_difference(&mut self, lhs: ExprId, rhs: ExprId, span: Span) -> ExprId {
        let common = self.common_pointer("-", lhs, rhs, span).filter(|&common| self.can_step(common, span));
        let Some(common) = common else { return self.poison(span) };
        let (lhs, rhs) = (self.coerce(lhs, common), self.coerce(rhs, common));
        self.new_value(ExprKind::PointerDifference { lhs, rhs }, Type::scalar(self.tree.types.difference_type()), span)
    }

    /// The type in which two operands meet when at least one is a pointer. Reports it if there is none.
    pub(super) fn common_pointer(&mut self, op: impl Display, lhs: ExprId, rhs: ExprId, at: Span) -> Option<Type> {
        let (left, right) = (self.ty(lhs), self.ty(rhs));
        match (self.tree.types.pointee(left), self.tree.types.pointee(right)) {
            (Some(_), _) if self.is_integer(rhs) || self.is_null_constant(rhs) => Some(left),
            (_, Some(_)) if self.is_integer(lhs) || self.is_null_constant(lhs) => Some(right),
            (Some(a), Some(b)) => {
                let (wide, narrow) = if a.quals.space.contains(b.quals.space) { (a, b) } else { (b, a) };
                if !wide.quals.space.contains(narrow.quals.space) {
                    let (left, right) = (self.spell_with_spaces(left), self.spell_with_spaces(right));
                    let message =
                        format!("`{op}` cannot mix {left} and {right}: they point into different address spaces");
                    self.error(Rule::AddressSpaceMismatch, at, message);
                    return None;
                }
                let pointee = if a.ty == b.ty { a.ty } else { Type::VOID };
                Some(self.tree.types.pointer_to(pointee.qualified(wide.quals.union(narrow.quals))))
            }
            _ => {
                self.bad_operands(op, left, right, at);
                None
            }
        }
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, brackets: Span, span: Span) -> ExprId {
        let index = self.value(index);
        if self.is_vector(self.ty(base)) && self.is_integer(index) {
            return self.component(base, index, brackets, span);
        }
        let base = self.value(base);
        let pointer = match (self.kind_of(base), self.kind_of(index)) {
            (TypeKind::Error, _) | (_, TypeKind::Error) => self.poison(span),
            (TypeKind::Pointer(_), _) if self.is_integer(index) => self.pointer_offset(base, index, false, span),
            (_, TypeKind::Pointer(_)) if self.is_integer(base) => self.pointer_offset(index, base, false, span),
            (TypeKind::Pointer(_) | TypeKind::Vector(..), _) => {
                self.fail(self.span(index), format!("an index must be an integer, not {}", self.spell_type_of(index)))
            }
            _ => self.fail(span, format!("{} is not an array or a pointer", self.spell_type_of(base))),
        };
        self.deref(pointer, span)
    }

    /// `base.name` or `base->name`.
    pub fn select(&mut self, base: ExprId, through_pointer: bool, name: Name, span: Span) -> ExprId {
        let mut place = if through_pointer { self.deref(base, span) } else { base };
        if self.is_vector(self.ty(place)) {
            return self.swizzle(place, name, span);
        }
        let Some(path) = self.field_path(self.ty(place), name) else { return self.poison(span) };
        if self.tree[place].place.is_none() {
            place = self.temporary(place).1;
        }
        path.into_iter().fold(place, |place, index| {
            let field = &self.fields(self.ty(place))[index as usize];
            let quals = self.tree[place].place.unwrap_or_default().union(field.quals);
            let quals = Qualifiers { is_restrict: field.quals.is_restrict, ..quals };
            self.new_place(ExprKind::Member { place, field: index, offset: field.offset }, field.ty, quals, span)
        })
    }
}
