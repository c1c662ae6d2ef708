//! Vector literals and components.

use clarify_report::Rule;

use super::Sema;
use crate::syntax::Name;
use crate::tree::{Expr, ExprId, ExprKind, Swizzle};
use crate::types::{Scalar, Type, TypeKind};
use crate::{Diagnostic, Need, Span, Version};

impl Sema<'_> {
    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Vector(..))
    }

    fn shape(&self, vector: Type) -> (Scalar, u8) {
        self.tree.types.components(vector).expect("the caller has a vector")
    }

    /// `(type)(parts)`, which with one part is a cast.
    pub fn vector_literal(&mut self, ty: Type, parts: Vec<ExprId>, span: Span) -> ExprId {
        match parts[..] {
            [only] => self.cast(only, ty, span),
            _ => self.vector_of(ty, parts, span),
        }
    }

    /// A vector made of exactly these scalars and vectors.
    pub(super) fn vector_of(&mut self, ty: Type, mut parts: Vec<ExprId>, span: Span) -> ExprId {
        let (component, lanes) = self.shape(ty);
        let mut count = 0;
        for part in &mut parts {
            let part_lanes = self.tree.types.components(self.ty(*part)).map_or(1, |(_, lanes)| lanes);
            let wanted = self.tree.types.with_lanes(component, part_lanes);
            *part = self.convert(*part, wanted);
            count += usize::from(part_lanes);
        }
        if parts.iter().any(|&part| self.is_poison(part)) {
            return self.poison(span);
        }
        if count != usize::from(lanes) {
            return self.fail(span, format!("{} has {lanes} components, but this gives it {count}", self.spell(ty)));
        }
        self.new_value(ExprKind::Vector(parts.into()), ty, span)
    }

    pub(super) fn swizzle(&mut self, vector: ExprId, name: Name, span: Span) -> ExprId {
        let (text, (_, lanes)) = (self.text(name.symbol), self.shape(self.ty(vector)));
        let Some(components) = named_components(text, lanes) else {
            let message = format!("`{text}` does not name components of {}", self.spell_type_of(vector));
            let letters = if lanes <= 4 { format!("`.{}`, or ", &"xyzw"[..lanes.into()]) } else { String::new() };
            let help = format!("its components are {letters}`.s0` to `.s{:x}`", lanes - 1);
            return self.reject(Diagnostic::invalid(name.span, message).with_help(help));
        };
        let names_colours = text.starts_with(['r', 'g', 'b', 'a']);
        self.needs.extend(names_colours.then_some(Need::Version(Version::V3_0)));
        if names_colours && self.language.version() < Version::V3_0 {
            let message = format!("`.{text}` needs OpenCL C 3.0 or later, though many compilers take it");
            self.report(
                Diagnostic::warning(Rule::LanguageVersion, name.span, message).with_help("use `.xyzw`").pedantic(),
            );
        }
        if components.len() == 3 && lanes != 3 {
            self.require(&[Version::V1_1.into()], &format!(".{text}"), name.span);
        }
        self.components(vector, components, span)
    }

    pub(super) fn components(&mut self, mut vector: ExprId, mut components: Swizzle, span: Span) -> ExprId {
        let ty = self.tree.types.with_lanes(self.shape(self.ty(vector)).0, components.len() as u8);
        if let ExprKind::Swizzle { vector: whole, components: outer } = self.tree[vector].kind {
            // The padding of a vector of three has no counterpart in the whole, so any component stands for it.
            components = components.iter().map(|&index| outer[usize::from(index).min(outer.len() - 1)]).collect();
            vector = whole;
        }
        let place = self.tree[vector].place;
        self.tree.exprs.push(Expr { kind: ExprKind::Swizzle { vector, components }, ty, place, span })
    }

    /// `vector[index]`.
    pub(super) fn component(&mut self, mut vector: ExprId, index: ExprId, brackets: Span, span: Span) -> ExprId {
        let (component, lanes) = self.shape(self.ty(vector));
        let warning =
            Diagnostic::warning(Rule::VectorSubscript, span, "OpenCL C has no subscripts on vectors").pedantic();
        let is_fixed = matches!(self.tree[index].kind, ExprKind::Int(_)) && !self.span(index).is_from_macro();
        if let Some((index, _)) = self.try_integer(index).filter(|&(index, _)| (0..lanes.into()).contains(&index)) {
            let warning = warning.with_help(format!("write `.s{index:x}`"));
            let is_mendable = is_fixed && !brackets.is_from_macro();
            self.report(if is_mendable { warning.with_fix(brackets, format!(".s{index:x}")) } else { warning });
            return self.components(vector, Swizzle::from_iter([index as u8]), span);
        }
        self.report(warning.with_help("store the vector in an array first"));
        let mut index = self.promoted(index);
        if let ExprKind::Swizzle { vector: whole, components } = self.tree[vector].kind {
            let numbers = components.iter().map(|&number| self.int(number.into(), Type::INT, span)).collect();
            let table_type = self.tree.types.with_lanes(Scalar::Int, lanes);
            let table = self.vector_of(table_type, numbers, span);
            (vector, index) = (whole, self.new_value(ExprKind::Component { vector: table, index }, Type::INT, span));
        }
        let place = self.tree[vector].place;
        self.tree.exprs.push(Expr {
            kind: ExprKind::Component { vector, index },
            ty: Type::scalar(component),
            place,
            span,
        })
    }
}

fn named_components(name: &str, lanes: u8) -> Option<Swizzle> {
    let half = lanes.next_power_of_two() / 2;
    let in_set =
        |letters: &str| name.chars().map(|letter| letters.find(letter).map(|at| at as u8)).collect::<Option<Vec<_>>>();
    let components = match name {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..half).map(|index| 2 * index).collect()),
        "odd" => return Some((0..half).map(|index| 2 * index + 1).collect()),
        _ if let Some(digits) = name.strip_prefix(['s', 'S']) => {
            digits.chars().map(|digit| digit.to_digit(16).map(|index| index as u8)).collect::<Option<_>>()?
        }
        _ => in_set("xyzw").or_else(|| in_set("rgba"))?,
    };
    let is_valid = matches!(components.len(), 1..=4 | 8 | 16) && components.iter().all(|&index| index < lanes);
    is_valid.then(|| components.into_iter().collect())
}
