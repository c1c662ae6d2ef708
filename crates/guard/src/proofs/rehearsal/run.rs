//! Takes the work-items of a rehearsal through the code: block by block in order, and loop by loop.

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::rc::Rc;

use clarify_ir::analysis::Loop;
use clarify_ir::ordering::LOCAL_FENCE;
use clarify_ir::{Block, Edge, Function, GangOp, Inst, InstData, Op, Query, Space, Terminator, Type, Value, ValueDef};
use clarify_solver::interval::Interval;
use clarify_solver::{Bindings, Premises};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::Script;
use super::known::{Known, TRUE};
use super::memory::{Judge, Visit};
use super::path::{Mask, NOBODY, Path};
use crate::proofs::Needs;

/// A step is one operation of one work-item, and takes a few nanoseconds. When they are used up, nothing is proved.
const STEPS: RangeInclusive<u64> = 1 << 22..=1 << 28;
/// Within those limits, a whole group gets so many for each work-item or word of the launch, whose checks it may save.
const STEPS_FOR_WORD: u64 = 256;
/// What an instruction or a block costs besides.
const OVERHEAD: usize = 16;
/// A loop that touches no memory is followed round by round for this long.
const MOST_IDLE_ROUNDS: usize = 64;
/// Which bytes of a larger object are written is not followed.
const LARGEST_FOLLOWED: usize = 1 << 16;

struct Run<'a> {
    script: &'a Script,
    function: &'a Function,
    launch: Bindings<'a>,
    premises: Premises,
    /// Those of a group, or just 1 that stands for each in turn.
    items: usize,
    most_steps: usize,
    values: SecondaryMap<Value, Option<Known>>,
    waiting: FxHashMap<Block, Path>,
    returned: Option<Path>,
    /// The loops that have been left since they were entered, each with whether only some work-items left at once.
    left: FxHashMap<Loop, bool>,
    /// The visits of the round that the innermost loop is in.
    round: Option<FxHasher>,
    judge: Judge<'a>,
}

pub fn rehearse(script: &Script, function: &Function, launch: Bindings) -> (Premises, Needs) {
    let (mut premises, geometry) = (Premises::new(launch), launch.geometry);
    let sizes = script.props.iter().map(|(&object, it)| (object, it.size.memory(&mut premises, launch).size as usize));
    let sizes: FxHashMap<u32, usize> = sizes.collect();
    let followed = sizes.iter().filter(|(_, size)| **size <= LARGEST_FOLLOWED);
    let writers = followed.map(|(&object, &size)| (object, vec![NOBODY; size].into())).collect();
    let is_whole_group = script.props.values().any(|prop| prop.is_local)
        && (0..3).all(|d| geometry.global[d].is_multiple_of(geometry.local[d]));
    let items = if is_whole_group { geometry.local.iter().product::<u64>() as usize } else { 1 };
    let words =
        script.buffers.iter().map(|&index| (launch.memory)(index).size / 4).fold(geometry.work_items(), u64::max);
    let earned = if is_whole_group { words.saturating_mul(STEPS_FOR_WORD) } else { 0 };
    let most_steps = earned.clamp(*STEPS.start(), *STEPS.end()) as usize;
    let (values, waiting, left, args, parted, visits) = Default::default();
    let judge = Judge::new(script, function, sizes);
    let mut run = Run {
        script,
        function,
        launch,
        premises,
        items,
        most_steps,
        values,
        waiting,
        returned: None,
        left,
        round: None,
        judge,
    };
    run.waiting.insert(function.entry, Path { mask: vec![true; items].into(), args, parted, writers, visits });
    if run.blocks(&script.order, None).is_none() {
        run.judge.cleared.clear();
    } else if !is_whole_group {
        run.judge.forget_local_memory();
    } else if let Some(path) = run.returned {
        run.judge.find_meetings(path.visits);
    }
    (run.premises, run.judge.cleared)
}

impl Run<'_> {
    /// These give `None` when the steps are used up.
    fn blocks(&mut self, blocks: &[Block], within: Option<Loop>) -> Option<()> {
        self.judge.steps += blocks.len();
        for &block in blocks {
            match self.script.loops.headed_by(block) {
                _ if !self.waiting.contains_key(&block) => {}
                Some(inner) if Some(inner) != within => self.repeat(inner)?,
                _ => self.block(block)?,
            }
        }
        Some(())
    }

    /// Follows the rounds one by one while they differ, and then finds what holds for all the rest.
    fn repeat(&mut self, each: Loop) -> Option<()> {
        let (body, outer_round) = (&self.script.loops.all[each], self.round.take());
        let last_exact_step = self.judge.steps + self.most_steps.saturating_sub(self.judge.steps) / 8;
        let (mut all_rounds, mut last_round, mut last_args) = (None::<FxHasher>, None, None);
        let (mut widened, mut is_dull, mut is_stale) = (None::<Path>, false, false);
        self.left.remove(&each);
        for rounds in 0.. {
            let Some(mut path) = self.waiting.remove(&body.header) else { break };
            let was_left = self.left.contains_key(&each);
            is_stale |= was_left;
            if let Some(before) = widened.take() {
                path = self.widen(body.header, &before, path);
                if path == before {
                    break;
                }
            }
            is_dull |= last_args.replace(path.args.clone()).is_some_and(|args| args == path.args)
                || self.judge.steps > last_exact_step
                || rounds > 0 && last_round.is_none() && (was_left || rounds > MOST_IDLE_ROUNDS);
            widened = is_dull.then(|| path.clone());
            self.waiting.insert(body.header, path);
            self.blocks(&body.blocks, Some(each))?;
            let round = self.round.take().map(|visits| visits.finish());
            is_dull |= std::mem::replace(&mut last_round, round) == round && round.is_some();
            round.inspect(|round| round.hash(all_rounds.get_or_insert_default()));
        }
        self.round = outer_round;
        all_rounds.inspect(|all| all.finish().hash(self.round.get_or_insert_default()));
        if is_stale {
            self.forget_values_of(&body.blocks, self.left[&each]);
        }
        Some(())
    }

    fn widen(&mut self, header: Block, before: &Path, next: Path) -> Path {
        let mut path = before.clone();
        self.judge.steps += path.join(next);
        for ((arg, old), &param) in path.args.iter_mut().zip(&before.args).zip(&self.function.blocks[header].params) {
            if arg != old {
                *arg = Known::anything(self.function.ty(param), arg.is_uniform());
            }
        }
        path
    }

    /// Whoever left a loop before its last round has other values than those that are kept.
    fn forget_values_of(&mut self, blocks: &[Block], were_parted: bool) {
        for &block in blocks {
            let results = self.script.lines[block].iter().flat_map(|&inst| &self.function.insts[inst].results);
            for &value in self.function.blocks[block].params.iter().chain(results) {
                let is_uniform = !were_parted && self.known(value).is_uniform();
                self.values[value] = Some(Known::anything(self.function.ty(value), is_uniform));
            }
        }
    }

    fn block(&mut self, block: Block) -> Option<()> {
        let (mut path, data) = (self.waiting.remove(&block)?, &self.function.blocks[block]);
        path.parted.remove(&Some(block));
        for (&param, arg) in data.params.iter().zip(std::mem::take(&mut path.args)) {
            self.values[param] = Some(arg);
        }
        for &inst in &self.script.lines[block] {
            self.instruction(inst, &mut path);
            (self.judge.steps < self.most_steps).then_some(())?;
        }
        match &data.terminator {
            Terminator::Jump(edge) => self.follow(block, edge, path),
            Terminator::Branch { condition, edges, .. } => self.branch(block, &self.known(*condition), edges, path),
            Terminator::Return(_) => match &mut self.returned {
                Some(earlier) => self.judge.steps += earlier.join(path),
                none => *none = Some(path),
            },
        }
        self.judge.steps += OVERHEAD;
        (self.judge.steps < self.most_steps).then_some(())
    }

    fn branch(&mut self, block: Block, condition: &Known, edges: &[Edge; 2], mut path: Path) {
        let masks = [TRUE, 0].map(|way| {
            let may_go = |item: usize| Interval::exactly(way).is_within(condition.of(item));
            match condition {
                Known::Each(_) => Some((0..self.items).map(|item| path.mask[item] && may_go(item)).collect::<Mask>())
                    .filter(|mask| mask.contains(&true)),
                _ => may_go(0).then(|| path.mask.clone()),
            }
        });
        self.judge.steps += condition.count();
        match masks {
            [Some(first), Some(second)] => {
                path.parted.extend((!condition.is_uniform()).then(|| self.script.joins.parent(block)));
                self.follow(block, &edges[0], Path { mask: first, ..path.clone() });
                self.follow(block, &edges[1], Path { mask: second, ..path });
            }
            [first, _] => self.follow(block, &edges[usize::from(first.is_none())], path),
        }
    }

    fn follow(&mut self, from: Block, edge: &Edge, mut path: Path) {
        let (loops, params) = (&self.script.loops, &self.function.blocks[edge.target].params);
        for each in loops.around(from).take_while(|&each| !loops.contains(each, edge.target)) {
            *self.left.entry(each).or_default() |= !path.parted.is_empty();
        }
        let given = |(&param, &arg): (&Value, &Value)| match self.script.relevant.contains(param) {
            true => self.known(arg),
            false => Known::anything(self.function.ty(param), false),
        };
        path.args = params.iter().zip(&edge.args).map(given).collect();
        match self.waiting.get_mut(&edge.target) {
            Some(earlier) => self.judge.steps += earlier.join(path),
            None => _ = self.waiting.insert(edge.target, path),
        }
    }

    fn known(&self, value: Value) -> Known {
        let ty = self.function.ty(value);
        match self.function.def(value) {
            ValueDef::Const(bits) => Known::number(ty, bits),
            ValueDef::SlotAddress(_) | ValueDef::GlobalAddress(_) => Known::number(ty, 0),
            _ => self.values[value].clone().unwrap_or_else(|| Known::anything(ty, false)),
        }
    }

    fn instruction(&mut self, inst: Inst, path: &mut Path) {
        let data = &self.function.insts[inst];
        if let Some(guard) = data.guard.filter(|_| self.script.accesses.contains_key(&inst)) {
            let visit =
                Visit { inst, pointer: self.known(data.args[0]), guard: self.known(guard), mask: path.mask.clone() };
            self.judge.visit(visit, path).hash(self.round.get_or_insert_default());
        } else if data.op == Op::Barrier {
            self.barrier(data, path);
        } else if let (true, Some(ValueDef::SlotAddress(slot))) =
            (data.op.is_declaration(), data.args.first().map(|&it| self.function.def(it)))
            && let Some(writers) = self.script.slots.get(&slot).and_then(|object| path.writers.get_mut(object))
        {
            self.judge.steps += writers.len() / 64;
            Rc::make_mut(writers).fill(NOBODY);
        }
        for &result in data.results.iter().filter(|&&result| self.script.relevant.contains(result)) {
            let known = self.result(data, self.function.ty(result));
            self.judge.steps += known.count();
            self.values[result] = Some(known);
        }
        self.judge.steps += OVERHEAD;
    }

    fn barrier(&mut self, barrier: &InstData, path: &mut Path) {
        if !path.parted.is_empty() || path.mask.contains(&false) {
            self.judge.forget_local_memory();
        }
        self.judge.steps += path.settle(|object| self.script.props[&object].is_local);
        if self.known(barrier.args[0]).of(0).as_number().is_some_and(|flags| flags as u32 & LOCAL_FENCE != 0) {
            self.judge.find_meetings(std::mem::take(&mut path.visits));
        }
    }

    fn result(&mut self, inst: &InstData, ty: Type) -> Known {
        match inst.op {
            Op::Gang(GangOp::Argument(_)) if ty == Type::Ptr => Known::number(ty, 0),
            Op::Gang(GangOp::Argument(offset)) if ty.is_int() => {
                Known::number(ty, self.premises.argument(self.launch, offset, ty))
            }
            Op::Gang(GangOp::Argument(_)) => Known::anything(ty, true),
            Op::Query(query, dimension) => self.query(query, dimension.into()),
            Op::Load(access) if !matches!(access.space, Space::Private | Space::Generic) && !access.volatile => {
                Known::anything(ty, inst.operands().all(|operand| self.known(operand).is_uniform()))
            }
            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Cast(_) | Op::Select | Op::Offset { .. } => {
                let args: SmallVec<[Known; 3]> = inst.args.iter().map(|&arg| self.known(arg)).collect();
                Known::apply(inst.op, self.function.ty(inst.args[0]), ty, &args)
            }
            _ => Known::anything(ty, false),
        }
    }

    fn query(&self, query: Query, d: usize) -> Known {
        let geometry = self.launch.geometry;
        let [offset, global, local] = [geometry.offset, geometry.global, geometry.local].map(|it| i128::from(it[d]));
        let (last_group, before) = ((global - 1) / local, geometry.local[..d].iter().product::<u64>() as i128);
        let ids = |first: i128, spread: i128| match (self.items, local) {
            _ if first + global > i64::MAX.into() => Known::anything(Type::I64, false),
            (1, _) | (_, 1) => {
                Known::within(Interval::new(first, first + (global - 1).min(spread + local - 1)), local == 1)
            }
            (items, _) => Known::of_each(items, |item| {
                let least = first + item as i128 / before % local;
                Interval::new(least, least + spread)
            }),
        };
        let number = |number: i128| Known::number(Type::I64, number as u64);
        match query {
            Query::GlobalId => ids(offset, last_group * local),
            Query::LocalId => ids(0, 0),
            Query::GroupId => Known::Uniform(Interval::new(0, last_group)),
            Query::LocalSize if global % local != 0 => Known::Uniform(Interval::new(1, local)),
            Query::LocalSize | Query::EnqueuedLocalSize => number(local),
            Query::GlobalSize => number(global),
            Query::NumGroups => number(last_group + 1),
            Query::GlobalOffset => number(offset),
            Query::WorkDim => number(geometry.dimensions.into()),
            _ => Known::anything(Type::I64, false),
        }
    }
}
