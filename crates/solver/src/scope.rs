//! Turns values into forms, as they stand in one block.

use clarify_ir::analysis::{Cfg, Dominators};
use clarify_ir::{BinaryOp, Block, CastOp, Function, GangOp, InstData, Op, Query, Type, Value, ValueDef};
use clarify_opt::evaluate;
use rustc_hash::FxHashMap;

use crate::form::Form;
use crate::interval::{self, Interval};
use crate::permutation::Remainder;
use crate::variable::Variable;
use crate::{Bindings, Premises};

/// The steps that one launch's questions may take. After that, nothing more is known.
const PATIENCE: u32 = 400_000;
/// Longer expressions are not followed: this runs on the program's own threads.
const DEEPEST: u32 = 40;
/// Stands for any larger number, so that sums of them cannot overflow.
pub const HUGE: i128 = 1 << 100;

pub struct Analysed {
    pub function: Function,
    pub(crate) cfg: Cfg,
    pub(crate) dominators: Dominators,
}

impl Analysed {
    pub fn new(mut function: Function) -> Analysed {
        function.remove_marks(|_, _| true);
        let cfg = Cfg::new(&function);
        Analysed { dominators: Dominators::new(&cfg), cfg, function }
    }
}

/// What holds wherever a block runs.
#[derive(Clone, Default)]
pub struct Scope {
    pub(crate) intervals: FxHashMap<Variable, Interval>,
    pub(crate) forms: FxHashMap<Value, Form>,
    pub(crate) remainders: FxHashMap<Value, Remainder>,
    /// No work-item of this launch comes here.
    pub unreached: bool,
    /// Not every work-item within the intervals is sure to come here.
    pub is_loose: bool,
}

pub struct Evaluator<'a> {
    pub(crate) kernel: &'a Analysed,
    pub(crate) launch: Bindings<'a>,
    pub(crate) premises: Premises,
    /// The most repeats of each loop that has been asked about.
    pub(crate) rounds: FxHashMap<Block, i128>,
    pub(crate) scopes: FxHashMap<Block, Scope>,
    /// Of the parameters of blocks where paths join.
    pub(crate) joins: FxHashMap<Value, Interval>,
    patience: u32,
    pub(crate) depth: u32,
}

impl<'a> Evaluator<'a> {
    pub fn new(kernel: &'a Analysed, launch: Bindings<'a>) -> Evaluator<'a> {
        let premises = Premises::new(launch);
        let (rounds, scopes, joins) = Default::default();
        Evaluator { kernel, launch, premises, rounds, scopes, joins, patience: PATIENCE, depth: 0 }
    }

    pub fn into_premises(self) -> Premises {
        self.premises
    }

    /// What an integer can be in a block, read with a sign. `None` if no work-item comes there.
    pub fn range(&mut self, block: Block, value: Value) -> Option<Interval> {
        let (mut scope, value) = (self.scope_of(block), self.kernel.function.resolve(value));
        let (form, whole) = (self.exact(&mut scope, value, true), Interval::of_type(self.kernel.function.ty(value)));
        (!scope.unreached).then(|| self.tight_hull(&scope, &form).within(whole).unwrap_or(whole))
    }

    /// Says whether there is time for another step.
    pub(crate) fn step(&mut self) -> bool {
        self.patience = self.patience.saturating_sub(1);
        self.patience > 0 && self.depth < DEEPEST
    }

    pub(crate) fn local_size(&self, dimension: u8) -> i128 {
        self.launch.geometry.local[usize::from(dimension)].into()
    }

    pub(crate) fn scope_of(&mut self, block: Block) -> Scope {
        let Analysed { cfg, dominators, .. } = self.kernel;
        let above = std::iter::successors(Some(block), |&below| dominators.parent(below));
        let unknown: Vec<Block> = above.take_while(|block| !self.scopes.contains_key(block)).collect();
        let known = unknown.last().map_or(Some(block), |&highest| dominators.parent(highest));
        let mut scope = known.map(|known| self.scopes[&known].clone()).unwrap_or_default();
        for &block in unknown.iter().rev() {
            match *cfg.predecessors(block) {
                [] => {}
                [from] => self.follow_edge(&mut scope, from, block),
                _ => scope.is_loose = true,
            }
            scope.forms.clear();
            self.scopes.insert(block, scope.clone());
        }
        scope
    }

    pub(crate) fn interval(&self, scope: &Scope, variable: Variable) -> Interval {
        let geometry = self.launch.geometry;
        let whole = match variable {
            Variable::Global(d) => {
                let [first, end] =
                    [geometry.window.first, geometry.window.end].map(|ids| i128::from(ids[usize::from(d)]));
                Interval::new(first, end - 1)
            }
            Variable::Group(d) | Variable::Local(d) => {
                let (global, size) = (self.interval(scope, Variable::Global(d)), self.local_size(d));
                let groups = Interval::new(global.low / size, global.high / size);
                match variable {
                    Variable::Group(_) => groups,
                    _ if groups.low == groups.high => Interval::new(global.low % size, global.high % size),
                    _ => Interval::new(0, size - 1),
                }
            }
            Variable::Digit(digit) => digit.values(self.interval(scope, digit.id())),
            Variable::Round(header) => Interval::new(0, self.rounds[&header]),
            Variable::Opaque(value, signed) => Interval::of_reading(self.kernel.function.ty(value), signed),
        };
        scope.intervals.get(&variable).and_then(|&narrowed| whole.within(narrowed)).unwrap_or(whole)
    }

    /// The least and greatest value of a form.
    pub(crate) fn hull(&self, scope: &Scope, form: &Form) -> Interval {
        form.terms.iter().fold(Interval::exactly(form.constant), |sum, &(variable, factor)| {
            let own = self.interval(scope, variable);
            let [a, b] = [own.low, own.high].map(|end| end.saturating_mul(factor));
            let is_huge = a.unsigned_abs().max(b.unsigned_abs()) >= HUGE as u128;
            sum.plus(if is_huge { Interval::new(-2 * HUGE, 2 * HUGE) } else { Interval::new(a.min(b), a.max(b)) })
        })
    }

    pub(crate) fn sum(&self, a: Form, b: &Form, times: i128) -> Form {
        let mut sum = a.plus(b, times);
        (0..3).for_each(|dimension| sum.tidy_ids(dimension, self.local_size(dimension)));
        sum
    }

    /// The number that a value is when read with or without a sign.
    pub(crate) fn exact(&mut self, scope: &mut Scope, value: Value, signed: bool) -> Form {
        let ty = self.kernel.function.ty(value);
        let (mut form, room) = (self.form(scope, value), Interval::of_reading(ty, signed));
        let hull = self.tight_hull(scope, &form);
        let laps = (hull.low - room.low).div_euclid(1 << ty.bits()) << ty.bits();
        if hull.high - laps > room.high {
            return Form::of(Variable::Opaque(value, signed));
        }
        form.constant -= laps;
        form
    }

    /// A form that agrees with an integer in all of its bits.
    pub(crate) fn form(&mut self, scope: &mut Scope, value: Value) -> Form {
        if let Some(form) = scope.forms.get(&value) {
            return form.clone();
        }
        let function = &self.kernel.function;
        self.depth += 1;
        let form = match function.def(value) {
            ValueDef::Const(bits) => Some(Form::number(bits)),
            _ if !function.ty(value).is_int() || !self.step() => None,
            ValueDef::Param(header) => self.counter(scope, header, value).or_else(|| {
                let interval = self.shrinking(scope, header, value).or_else(|| self.joined(header, value))?;
                Some(Self::between(scope, value, interval))
            }),
            ValueDef::Result(inst) => self.result(scope, &function.insts[inst], value),
            _ => None,
        };
        self.depth -= 1;
        let form = form.map_or_else(|| Form::of(Variable::Opaque(value, true)), |it| it.wrapped(function.ty(value)));
        scope.forms.insert(value, form.clone());
        form
    }

    /// All that the edges into a block that heads no loop can bring.
    fn joined(&mut self, block: Block, param: Value) -> Option<Interval> {
        if let Some(&known) = self.joins.get(&param) {
            return Some(known);
        }
        let Analysed { function, cfg, .. } = self.kernel;
        let index = function.blocks[block].params.iter().position(|&each| each == param)?;
        cfg.predecessors(block).iter().all(|&from| cfg.position(from) < cfg.position(block)).then_some(())?;
        let mut all: Option<Interval> = None;
        for &from in cfg.predecessors(block) {
            let mut scope = self.scope_of(from);
            self.follow_edge(&mut scope, from, block);
            let is_taken = !scope.unreached;
            for edge in function.blocks[from].terminator.edges().iter().filter(|it| is_taken && it.target == block) {
                let form = self.exact(&mut scope, edge.args[index], true);
                let brought = self.tight_hull(&scope, &form);
                all = Some(all.map_or(brought, |all| all.union(brought)));
            }
        }
        all.inspect(|&all| _ = self.joins.insert(param, all))
    }

    pub(crate) fn argument(&mut self, offset: u32, ty: Type) -> Form {
        Form::number(ty.signed(self.premises.argument(self.launch, offset, ty)))
    }

    /// What the built-in library loads from an image's description.
    pub(crate) fn described(&mut self, load: &InstData) -> Option<Form> {
        let function = &self.kernel.function;
        let (&[result], true) = (&load.results[..], load.op.access()?.trusted) else { return None };
        let (image, steps) = function.offset_chain(load.args[0]);
        let Op::Gang(GangOp::Argument(offset)) = function.defining_inst(image)?.op else { return None };
        let field: Option<u32> = steps.iter().map(|&(by, scale)| Some(function.as_const(by)? as u32 * scale)).sum();
        Some(self.argument(offset + field?, function.ty(result)))
    }

    fn result(&mut self, scope: &mut Scope, inst: &InstData, value: Value) -> Option<Form> {
        let function = &self.kernel.function;
        let ty = function.ty(value);
        match inst.op {
            Op::Gang(GangOp::Argument(offset)) => Some(self.argument(offset, ty)),
            Op::Load(_) => self.described(inst),
            Op::Query(query, dimension) => self.query(query, dimension),
            Op::Cast(CastOp::Trunc) => Some(self.form(scope, inst.args[0])),
            Op::Cast(op @ (CastOp::Sext | CastOp::Zext)) if function.ty(inst.args[0]).is_int() => {
                Some(self.exact(scope, inst.args[0], op == CastOp::Sext))
            }
            Op::Binary(op) => self.binary(scope, inst, op, value),
            Op::Select => {
                let [a, b] = [1, 2].map(|arm| self.exact(scope, inst.args[arm], true));
                Some(Self::between(scope, value, self.hull(scope, &a).union(self.hull(scope, &b))))
            }
            _ => None,
        }
    }

    fn query(&self, query: Query, dimension: u8) -> Option<Form> {
        let (geometry, d) = (self.launch.geometry, usize::from(dimension));
        Some(match query {
            Query::GlobalId => Form::number(geometry.offset[d] as i64).plus(&Form::of(Variable::Global(dimension)), 1),
            Query::LocalId => Form::of(Variable::Local(dimension)),
            Query::GroupId => Form::of(Variable::Group(dimension)),
            Query::GlobalSize => Form::number(geometry.global[d]),
            Query::LocalSize if geometry.global[d].is_multiple_of(geometry.local[d]) => Form::number(geometry.local[d]),
            Query::EnqueuedLocalSize => Form::number(geometry.local[d]),
            Query::NumGroups => Form::number(geometry.global[d].div_ceil(geometry.local[d])),
            Query::GlobalOffset => Form::number(geometry.offset[d]),
            Query::WorkDim => Form::number(geometry.dimensions),
            _ => return None,
        })
    }

    fn binary(&mut self, scope: &mut Scope, inst: &InstData, op: BinaryOp, value: Value) -> Option<Form> {
        let ty = self.kernel.function.ty(value);
        let [a, b] = [0, 1].map(|side| self.form(scope, inst.args[side]));
        let (number, count) = (b.as_number(), b.as_number().map(|count| count.rem_euclid(ty.bits().into())));
        let linear = match (op, a.as_number(), b.as_number()) {
            (_, Some(a), Some(b)) => {
                evaluate(inst.op, ty, ty, &[a as u64 & ty.ones(), b as u64 & ty.ones()]).map(Form::number)
            }
            (BinaryOp::Add, ..) => Some(self.sum(a, &b, 1)),
            (BinaryOp::Sub, ..) => Some(self.sum(a, &b, -1)),
            (BinaryOp::Mul, _, Some(times)) => Some(Form::default().plus(&a, times)),
            (BinaryOp::Mul, Some(times), _) => Some(Form::default().plus(&b, times)),
            (BinaryOp::Shl, _, Some(_)) => Some(Form::default().plus(&a, 1 << count?)),
            (BinaryOp::Or | BinaryOp::Xor, ..) if self.lies_below(scope, &a, &b) || self.lies_below(scope, &b, &a) => {
                Some(self.sum(a, &b, 1))
            }
            (BinaryOp::MinS | BinaryOp::MaxS | BinaryOp::MinU | BinaryOp::MaxU, ..) => self.winner(scope, inst, op),
            (_, _, Some(number)) => self.in_digits(scope, inst.args[0], op, number),
            (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, Some(number), _) => {
                self.in_digits(scope, inst.args[1], op, number)
            }
            _ => None,
        };
        linear.or_else(|| {
            if let Some(remainder) = number.and_then(|number| self.remainder(scope, inst.args[0], op, number)) {
                scope.remainders.insert(value, remainder);
            }
            let [a, b] = [0, 1].map(|side| {
                let form = self.exact(scope, inst.args[side], true);
                self.tight_hull(scope, &form)
            });
            let interval = interval::binary(op, a, b, ty).filter(|it| it.is_within(Interval::of_reading(ty, true)))?;
            Some(Self::between(scope, value, interval))
        })
    }

    /// The operand that a minimum or maximum always gives, as in a clamp that never bites.
    fn winner(&mut self, scope: &mut Scope, inst: &InstData, op: BinaryOp) -> Option<Form> {
        let signed = matches!(op, BinaryOp::MinS | BinaryOp::MaxS);
        let [a, b] = [0, 1].map(|side| self.exact(scope, inst.args[side], signed));
        let lead = self.hull(scope, &self.sum(a.clone(), &b, -1));
        let (smaller, larger) = if lead.high <= 0 { (a, b) } else { (lead.low >= 0).then_some((b, a))? };
        Some(if matches!(op, BinaryOp::MinS | BinaryOp::MinU) { smaller } else { larger })
    }

    fn in_digits(&mut self, scope: &mut Scope, value: Value, op: BinaryOp, number: i128) -> Option<Form> {
        let (whole, bits) = (self.exact(scope, value, true), self.kernel.function.ty(value).bits());
        Some(match op {
            BinaryOp::DivS | BinaryOp::DivU => self.divide(scope, &whole, number)?.0,
            BinaryOp::RemS | BinaryOp::RemU => self.divide(scope, &whole, number)?.1,
            BinaryOp::ShrS | BinaryOp::ShrU => self.divide(scope, &whole, 1 << number.rem_euclid(bits.into()))?.0,
            BinaryOp::And => self.masked(scope, &whole, number)?,
            BinaryOp::Or | BinaryOp::Xor => {
                let shared = self.masked(scope, &whole, number)?;
                self.sum(whole.plus(&Form::number(number), 1), &shared, if op == BinaryOp::Or { -1 } else { -2 })
            }
            _ => return None,
        })
    }

    fn between(scope: &mut Scope, value: Value, interval: Interval) -> Form {
        let variable = Variable::Opaque(value, true);
        let known = scope.intervals.entry(variable).or_insert(interval);
        *known = known.within(interval).unwrap_or(interval);
        Form::of(variable)
    }
}
