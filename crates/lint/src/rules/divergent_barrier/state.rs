//! What is known at one point of a function.

use std::collections::BTreeMap;
use std::ops::Range;

use clarify_front::Span;
use clarify_front::tree::{LabelId, StmtId, VariableId};

/// Why a value may differ between the work-items of a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variation {
    /// The call for an id that it comes from.
    pub id: Option<Span>,
    /// A bit for each parameter that it comes from.
    pub params: u64,
    /// What it is exactly, with the dimension, if that lets an id cancel out.
    pub exactly: Option<(Quantity, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    GlobalId,
    LocalId,
    LocalSize,
}

impl Variation {
    pub const UNIFORM: Self = Self { id: None, params: 0, exactly: None };

    /// Of something computed from both.
    pub fn with(self, other: Self) -> Self {
        Self { id: self.id.or(other.id), params: self.params | other.params, exactly: None }
    }

    /// Of something that is one or the other.
    pub fn or(self, other: Self) -> Self {
        Self { exactly: self.exactly.filter(|_| self.exactly == other.exactly), ..self.with(other) }
    }

    pub fn is_uniform(self) -> bool {
        self.id.is_none() && self.params == 0
    }
}

/// What decides whether a work-item gets to a point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Control {
    pub variation: Variation,
    /// The first condition that comes from an id.
    pub condition: Span,
}

impl Control {
    pub fn with(self, other: Self) -> Self {
        let condition = if self.variation.id.is_some() { self.condition } else { other.condition };
        Self { variation: self.variation.with(other.variation), condition }
    }
}

/// Where a jump goes. A statement is the loop or `switch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Return,
    Break(StmtId),
    Continue(StmtId),
    Goto(LabelId),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub is_reached: bool,
    /// The jumps that some work-items may have taken while the others are here.
    pub absent: BTreeMap<Exit, Control>,
    /// By variable, first byte and end. Bytes that are not listed are uniform.
    cells: BTreeMap<(VariableId, u64, u64), Variation>,
}

impl State {
    pub fn entry() -> Self {
        Self { is_reached: true, ..Self::default() }
    }

    pub fn join(&mut self, other: Self) {
        for (exit, control) in other.absent {
            self.leave(exit, control);
        }
        if !self.is_reached {
            (self.is_reached, self.cells) = (other.is_reached, other.cells);
        } else if other.is_reached {
            for (cell, ours) in &mut self.cells {
                *ours = ours.or(other.cells.get(cell).copied().unwrap_or_default());
            }
            for (cell, theirs) in other.cells {
                self.cells.entry(cell).or_insert(theirs.or(Variation::UNIFORM));
            }
        }
    }

    /// Notes that `control` decides which work-items take a jump.
    pub fn leave(&mut self, exit: Exit, control: Control) {
        if !control.variation.is_uniform() {
            self.absent.entry(exit).and_modify(|old| *old = old.with(control)).or_insert(control);
        }
    }

    pub fn read(&self, variable: VariableId, bytes: &Range<u64>) -> Variation {
        self.overlapping(variable, bytes).map(|(_, variation)| variation).reduce(Variation::with).unwrap_or_default()
    }

    /// Replaces what is known of these bytes.
    pub fn write(&mut self, variable: VariableId, bytes: &Range<u64>, new: Variation) {
        for (old, variation) in self.overlapping(variable, bytes).collect::<Vec<_>>() {
            self.cells.remove(&(variable, old.start, old.end));
            self.mix_in(variable, &(old.start..bytes.start), variation);
            self.mix_in(variable, &(bytes.end..old.end), variation);
        }
        if new != Variation::UNIFORM {
            self.cells.insert((variable, bytes.start, bytes.end), new);
        }
    }

    /// For a write to some unknown part of these bytes.
    pub fn mix_in(&mut self, variable: VariableId, bytes: &Range<u64>, new: Variation) {
        if !bytes.is_empty() && !new.is_uniform() {
            let cell = self.cells.entry((variable, bytes.start, bytes.end)).or_default();
            *cell = cell.with(new);
        }
    }

    fn overlapping(&self, variable: VariableId, bytes: &Range<u64>) -> impl Iterator<Item = (Range<u64>, Variation)> {
        let (start, before_end) = (bytes.start, self.cells.range((variable, 0, 0)..(variable, bytes.end, 0)));
        before_end.filter(move |(cell, _)| cell.2 > start).map(|(cell, &variation)| (cell.1..cell.2, variation))
    }
}
