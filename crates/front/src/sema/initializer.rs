//! Flattening initialisers (C99 6.7.8).
//!
//! A stack of [`Level`]s names the subobject that the next item fills. Designators rebuild the stack, an item that is
//! too simple for its subobject deepens it, and a finished aggregate is popped.

use clarify_report::Rule;

use super::Sema;
use crate::syntax::{Designator, Init, InitItem};
use crate::tree::{ExprId, ExprKind, Initializer, InitializerPart, Storage};
use crate::types::{Opaque, Scalar, Type, TypeKind};
use crate::{Diagnostic, Span, limits, with_stack};

/// An aggregate at `offset`, and which of its elements or fields is next.
#[derive(Clone, Copy)]
struct Level {
    ty: Type,
    offset: u64,
    index: u64,
}

#[derive(Default)]
struct Parts {
    list: Vec<InitializerPart>,
    /// The greatest offset in the list.
    reach: u64,
    /// How often ranges have repeated an item.
    repeats: u64,
}

impl Sema<'_> {
    /// Also gives the type, with the length filled in if it is an array without one.
    pub(super) fn initializer(&mut self, ty: Type, init: &Init) -> (Initializer, Type) {
        let mut parts = Parts::default();
        let length = self.fill(&mut parts, ty, 0, init);
        match (self.kind(ty), &parts.list[..]) {
            (TypeKind::Array(element, None), _) => {
                (Initializer::Parts(parts.list.into()), self.tree.types.intern(TypeKind::Array(element, Some(length))))
            }
            (_, [only]) if self.ty(only.value) == ty => (Initializer::Value(only.value), ty),
            _ => (Initializer::Parts(parts.list.into()), ty),
        }
    }

    /// Initialises one whole subobject, and gives how many of its elements that reached.
    fn fill(&mut self, parts: &mut Parts, ty: Type, offset: u64, init: &Init) -> u64 {
        let (items, span) = match init {
            Init::Expr(expr) => return self.fill_from_expr(parts, ty, offset, *expr),
            Init::List(items, span) => (&items[..], *span),
        };
        if offset <= parts.reach {
            let end = offset + self.tree.types.size(ty);
            parts.list.retain(|part| !(offset..end).contains(&part.offset));
        }
        let plain = |item: &InitItem| match item.init {
            Init::Expr(expr) if item.designators.is_empty() => Some(expr),
            _ => None,
        };
        match (self.kind(ty), items) {
            (TypeKind::Error, _) => 0,
            (TypeKind::Array(..), [only]) if let Some(expr) = plain(only).filter(|&it| self.fills_whole(ty, it)) => {
                self.fill_from_expr(parts, ty, offset, expr)
            }
            (TypeKind::Array(..) | TypeKind::Record(_), _) => {
                with_stack(|| self.fill_aggregate(parts, Level { ty, offset, index: 0 }, items))
            }
            (_, []) => {
                let zero = self.int(0, Type::INT, span);
                self.fill_from_expr(parts, ty, offset, zero)
            }
            (TypeKind::Vector(..), _) if let Some(components) = items.iter().map(plain).collect() => {
                let vector = self.vector_of(ty, components, span);
                self.fill_from_expr(parts, ty, offset, vector)
            }
            (_, [first, excess @ ..]) if first.designators.is_empty() => {
                excess.first().inspect(|item| self.excess(&item.init));
                with_stack(|| self.fill(parts, ty, offset, &first.init))
            }
            _ => {
                self.invalid(span, format!("{} has no parts to designate", self.spell(ty)));
                0
            }
        }
    }

    fn fill_from_expr(&mut self, parts: &mut Parts, ty: Type, offset: u64, expr: ExprId) -> u64 {
        let stored = match self.kind(ty) {
            TypeKind::Array(element, length) if self.fills_whole(ty, expr) => {
                return self.fill_from_string(parts, element, length, offset, expr);
            }
            TypeKind::Array(..) => {
                self.invalid(self.span(expr), "an array is initialised by a list in braces");
                return 0;
            }
            TypeKind::Atomic(scalar) => Type::scalar(scalar),
            TypeKind::Opaque(Opaque::AtomicFlag) => Type::INT,
            _ => ty,
        };
        let value = self.convert(expr, stored);
        parts.push(offset, value);
        0
    }

    /// The characters of a string literal, without the null at its end.
    fn string_bytes(&self, expr: ExprId) -> Option<&[u8]> {
        let ExprKind::Variable(id) = self.tree[expr].kind else { return None };
        match (&self.tree[id].storage, self.kind_of(expr)) {
            (Storage::Static { data: Some(data), .. }, TypeKind::Array(Type::CHAR, _))
                if self.tree[id].name.is_empty() =>
            {
                Some(data.bytes.strip_suffix(&[0]).unwrap_or(&data.bytes))
            }
            _ => None,
        }
    }

    fn fill_from_string(
        &mut self,
        parts: &mut Parts,
        element: Type,
        length: Option<u64>,
        offset: u64,
        string: ExprId,
    ) -> u64 {
        let (bytes, span) = (self.string_bytes(string).unwrap_or_default().to_vec(), self.span(string));
        let count = bytes.len() as u64;
        if length.is_some_and(|length| count > length) {
            self.excess(&Init::Expr(string));
        }
        for (index, byte) in (0..length.unwrap_or(count)).zip(bytes) {
            let character =
                self.int(if element == Type::CHAR { byte as i8 as u64 } else { byte.into() }, element, span);
            parts.push(offset + index, character);
        }
        count + 1
    }

    /// Whether an expression stands for all of a subobject rather than for its first part.
    fn fills_whole(&self, ty: Type, expr: ExprId) -> bool {
        match self.kind(ty) {
            _ if self.is_poison(expr) => true,
            TypeKind::Array(element, _) => {
                matches!(self.tree.types.as_scalar(element), Some(Scalar::Char | Scalar::UChar))
                    && self.string_bytes(expr).is_some()
            }
            TypeKind::Record(_) => self.ty(expr) == ty,
            _ => true,
        }
    }

    fn fill_aggregate(&mut self, parts: &mut Parts, root: Level, items: &[InitItem]) -> u64 {
        let (mut levels, mut reached) = (vec![root], 0);
        for item in items {
            if !item.designators.is_empty() {
                levels = vec![root];
            }
            if self.fill_item(parts, &mut levels, &item.designators, &item.init).is_none() {
                break;
            }
            reached = reached.max(levels[0].index + u64::from(levels.len() > 1));
        }
        reached
    }

    /// Follows the designators from the last level and fills what they name. `None` ends the list.
    fn fill_item(
        &mut self,
        parts: &mut Parts,
        levels: &mut Vec<Level>,
        designators: &[Designator],
        init: &Init,
    ) -> Option<()> {
        let Some((&designator, rest)) = designators.split_first() else { return self.fill_next(parts, levels, init) };
        let (first, last) = self.designate(levels, designator)?;
        parts.repeats += last - first;
        if parts.repeats > limits::RANGE_ELEMENTS {
            let message = format!("these ranges fill more than {} elements, the limit", limits::RANGE_ELEMENTS);
            self.invalid(self.init_span(init), message);
            return None;
        }
        let outer = levels.clone();
        for index in first..=last {
            levels.clone_from(&outer);
            levels.last_mut()?.index = index;
            if !rest.is_empty() {
                levels.push(self.subobject(*levels.last()?)?);
            }
            with_stack(|| self.fill_item(parts, levels, rest, init))?;
        }
        Some(())
    }

    /// The indices that a designator names in the last level, after stepping into any anonymous members.
    fn designate(&mut self, levels: &mut Vec<Level>, designator: Designator) -> Option<(u64, u64)> {
        let ty = levels.last()?.ty;
        match (designator, self.kind(ty)) {
            (_, TypeKind::Error) => {}
            (Designator::Field(name), _) => {
                let path = self.field_path(ty, name)?;
                let (&named, anonymous) = path.split_last()?;
                for &index in anonymous {
                    levels.last_mut()?.index = index.into();
                    levels.push(self.subobject(*levels.last()?)?);
                }
                return Some((named.into(), named.into()));
            }
            (Designator::Elements { first, last, span }, TypeKind::Array(element, length)) => {
                let length = length.unwrap_or(limits::TYPE_BYTES / self.tree.types.size(element).max(1));
                if first <= last && last < length {
                    return Some((first, last));
                }
                self.invalid(span, format!("this designator is outside {}", self.spell(ty)));
            }
            (Designator::Elements { span, .. }, _) => self.invalid(span, format!("{} is not an array", self.spell(ty))),
        }
        None
    }

    fn fill_next(&mut self, parts: &mut Parts, levels: &mut Vec<Level>, init: &Init) -> Option<()> {
        loop {
            match (self.subobject(*levels.last()?), init) {
                (None, _) if levels.len() == 1 => {
                    self.excess(init);
                    return Some(());
                }
                (None, _) => {
                    let finished = levels.pop()?;
                    self.advance(levels.last_mut()?);
                    // An aggregate without parts would never use up the item.
                    if finished.index == 0 {
                        self.excess(init);
                        return Some(());
                    }
                }
                (Some(inner), &Init::Expr(expr)) if !self.fills_whole(inner.ty, expr) => levels.push(inner),
                (Some(inner), _) => {
                    self.fill(parts, inner.ty, inner.offset, init);
                    self.advance(levels.last_mut()?);
                    return Some(());
                }
            }
        }
    }

    /// The part of an aggregate that is next, if it has one.
    fn subobject(&self, level: Level) -> Option<Level> {
        let (ty, inside) = match self.kind(level.ty) {
            TypeKind::Array(element, length) if length.is_none_or(|length| level.index < length) => {
                (element, level.index.saturating_mul(self.tree.types.size(element)).min(limits::TYPE_BYTES))
            }
            _ => self.fields(level.ty).get(level.index as usize).map(|field| (field.ty, field.offset))?,
        };
        Some(Level { ty, offset: level.offset + inside, index: 0 })
    }

    fn advance(&self, level: &mut Level) {
        level.index = match self.kind(level.ty) {
            TypeKind::Record(record) if self.tree.types.record(record).is_union => self.fields(level.ty).len() as u64,
            _ => level.index + 1,
        };
    }

    fn excess(&mut self, init: &Init) {
        let message = "this does not fit in what is being initialised, and is dropped";
        self.report(Diagnostic::warning(Rule::InvalidSource, self.init_span(init), message));
    }

    fn init_span(&self, init: &Init) -> Span {
        match *init {
            Init::Expr(expr) => self.span(expr),
            Init::List(_, span) => span,
        }
    }
}

impl Parts {
    fn push(&mut self, offset: u64, value: ExprId) {
        self.list.push(InitializerPart { offset, value });
        self.reach = self.reach.max(offset);
    }
}
