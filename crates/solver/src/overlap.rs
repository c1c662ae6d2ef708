//! Whether two accesses, made by different work-items, can touch the same byte.

use std::ops::Range;

use clarify_ir::{Block, GangOp, Op, Type, Value, ValueDef};
use smallvec::SmallVec;

use crate::digits::spell_in_digits;
use crate::form::Form;
use crate::interval::Interval;
use crate::scope::{Evaluator, Scope};
use crate::variable::Variable;

/// The candidates that are tried for one pair of accesses.
const MOST_TRIES: u32 = 300;

/// The bytes that an access may touch, counted from the start of its memory.
pub enum Touches {
    Nothing,
    Within(Box<Pattern>),
    Anything,
}

pub struct Pattern {
    address: Form,
    bytes: i128,
    hull: Interval,
    scope: Scope,
}

/// The bytes between which an access stays, for all work-items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub bytes: Range<i64>,
    /// Each of them is sure to be touched.
    pub is_exact: bool,
}

/// An unknown of the equation for the distance between two addresses.
#[derive(Clone, Copy)]
struct Unknown {
    factor: i128,
    values: Interval,
    /// It is the difference of an id, so the work-items are two unless all such are 0.
    tells_apart: bool,
}

impl Evaluator<'_> {
    pub fn touches(&mut self, block: Block, pointer: Value, bytes: u32) -> Touches {
        let mut scope = self.scope_of(block);
        let address = self.address(&mut scope, pointer).map(|address| (self.tight_hull(&scope, &address), address));
        match address {
            _ if scope.unreached => Touches::Nothing,
            Some((hull, address)) if hull.is_within(Interval::new(-1 << 61, 1 << 61)) => {
                Touches::Within(Box::new(Pattern { address, bytes: bytes.into(), hull, scope }))
            }
            _ => Touches::Anything,
        }
    }

    /// `None` if the access may touch anything.
    pub fn span(&mut self, block: Block, pointer: Value, bytes: u32) -> Option<Bounds> {
        match self.touches(block, pointer, bytes) {
            Touches::Nothing => Some(Bounds { bytes: 0..0, is_exact: true }),
            Touches::Within(pattern) => Some(Bounds {
                bytes: pattern.hull.low as i64..(pattern.hull.high + pattern.bytes) as i64,
                is_exact: !pattern.scope.is_loose && self.leaves_no_gap(&pattern),
            }),
            Touches::Anything => None,
        }
    }

    fn leaves_no_gap(&self, pattern: &Pattern) -> bool {
        let mut terms = pattern.address.terms.clone();
        terms.sort_unstable_by_key(|(_, factor)| factor.abs());
        let widen = |covered: i128, (variable, factor): (Variable, i128)| {
            let values = self.interval(&pattern.scope, variable);
            let adjoins = matches!(variable, Variable::Global(_)) && factor.abs() <= covered;
            adjoins.then(|| covered + factor.abs() * (values.high - values.low))
        };
        terms.into_iter().try_fold(pattern.bytes, widen).is_some()
    }

    pub(crate) fn address(&mut self, scope: &mut Scope, pointer: Value) -> Option<Form> {
        let function = &self.kernel.function;
        self.step().then_some(())?;
        self.depth += 1;
        let form = match (function.def(pointer), function.defining_inst(pointer).map(|inst| (inst.op, &inst.args))) {
            (ValueDef::GlobalAddress(_) | ValueDef::SlotAddress(_), _) => Some(Form::default()),
            (ValueDef::Param(header), _) => self.counter(scope, header, pointer),
            (_, Some((Op::Gang(GangOp::Argument(offset)), _))) => Some(self.argument(offset, Type::Ptr)),
            (ValueDef::Result(load), Some((Op::Load(_), _))) => self.described(&function.insts[load]),
            (_, Some((Op::Offset { scale }, args))) => self.address(scope, args[0]).map(|base| {
                let index = self.form(scope, args[1]);
                self.sum(base, &index, scale.into()).wrapped(Type::I64)
            }),
            _ => None,
        };
        self.depth -= 1;
        form
    }

    /// With `same_group`, only work-items of one work-group count.
    pub fn may_meet(&mut self, a: &Touches, b: &Touches, same_group: bool) -> bool {
        let (a, b) = match (a, b) {
            (Touches::Nothing, _) | (_, Touches::Nothing) => return false,
            (Touches::Within(a), Touches::Within(b)) => (a, b),
            _ => return true,
        };
        if a.hull.high + a.bytes <= b.hull.low || b.hull.high + b.bytes <= a.hull.low {
            return false;
        }
        if !self.step() {
            return true;
        }
        let mut forms = SmallVec::<[Form; 4]>::from_iter([a.address.clone(), b.address.clone()]);
        let (mut unknowns, mut apart) = (SmallVec::new(), false);
        // A digit that is permuted is spelt with the addresses. If it stays whole, its permutation takes its place.
        let permuted = self.permuted_digits(&a.address, [&a.scope, &b.scope]);
        forms.extend(permuted.iter().map(|&(digit, _)| Form::of(digit)));
        for id in (0..3).flat_map(|d| self.ids(&mut forms, d, same_group)).collect::<SmallVec<[_; 6]>>() {
            let id = permuted.iter().find(|it| it.0 == id).map_or(id, |it| it.1);
            let [in_a, in_b] = [a, b].map(|access| self.interval(&access.scope, id));
            let differences = in_a.plus(in_b.negated());
            let is_shared = same_group && matches!(id.id(), Some(Variable::Group(_)));
            let may_differ = !is_shared && differences != Interval::exactly(0);
            let factor = forms[0].factor(id);
            if factor != 0 && factor == forms[1].factor(id) {
                forms.iter_mut().for_each(|form| _ = form.take(id));
                unknowns.extend(may_differ.then_some(Unknown { factor, values: differences, tells_apart: true }));
            } else {
                apart |= may_differ;
            }
        }
        for ((form, access), sign) in forms.iter().zip([a, b]).zip([1, -1]) {
            for &(variable, factor) in &form.terms {
                let values = self.interval(&access.scope, variable);
                unknowns.push(Unknown { factor: factor * sign, values, tells_apart: false });
            }
        }
        let distance = forms[0].constant - forms[1].constant;
        let target = Interval::new(1 - a.bytes - distance, b.bytes - 1 - distance);
        is_solvable(&in_order(unknowns), target, apart, &mut { MOST_TRIES })
    }

    /// The variables that tell work-items apart in one dimension, in which the forms are then spelt.
    fn ids(&self, forms: &mut [Form], d: u8, same_group: bool) -> SmallVec<[Variable; 4]> {
        let uses = |id| forms.iter().flat_map(|form| &form.terms).any(|term| term.0.id() == Some(id));
        if !same_group && uses(Variable::Global(d)) && !uses(Variable::Group(d)) && !uses(Variable::Local(d)) {
            return spell_in_digits(forms, Variable::Global(d));
        }
        forms.iter_mut().for_each(|form| form.split_id(d, self.local_size(d)));
        [Variable::Group(d), Variable::Local(d)].into_iter().flat_map(|id| spell_in_digits(forms, id)).collect()
    }
}

/// By falling positive factor, and merged where only the sum matters.
fn in_order(mut unknowns: SmallVec<[Unknown; 8]>) -> SmallVec<[Unknown; 8]> {
    for unknown in unknowns.iter_mut().filter(|unknown| unknown.factor < 0) {
        (unknown.factor, unknown.values) = (-unknown.factor, unknown.values.negated());
    }
    unknowns.sort_unstable_by_key(|unknown| (-unknown.factor, unknown.tells_apart));
    unknowns.dedup_by(|later, kept| {
        let merges = later.factor == kept.factor && !later.tells_apart && !kept.tells_apart;
        if merges {
            kept.values = kept.values.plus(later.values);
        }
        merges
    });
    unknowns
}

/// Whether the sum can lie in `target` for two work-items. When the tries run out, it is taken to.
fn is_solvable(unknowns: &[Unknown], target: Interval, apart: bool, tries: &mut u32) -> bool {
    let Some((first, rest)) = unknowns.split_first() else { return apart && target.low <= 0 && 0 <= target.high };
    let common = unknowns.iter().fold(0, |common, unknown| num_integer::gcd(common, unknown.factor));
    let multiples = target.divided(common);
    if multiples.low > multiples.high || !apart && !unknowns.iter().any(|unknown| unknown.tells_apart) {
        return false;
    }
    let part = |unknown: &Unknown| unknown.values.times(Interval::exactly(unknown.factor));
    let others = rest.iter().map(part).fold(Interval::exactly(0), Interval::plus);
    let Some(candidates) = first.values.within(target.plus(others.negated()).divided(first.factor)) else {
        return false;
    };
    (candidates.low..=candidates.high).any(|value| {
        *tries = tries.saturating_sub(1);
        let left = target.plus(Interval::exactly(-value * first.factor));
        *tries == 0 || is_solvable(rest, left, apart || first.tells_apart && value != 0, tries)
    })
}

impl Bounds {
    pub fn fits(&self, size: u64) -> bool {
        self.bytes.start >= 0 && self.bytes.end as u64 <= size
    }
}
