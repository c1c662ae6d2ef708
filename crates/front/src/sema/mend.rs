//! Adds a fix to a diagnostic where there is only one thing that the author can have meant. Text in a macro's body is
//! left alone, since other uses of the macro may want it as it is.

use clarify_report::Rule;

use super::Sema;
use crate::syntax::{Declarator, Derivation, Specifiers};
use crate::tree::{ExprId, ExprKind, UnaryOp};
use crate::types::{Scalar, Type};
use crate::{Diagnostic, Span};

/// Makes `const` data at program scope `constant`.
pub fn into_constant(fault: Diagnostic, specifiers: &Specifiers, declarator: &Declarator, is_set: bool) -> Diagnostic {
    if fault.rule != Rule::ProgramScopeVariable {
        return fault;
    }
    let quals = specifiers.base.quals;
    let is_data = declarator.derivations.iter().all(|it| matches!(it, Derivation::Array(..)));
    let is_plain = is_data && is_set && quals.is_const && !quals.is_volatile && quals.space.is_none();
    match specifiers.qualifier_words[..] {
        [word] if is_plain && !word.is_from_macro() => {
            fault.with_help("write `constant` for `const`").with_fix(word, "constant")
        }
        _ => fault.with_help("make it `constant` if it never changes, or else pass a buffer to the kernel"),
    }
}

impl Sema<'_> {
    /// Puts `prefix(` and `)` around a value whose whole text is known.
    pub(super) fn wrapping(&self, fault: Diagnostic, value: ExprId, prefix: &str) -> Diagnostic {
        let is_whole = match self.tree[value].kind {
            ExprKind::Load(place) => !matches!(self.tree[place].kind, ExprKind::Temporary(_)),
            ExprKind::Float(_) | ExprKind::Int(_) | ExprKind::Call { .. } | ExprKind::BuiltinCall { .. } => true,
            _ => false,
        };
        match self.span(value) {
            span if is_whole && !span.is_from_macro() => {
                fault.with_fix(span.before(), format!("{prefix}(")).with_fix(span.after(), ")")
            }
            _ => fault,
        }
    }

    /// Casts each scalar argument that stands for a vector.
    pub(super) fn widening(&self, fault: Diagnostic, args: &[ExprId], params: &[Type]) -> Diagnostic {
        let widened = args.iter().zip(params).filter(|&(&arg, &ty)| self.is_vector(ty) && self.ty(arg) != ty);
        widened.fold(fault, |it, (&arg, &ty)| self.wrapping(it, arg, &format!("({})", self.tree.types.spell(ty))))
    }

    /// Makes a `float` of each literal that meets `float` components in the type that it is paired with.
    pub(super) fn suffixing(&self, fault: Diagnostic, pairs: impl IntoIterator<Item = (ExprId, Type)>) -> Diagnostic {
        let has_floats = |ty| matches!(self.tree.types.components(ty), Some((Scalar::Float, _)));
        let suffixes = pairs.into_iter().filter(|&(_, ty)| has_floats(ty)).filter_map(|it| self.float_suffix(it.0));
        suffixes.fold(fault, |it, (literal, suffix)| it.with_fix(literal.after(), suffix))
    }

    /// Makes the literals of a call `float` if all its other arguments are.
    pub(super) fn matching_literals(&self, fault: Diagnostic, args: &[ExprId]) -> Diagnostic {
        let mut others = args.iter().filter(|&&arg| self.float_suffix(arg).is_none()).map(|&arg| self.ty(arg));
        match others.next().filter(|&first| others.all(|ty| ty == first || ty == Type::FLOAT)) {
            Some(ty) => self.suffixing(fault, args.iter().map(|&arg| (arg, ty))),
            None => fault,
        }
    }

    fn float_suffix(&self, value: ExprId) -> Option<(Span, &'static str)> {
        match (&self.tree[value].kind, self.span(value)) {
            (&ExprKind::Unary(UnaryOp::Negate, operand), _) => self.float_suffix(operand),
            (_, span) if span.is_from_macro() => None,
            (ExprKind::Float(_), span) if self.ty(value) == Type::DOUBLE => Some((span, "f")),
            (ExprKind::Int(_), span) if self.ty(value) == Type::INT => Some((span, ".0f")),
            _ => None,
        }
    }
}
