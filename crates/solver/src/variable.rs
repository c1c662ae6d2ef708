//! The unknowns of a form.

use clarify_ir::{Block, Value};

use crate::interval::Interval;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variable {
    /// The global id in a dimension, less the launch's offset.
    Global(u8),
    Group(u8),
    Local(u8),
    Digit(Digit),
    /// How often the loop with this header has been repeated.
    Round(Block),
    /// A value that is no sum, read as a signed or an unsigned number.
    Opaque(Value, bool),
}

/// `id % end / unit`, where `unit` divides `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digit {
    pub id: Id,
    pub unit: u64,
    /// The highest digit has none.
    pub end: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    Global(u8),
    Group(u8),
    Local(u8),
}

impl Digit {
    /// An id is its own only digit.
    pub fn of(variable: Variable) -> Option<Digit> {
        let id = match variable {
            Variable::Digit(digit) => return Some(digit),
            Variable::Global(d) => Id::Global(d),
            Variable::Group(d) => Id::Group(d),
            Variable::Local(d) => Id::Local(d),
            Variable::Round(_) | Variable::Opaque(..) => return None,
        };
        Some(Digit { id, unit: 1, end: None })
    }

    pub fn variable(self) -> Variable {
        if (self.unit, self.end) == (1, None) { self.id() } else { Variable::Digit(self) }
    }

    pub fn id(self) -> Variable {
        match self.id {
            Id::Global(d) => Variable::Global(d),
            Id::Group(d) => Variable::Group(d),
            Id::Local(d) => Variable::Local(d),
        }
    }

    /// Its quotient and remainder.
    pub fn cut(self, by: i128) -> Option<[Variable; 2]> {
        let at = self.unit.checked_mul(by.try_into().ok()?)?;
        let parts = [Digit { unit: at, ..self }, Digit { end: Some(at), ..self }];
        self.end.is_none_or(|end| end > at && end.is_multiple_of(at)).then(|| parts.map(Digit::variable))
    }

    pub fn values(self, ids: Interval) -> Interval {
        let unit = i128::from(self.unit);
        match self.end.map(i128::from) {
            None => Interval::new(ids.low / unit, ids.high / unit),
            Some(end) if ids.low / end == ids.high / end => Interval::new(ids.low % end / unit, ids.high % end / unit),
            Some(end) => Interval::new(0, end / unit - 1),
        }
    }
}

impl Variable {
    /// The id that it is, or is a digit of.
    pub fn id(self) -> Option<Variable> {
        Digit::of(self).map(Digit::id)
    }

    /// That of its id.
    pub fn dimension(self) -> Option<u8> {
        Digit::of(self).map(|Digit { id: Id::Global(d) | Id::Group(d) | Id::Local(d), .. }| d)
    }
}
