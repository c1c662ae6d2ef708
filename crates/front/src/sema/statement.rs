//! Jumps, labels and the other statements with rules of their own.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Sema;
use crate::Span;
use crate::syntax::Name;
use crate::tree::{ExprId, ExprKind, Label, LabelId, StmtId, StmtKind};
use crate::types::Type;

#[derive(Clone, Copy)]
pub struct NamedLabel {
    id: LabelId,
    is_defined: bool,
}

/// No jump may enter a statement expression. Statements are numbered as they end, so each of those is a range.
#[derive(Default)]
pub struct Jumps {
    /// The number of each `goto` or `switch`, with its target.
    made: Vec<(usize, LabelId)>,
    /// The innermost statement expression around a label.
    enclosures: FxHashMap<LabelId, Range<usize>>,
}

impl Sema<'_> {
    /// One statement that runs all of these.
    pub fn sequence(&mut self, statements: Vec<StmtId>, span: Span) -> StmtId {
        match statements[..] {
            [only] => only,
            _ => self.statement(StmtKind::Block(statements.into()), span),
        }
    }

    /// `break` or `continue`.
    pub fn leave(&mut self, is_continue: bool, span: Span) -> StmtKind {
        if self.body.loops == 0 && is_continue {
            self.invalid(span, "`continue` is not in a loop");
        } else if self.body.loops == 0 && self.body.switches.is_empty() {
            self.invalid(span, "`break` is not in a loop or a `switch`");
        }
        if is_continue { StmtKind::Continue } else { StmtKind::Break }
    }

    pub fn return_statement(&mut self, value: Option<ExprId>, span: Span) -> StmtKind {
        self.infer_block_result(value);
        let result = self.body.function.map_or(Type::ERROR, |function| self.tree[function].result);
        match (value, result) {
            (None, Type::VOID | Type::ERROR) => {}
            (None, _) => self.invalid(span, format!("this function must return {}", self.spell(result))),
            (Some(value), Type::VOID) if [Type::VOID, Type::ERROR].contains(&self.ty(value)) => {
                let steps = [StmtKind::Expr(self.value(value)), StmtKind::Return(None)];
                return StmtKind::Block(steps.map(|step| self.statement(step, span)).into());
            }
            (Some(value), Type::VOID) => self.invalid(self.span(value), "a `void` function cannot return a value"),
            (Some(value), _) => return StmtKind::Return(Some(self.convert(value, result))),
        }
        StmtKind::Return(None)
    }

    fn named_label(&mut self, name: Name) -> &mut NamedLabel {
        let text = self.text(name.symbol);
        self.body.labels.entry(name.symbol).or_insert_with(|| NamedLabel {
            id: self.tree.labels.push(Label { name: text.into(), span: name.span }),
            is_defined: false,
        })
    }

    pub fn goto(&mut self, name: Name) -> StmtKind {
        let label = self.named_label(name).id;
        self.note_jump(label);
        StmtKind::Goto(label)
    }

    /// The number that the next statement to end will have.
    pub fn next_statement(&self) -> usize {
        self.tree.stmts.len()
    }

    pub(super) fn note_jump(&mut self, target: LabelId) {
        self.body.jumps.made.push((self.next_statement(), target));
    }

    pub fn define_label(&mut self, name: Name) -> StmtId {
        let label = self.named_label(name);
        let (id, was_defined) = (label.id, std::mem::replace(&mut label.is_defined, true));
        let earlier = std::mem::replace(&mut self.tree.labels[id].span, name.span);
        if was_defined {
            self.conflict(name, "is already a label", earlier);
        }
        self.statement(StmtKind::Label(id), name.span)
    }

    pub(super) fn check_labels(&mut self) {
        let undefined =
            self.body.labels.iter().filter(|(name, label)| !label.is_defined && !self.excused.contains(name));
        let mut undefined: Vec<_> = undefined.map(|(_, label)| label.id).collect();
        undefined.sort_unstable();
        for id in undefined {
            self.invalid(self.tree[id].span, format!("this function has no label `{}`", self.tree[id].name));
        }
        let Jumps { made, mut enclosures } = std::mem::take(&mut self.body.jumps);
        for (from, label) in made {
            if enclosures.get(&label).is_some_and(|enclosure| !enclosure.contains(&from)) {
                enclosures.remove(&label);
                self.invalid(self.tree[label].span, "a jump from outside a statement expression leads to this label");
            }
        }
    }

    /// `({ ... })`, whose value is that of its last statement. Its statements are numbered from `first`.
    pub fn statement_expression(&mut self, first: usize, body: StmtId, span: Span) -> ExprId {
        if self.body.function.is_none() {
            return self.fail(span, "a statement expression must be inside a function");
        }
        for statement in &self.tree.stmts.as_values_slice()[first..] {
            if let StmtKind::Label(label) = statement.kind {
                self.body.jumps.enclosures.entry(label).or_insert(first..self.tree.stmts.len());
            }
        }
        let mut result = None;
        if let StmtKind::Block(statements) = &self.tree[body].kind
            && let Some((&last, rest)) = statements.split_last()
            && let StmtKind::Expr(value) = self.tree[last].kind
        {
            result = Some(value);
            self.tree.stmts[body].kind = StmtKind::Block(rest.into());
        }
        self.new_value(ExprKind::Statements { body, result }, result.map_or(Type::VOID, |it| self.ty(it)), span)
    }
}
