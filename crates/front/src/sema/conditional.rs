//! Expressions that choose: `?:` and `_Generic`.

use super::Sema;
use crate::syntax::WrittenType;
use crate::tree::{CastKind, ExprId, ExprKind};
use crate::types::{Scalar, Type, TypeKind};
use crate::{Diagnostic, Span};

impl Sema<'_> {
    /// Without `then`, GNU's `condition ?: otherwise`. `at` is the question mark.
    pub fn conditional(&mut self, condition: ExprId, then: Option<ExprId>, otherwise: ExprId, at: Span) -> ExprId {
        let span = self.joint_span(condition, otherwise, at);
        let condition = self.value(condition);
        let (condition, then) = then.map_or_else(|| self.used_twice(condition), |then| (condition, then));
        let [condition, then, otherwise] = [condition, then, otherwise].map(|operand| self.value(operand));
        if [condition, then, otherwise].iter().any(|&operand| self.is_poison(operand)) {
            return self.poison(span);
        }
        if let TypeKind::Vector(component, lanes) = self.kind_of(condition) {
            let Some(ty) = self.selected_type(component, lanes, then, otherwise, at) else { return self.poison(span) };
            let (then, otherwise) = (self.numeric(then, ty), self.numeric(otherwise, ty));
            return self.new_value(ExprKind::Select { condition, then, otherwise }, ty, span);
        }
        if self.scalar_of(condition).is_some_and(Scalar::is_float) {
            let error = Diagnostic::invalid(at, "the condition of `?:` cannot be a floating-point number");
            self.report(error.with_help("compare it with zero").tolerated());
        }
        let condition = self.condition(condition);
        let ty = match (self.kind_of(then), self.kind_of(otherwise)) {
            (TypeKind::Block(_), _) => return self.fail(at, "`?:` cannot choose between blocks"),
            (TypeKind::Void, _) | (_, TypeKind::Void) => Some(Type::VOID),
            (TypeKind::Pointer(_), _) | (_, TypeKind::Pointer(_)) => self.common_pointer("?:", then, otherwise, at),
            (left, right) if left == right && self.scalar_of(then).is_none() => Some(self.ty(then)),
            _ => self.common_type("?:", then, otherwise, at),
        };
        let Some(ty) = ty else { return self.poison(span) };
        let [then, otherwise] = [then, otherwise].map(|arm| match ty {
            Type::VOID if self.ty(arm) != ty => self.cast_node(CastKind::ToVoid, arm, ty),
            _ => self.operand(arm, ty),
        });
        self.new_value(ExprKind::Conditional { condition, then, otherwise }, ty, span)
    }

    /// An expression that evaluates a value, and one that gives it again.
    fn used_twice(&mut self, value: ExprId) -> (ExprId, ExprId) {
        if self.evaluator().value(value).is_ok() {
            return (value, value);
        }
        let (variable, first) = self.temporary(value);
        (first, self.variable(variable, self.span(value)))
    }

    /// The type of `?:` on a vector condition, whose scalar arms are not promoted.
    fn selected_type(
        &mut self,
        condition: Scalar,
        lanes: u8,
        then: ExprId,
        otherwise: ExprId,
        at: Span,
    ) -> Option<Type> {
        let ty = match (self.scalar_of(then), self.scalar_of(otherwise)) {
            (Some(left), Some(right)) => self.tree.types.with_lanes(left.max(right).max(Scalar::Char), lanes),
            _ => self.common_type("?:", then, otherwise, at)?,
        };
        let (component, result_lanes) = self.tree.types.components(ty)?;
        if condition.is_float() || (component.size(), result_lanes) != (condition.size(), lanes) {
            let wanted = self.tree.types.with_lanes(component.signed(), result_lanes);
            self.invalid(at, format!("choosing a {} takes a condition like {}", self.spell(ty), self.spell(wanted)));
            return None;
        }
        Some(ty)
    }

    /// The choice without a type is the default.
    pub fn generic_selection(
        &mut self,
        control: ExprId,
        choices: &[(Option<WrittenType>, ExprId)],
        span: Span,
    ) -> ExprId {
        let control = self.value(control);
        let choice_for = |ty| choices.iter().find(|(written, _)| written.map(|written| written.ty) == ty);
        match choice_for(Some(self.ty(control))).or_else(|| choice_for(None)) {
            _ if self.is_poison(control) => control,
            Some(&(_, chosen)) => chosen,
            None => self.fail(span, format!("this `_Generic` has no choice for {}", self.spell_type_of(control))),
        }
    }
}
