//! `switch` and its labels.

use std::collections::BTreeMap;

use super::Sema;
use crate::constant::{widen, wrap};
use crate::tree::{Case, ExprId, Label, LabelId, StmtId, StmtKind, Switch};
use crate::{Diagnostic, Span};

/// A `switch` whose body is being read.
pub struct OpenSwitch {
    value: ExprId,
    /// By the least value of each: the greatest, and the label.
    cases: BTreeMap<i128, (i128, LabelId)>,
    default: Option<LabelId>,
}

impl Sema<'_> {
    pub fn begin_switch(&mut self, value: ExprId) {
        let mut value = self.promoted(value);
        if !self.is_integer(value) && !self.is_poison(value) {
            value =
                self.fail(self.span(value), format!("`switch` takes an integer, not {}", self.spell_type_of(value)));
        }
        self.body.switches.push(OpenSwitch { value, cases: BTreeMap::new(), default: None });
    }

    pub fn end_switch(&mut self, body: Option<StmtId>) -> Option<StmtKind> {
        let OpenSwitch { value, cases, default } = self.body.switches.pop()?;
        cases.values().map(|&(_, label)| label).chain(default).for_each(|label| self.note_jump(label));
        let cases = cases.into_iter().map(|(low, (high, label))| Case { low: low as u64, high: high as u64, label });
        Some(StmtKind::Switch(Box::new(Switch { value, cases: cases.collect(), default, body: body? })))
    }

    /// A `case` with its value or range, or `default`.
    pub fn case(&mut self, range: Option<(ExprId, Option<ExprId>)>, span: Span) -> StmtId {
        let label = self.tree.labels.push(Label { name: Box::default(), span });
        let earlier = match (self.body.switches.last_mut(), range) {
            (Some(switch), None) => switch.default.replace(label),
            (Some(_), Some((low, high))) => self.add_case(low, high, label),
            (None, _) => {
                self.invalid(span, "this label is not in a `switch`");
                None
            }
        };
        if let Some(earlier) = earlier {
            let error = Diagnostic::invalid(span, "this `switch` already has this case");
            self.report(error.with_note(self.tree[earlier].span, "the earlier one is here"));
        }
        self.statement(StmtKind::Label(label), span)
    }

    /// Gives the label of a case that overlaps this one.
    fn add_case(&mut self, low: ExprId, high: Option<ExprId>, label: LabelId) -> Option<LabelId> {
        let ty = self.tree.types.as_scalar(self.ty(self.body.switches.last()?.value))?;
        let mut bound = |expr| Some(widen(wrap(self.integer_constant(expr, "a case")? as u64, ty), ty.is_signed()));
        let low = bound(low)?;
        let high = high.map_or(Some(low), bound).filter(|&high| high >= low)?;
        let cases = &mut self.body.switches.last_mut()?.cases;
        if let Some((_, &(end, earlier))) = cases.range(..=high).next_back()
            && end >= low
        {
            return Some(earlier);
        }
        cases.insert(low, (high, label));
        None
    }
}
