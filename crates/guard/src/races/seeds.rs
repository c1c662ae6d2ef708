//! Finds the reads that only seed a compare-exchange retry loop on the same address.
//!
//! Such a read is a guess, which the compare-exchange tests. Its value may form the loop's operands and decide whether
//! to try at all. Where the exchange has succeeded, the last guess is known to be right, and may be used for anything.

use clarify_ir::analysis::{CallGraph, Cfg, Flow, Loop, PostDominators};
use clarify_ir::{
    Access, AtomicOp, BinaryOp, Block, CastOp, CompareOp, FuncRef, Function, Inst, InstData, Module, Op, Slot, Space,
    Terminator, Type, Value, ValueDef,
};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::{InstRef, moved_bytes};

/// Addresses are not compared, nor conditions taken apart, beyond this depth.
const DEEPEST: u32 = 12;

/// The places of a compare-exchange's operands.
const EXPECTED: usize = 3;
const DESIRED: usize = 4;

fn is_exchange(inst: &InstData) -> bool {
    matches!(inst.op, Op::Atomic(AtomicOp::CompareExchange, _))
}

/// The private variable that a load or store is to.
fn slot_of(function: &Function, inst: &InstData) -> Option<Slot> {
    matches!(inst.op, Op::Load(_) | Op::Store(_)).then_some(())?;
    if let ValueDef::SlotAddress(slot) = function.def(function.offset_chain(inst.args[0]).0) {
        Some(slot)
    } else {
        None
    }
}

pub fn find(module: &Module, functions: &[FuncRef]) -> FxHashSet<InstRef> {
    let mut seeds = FxHashSet::default();
    for &id in functions.iter().filter(|&&id| module.functions[id].insts.values().any(is_exchange)) {
        let code = Code::new(module, &module.functions[id]);
        let is_seed = |&load: &Inst| Retry::new(&code, load).is_some_and(|retry| retry.has_no_other_use());
        seeds.extend(code.flow.cfg.insts(code.function).filter(is_seed).map(|load| (id, load)));
    }
    seeds
}

#[derive(Clone, Copy)]
enum Use {
    Operand(Inst),
    Condition(Block),
    Returned(Block),
    /// By this edge of the block, to this parameter.
    Passed(Block, usize, Value),
}

struct Code<'a> {
    module: &'a Module,
    function: &'a Function,
    flow: Flow<'a>,
    joins: PostDominators,
    homes: SecondaryMap<Inst, Option<Block>>,
    uses: SecondaryMap<Value, Vec<Use>>,
    exchanges: Vec<Inst>,
    /// What is stored to each private variable that stays in memory, and what is loaded from it.
    slots: SecondaryMap<Slot, [Vec<Value>; 2]>,
}

impl<'a> Code<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Code<'a> {
        let flow = Flow::new(function);
        let (mut homes, mut uses) = (SecondaryMap::new(), SecondaryMap::<Value, Vec<Use>>::new());
        let mut slots = SecondaryMap::<Slot, [Vec<Value>; 2]>::new();
        for &block in &flow.cfg.order {
            let data = &function.blocks[block];
            for &inst in &data.insts {
                homes[inst] = Some(block);
                if let Some(slot) = slot_of(function, &function.insts[inst]) {
                    slots[slot][0].extend(&function.insts[inst].args[1..]);
                    slots[slot][1].extend(&function.insts[inst].results);
                }
                if !function.insts[inst].op.is_onlooker() {
                    function.insts[inst].args.iter().for_each(|&arg| uses[arg].push(Use::Operand(inst)));
                }
            }
            let returns = matches!(data.terminator, Terminator::Return(_));
            let own = if returns { Use::Returned(block) } else { Use::Condition(block) };
            data.terminator.own_operands().iter().for_each(|&operand| uses[operand].push(own));
            for &param in &data.params {
                flow.incoming(param)
                    .iter()
                    .for_each(|&(from, edge, arg)| uses[arg].push(Use::Passed(from, edge, param)));
            }
        }
        let exchanges = flow.cfg.insts(function).filter(|&inst| is_exchange(&function.insts[inst])).collect();
        Code { module, function, joins: PostDominators::new(function, &flow.cfg), flow, homes, uses, exchanges, slots }
    }

    fn home(&self, inst: Inst) -> Block {
        self.homes[inst].expect("it is reachable")
    }

    /// A macro may spell one address twice, loads and all.
    fn are_alike(&self, a: Value, b: Value, depth: u32) -> bool {
        let alike = |(a, b): (&InstData, &InstData)| {
            a.op == b.op
                && (a.op.is_pure() || matches!(a.op, Op::Load(_)))
                && a.args.iter().zip(&b.args).all(|(&a, &b)| self.are_alike(a, b, depth + 1))
        };
        let made = |value| {
            let inst = self.function.defining_inst(value)?;
            Some((inst, inst.results.iter().position(|&result| result == value)))
        };
        a == b || depth < DEEPEST && made(a).zip(made(b)).is_some_and(|(a, b)| a.1 == b.1 && alike((a.0, b.0)))
    }

    fn reads_within(&self, load: &InstData, exchange: &InstData) -> bool {
        let [(a, a_offset), (b, b_offset)] =
            [load, exchange].map(|access| self.function.constant_offset(access.args[0]));
        let [read, exchanged] = [load, exchange].map(|access| i64::from(moved_bytes(self.function, access)));
        (0..=exchanged - read).contains(&a_offset.wrapping_sub(b_offset)) && self.are_alike(a, b, 0)
    }

    fn is_invariant(&self, value: Value, repeated: Loop, depth: u32) -> bool {
        match self.function.def(value) {
            ValueDef::Param(block) => !self.flow.loops.contains(repeated, block),
            ValueDef::Result(inst) if self.flow.loops.contains(repeated, self.home(inst)) => {
                let InstData { op, args, .. } = &self.function.insts[inst];
                (op.is_pure() || matches!(op, Op::Load(_)))
                    && depth < DEEPEST
                    && args.iter().all(|&arg| self.is_invariant(arg, repeated, depth + 1))
            }
            _ => true,
        }
    }

    /// The loop that repeats a compare-exchange on one address until what it finds there will do.
    fn retry_loop(&self, exchange: Inst) -> Option<Loop> {
        let (data, repeated) = (&self.function.insts[exchange], self.flow.loops.innermost(self.home(exchange))?);
        let looks =
            |it: &InstData| it.results == data.results || matches!(it.op, Op::Load(_)) && self.reads_within(it, data);
        let retries = self.is_invariant(data.args[0], repeated, 0)
            && self.function.as_const(data.args[EXPECTED]).is_none()
            && self.flow.exits(repeated).any(|(condition, _)| self.flow.depends_on(condition, looks));
        retries.then_some(repeated)
    }

    /// These values, and those whose bits they may be put together from.
    fn sources(&self, values: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
        let (mut pending, mut sources): (Vec<_>, _) = (values.into_iter().collect(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            let made = self.function.defining_inst(value);
            match made.map(|inst| (inst.op, &inst.args)) {
                _ if self.function.as_const(value).is_some() || !sources.insert(value) => {}
                Some((Op::Cast(CastOp::Bitcast | CastOp::Zext | CastOp::Trunc) | Op::Mark(_), args)) => {
                    pending.push(args[0])
                }
                Some((Op::Binary(BinaryOp::Shl | BinaryOp::ShrU), args)) => pending.push(args[0]),
                Some((Op::Binary(BinaryOp::Or), args)) => pending.extend(args),
                Some(_) => pending
                    .extend(made.and_then(|it| slot_of(self.function, it)).iter().flat_map(|&it| &self.slots[it][0])),
                None => pending.extend(self.flow.incoming(value).iter().map(|&(.., arg)| arg)),
            }
        }
        sources
    }

    /// The loads that may see what a store to a private variable leaves there.
    fn readers(&self, store: &InstData) -> Option<&[Value]> {
        slot_of(self.function, store).filter(|_| store.op.writes_memory()).map(|slot| &self.slots[slot][1][..])
    }

    /// Whether it does nothing but give its results.
    fn only_computes(&self, inst: &InstData) -> bool {
        let is_quiet = |inst: &InstData| match inst.op {
            Op::Store(access) => access.space == Space::Private,
            Op::Call(callee) => self.module.functions[callee].has_body(),
            op => op.is_pure() || op.is_declaration() || op.is_onlooker() || matches!(op, Op::Load(_) | Op::Check(_)),
        };
        let Op::Call(callee) = inst.op else { return is_quiet(inst) && !inst.op.writes_memory() };
        let mut reached = CallGraph::new(self.module, callee).order.into_iter().map(|id| &self.module.functions[id]);
        is_quiet(inst) && reached.all(|it| Cfg::new(it).insts(it).all(|inst| is_quiet(&it.insts[inst])))
    }
}

/// A load, and the compare-exchanges on its address.
struct Retry<'a> {
    code: &'a Code<'a>,
    load: Inst,
    exchanges: Vec<Inst>,
    /// The load is in a loop that retries one of them.
    is_repeated: bool,
    /// The comparisons of what an exchange found with what it expected.
    tests: FxHashSet<Value>,
    /// The values that hold the present guess, or what is to replace it.
    guesses: FxHashSet<Value>,
    /// The blocks that are reached only by a successful exchange.
    confirmed: EntitySet<Block>,
}

impl<'a> Retry<'a> {
    fn new(code: &'a Code<'a>, load: Inst) -> Option<Retry<'a>> {
        let (insts, home) = (&code.function.insts, code.home(load));
        matches!(insts[load].op, Op::Load(access) if access.space != Space::Private).then_some(())?;
        let exchanges: Vec<_> =
            code.exchanges.iter().copied().filter(|&it| code.reads_within(&insts[load], &insts[it])).collect();
        let loops: Vec<_> = exchanges.iter().filter_map(|&exchange| code.retry_loop(exchange)).collect();
        let operands = |index| exchanges.iter().map(move |&exchange| insts[exchange].args[index]);
        let expected = code.sources(operands(EXPECTED));
        let is_repeated = loops.iter().any(|&repeated| code.flow.loops.contains(repeated, home));
        let is_expected = insts[load].results.iter().any(|result| expected.contains(result));
        (is_repeated || is_expected && !loops.is_empty()).then_some(())?;

        let (mut tests, mut guesses) =
            (FxHashSet::default(), code.sources(operands(EXPECTED).chain(operands(DESIRED))));
        for inst in code.flow.cfg.insts(code.function).map(|inst| &insts[inst]).filter(|it| equality(it.op).is_some()) {
            let sides = [0, 1].map(|side| code.sources([inst.args[side]]));
            let was_found = |side: usize| exchanges.iter().any(|&it| sides[side].contains(&insts[it].results[0]));
            if (0..2).any(|side| was_found(side) && !sides[1 - side].is_disjoint(&expected)) {
                tests.insert(inst.results[0]);
                guesses.extend(sides.into_iter().flatten());
            }
        }
        let mut retry = Retry { code, load, exchanges, is_repeated, tests, guesses, confirmed: EntitySet::new() };
        // A flag that is set on success may be tested above the place that sets it.
        for &block in code.flow.cfg.order.iter().chain(&code.flow.cfg.order) {
            if !code.flow.dominators.dominates(block, home) && retry.follows_success(block) {
                retry.confirmed.insert(block);
            }
        }
        Some(retry)
    }

    fn follows_success(&self, block: Block) -> bool {
        let is_confirmed = |&from: &Block| {
            let edges = self.code.function.blocks[from].terminator.successors().enumerate();
            self.code.flow.dominators.dominates(block, from)
                || edges.filter(|&(_, target)| target == block).all(|(edge, _)| self.confirms(from, edge))
        };
        self.code.flow.dominators.parent(block).is_some_and(|parent| self.confirmed.contains(parent))
            || self.code.flow.cfg.predecessors(block).iter().all(is_confirmed)
    }

    fn confirms(&self, from: Block, edge: usize) -> bool {
        self.confirms_on(from, edge, &mut Vec::new())
    }

    fn confirms_on(&self, from: Block, edge: usize, path: &mut Vec<(Value, bool)>) -> bool {
        self.confirmed.contains(from)
            || self
                .code
                .flow
                .condition(from)
                .is_some_and(|(condition, _)| self.means_success(condition, edge == 0, path))
    }

    /// Whether an exchange has succeeded if this value is true, or else if it is false. That is supposed of those on
    /// the `path` to it.
    fn means_success(&self, value: Value, holds: bool, path: &mut Vec<(Value, bool)>) -> bool {
        let function = self.code.function;
        if path.contains(&(value, holds)) || path.len() > DEEPEST as usize {
            return path.len() <= DEEPEST as usize;
        }
        path.push((value, holds));
        let is_bool = function.ty(value) == Type::Bool;
        let means = match (function.def(value), function.defining_inst(value).map(|it| (it.op, &it.args[..]))) {
            (ValueDef::Const(bits), _) => (bits != 0) != holds,
            (ValueDef::Param(block), _) if block != function.entry => {
                let mut incoming = self.code.flow.incoming(value).iter();
                incoming.all(|&(from, edge, arg)| {
                    self.means_success(arg, holds, path) || self.confirms_on(from, edge, path)
                })
            }
            (_, Some((op, _))) if self.tests.contains(&value) => equality(op) == Some(holds),
            (_, Some((op @ Op::Compare(CompareOp::Eq | CompareOp::Ne), &[a, b])))
                if function.as_const(b) == Some(0) =>
            {
                self.means_success(a, equality(op) != Some(holds), path)
            }
            (_, Some((Op::Cast(CastOp::Zext | CastOp::Sext) | Op::Mark(_), &[a, ..]))) => {
                self.means_success(a, holds, path)
            }
            (_, Some((Op::Binary(BinaryOp::Xor), &[a, b]))) if is_bool && function.as_const(b) == Some(1) => {
                self.means_success(a, !holds, path)
            }
            (_, Some((Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), args))) if is_bool => {
                let mut parts = args.iter().map(|&part| self.means_success(part, holds, path));
                if (op == BinaryOp::And) == holds { parts.any(|it| it) } else { parts.all(|it| it) }
            }
            _ => false,
        };
        path.pop();
        means
    }

    fn is_confirmed(&self, usage: Use) -> bool {
        match usage {
            Use::Operand(inst) => self.confirmed.contains(self.code.home(inst)),
            Use::Condition(block) | Use::Returned(block) => self.confirmed.contains(block),
            Use::Passed(from, edge, _) => self.confirms(from, edge),
        }
    }

    /// Follows what is made from the load. A stale value may come from an earlier guess than the one that succeeded.
    fn has_no_other_use(&self) -> bool {
        let Code { function, flow, uses, .. } = self.code;
        let mut pending: Vec<_> = function.insts[self.load].results.iter().map(|&it| (it, !self.is_repeated)).collect();
        let mut seen = FxHashSet::default();
        while let Some((value, is_stale)) = pending.pop() {
            if !seen.insert((value, is_stale)) {
                continue;
            }
            for &usage in uses[value].iter().filter(|&&usage| is_stale || !self.is_confirmed(usage)) {
                match usage {
                    Use::Passed(.., param) => {
                        pending.push((param, !self.guesses.contains(&param) && (is_stale || self.accumulates(param))));
                    }
                    Use::Condition(block) => match self.chosen_at(block) {
                        Some(chosen) => pending.extend(chosen.into_iter().map(|param| (param, is_stale))),
                        None => return false,
                    },
                    Use::Operand(inst) if self.exchanges.contains(&inst) => {
                        let is_retried = flow
                            .loops
                            .innermost(self.code.home(inst))
                            .is_some_and(|repeated| !flow.loops.contains(repeated, self.code.home(self.load)));
                        if is_stale && is_retried {
                            return false;
                        }
                    }
                    Use::Operand(inst) => {
                        let inst = &function.insts[inst];
                        if let Some(readers) = self.code.readers(inst) {
                            pending.extend(readers.iter().map(|&it| (it, is_stale && !self.guesses.contains(&it))));
                            continue;
                        }
                        let is_table = |access: Access| matches!(access.space, Space::Constant | Space::Private);
                        let is_address = inst.op.access().is_some_and(|access| !is_table(access));
                        if is_address || !self.code.only_computes(inst) {
                            return false;
                        }
                        pending.extend(inst.results.iter().map(|&result| (result, is_stale)));
                    }
                    Use::Returned(_) => return false,
                }
            }
        }
        true
    }

    /// Whether a parameter takes a value from one round into the work of the next.
    fn accumulates(&self, param: Value) -> bool {
        matches!(self.code.function.def(param), ValueDef::Param(block) if self.code.flow.loops.headed_by(block).is_some())
            && self.code.uses[param].iter().any(|&usage| matches!(usage, Use::Operand(_)) && !self.is_confirmed(usage))
    }

    /// The values that a block's branch chooses. `None` if it decides on more than values and whether to try.
    fn chosen_at(&self, fork: Block) -> Option<Vec<Value>> {
        let (function, join) = (self.code.function, self.code.joins.parent(fork));
        if (0..2).any(|edge| !self.confirmed.contains(fork) && self.confirms(fork, edge)) {
            return Some(Vec::new());
        }
        let (mut pending, mut seen) = (Vec::from_iter(function.blocks[fork].terminator.successors()), EntitySet::new());
        let (mut chosen, mut tries) = (Vec::new(), false);
        while let Some(block) = pending.pop() {
            let data = &function.blocks[block];
            if !seen.insert(block) {
                continue;
            }
            chosen.extend(&data.params);
            if Some(block) == join {
                continue;
            }
            pending.extend(data.terminator.successors());
            let is_free = self.confirmed.contains(block) && !self.confirmed.contains(fork);
            for (inst, data) in data.insts.iter().map(|inst| (inst, &function.insts[*inst])).filter(|_| !is_free) {
                let is_try = self.exchanges.contains(inst);
                tries |= is_try;
                let readers = self.code.readers(data).inspect(|&readers| chosen.extend(readers));
                (is_try || readers.is_some() || data.op == Op::Fence || self.code.only_computes(data)).then_some(())?;
            }
        }
        Some(if tries { Vec::new() } else { chosen })
    }
}

/// For a test of equality: its result if the operands are equal.
fn equality(op: Op) -> Option<bool> {
    match op {
        Op::Compare(CompareOp::Eq | CompareOp::Feq) => Some(true),
        Op::Compare(CompareOp::Ne | CompareOp::Fne) => Some(false),
        _ => None,
    }
}
