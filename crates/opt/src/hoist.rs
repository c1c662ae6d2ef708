//! Takes out of a loop the loads that give the same in every round. LLVM cannot, once they have become gang code.

use clarify_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clarify_ir::{Block, Builder, Function, Inst, InstData, Op, Space, Value, pass, variables};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::canonicalise_loops;

/// Checks have been added, and the loops are in canonical form and stay so. A faulty load that moves is counted once,
/// not each round.
pub fn hoist_loads(function: &mut Function) {
    pass::on_function("opt.hoist", function, hoist);
}

fn hoist(function: &mut Function) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    if loops.all.is_empty() {
        return;
    }
    let mut mover = Mover { homes: variables::defining_blocks(function, &cfg), function, loops: &loops, dominators };
    for id in loops.all.keys() {
        let moved = mover.invariants(id, None);
        mover.move_out(id, &moved, mover.preheader(id));
    }
    // A loop with its test at the top may not run at all. Only the innermost are given a test beforehand.
    let parents: FxHashSet<Loop> = loops.all.values().filter_map(|data| data.parent).collect();
    let mut has_new_edges = false;
    for (id, data) in loops.all.iter().filter(|&(id, _)| !parents.contains(&id)) {
        let moved = mover.invariants(id, Some(data.header));
        if !moved.is_empty()
            && let Some(entered) = mover.test_beforehand(id)
        {
            mover.move_out(id, &moved, entered);
            has_new_edges = true;
        }
    }
    if has_new_edges {
        canonicalise_loops(function);
    }
}

struct Mover<'a> {
    function: &'a mut Function,
    loops: &'a Loops,
    dominators: Dominators,
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Mover<'_> {
    fn preheader(&self, id: Loop) -> Block {
        self.dominators.parent(self.loops.all[id].header).expect("no loop holds the entry")
    }

    fn move_out(&mut self, id: Loop, moved: &EntitySet<Inst>, to: Block) {
        for &block in &self.loops.all[id].blocks {
            let leaving: Vec<_> = self.function.blocks[block].insts.extract_if(.., |it| moved.contains(*it)).collect();
            let results = leaving.iter().flat_map(|&inst| &self.function.insts[inst].results);
            results.for_each(|&result| self.homes[result] = Some(to));
            self.function.blocks[to].insts.extend(leaving);
        }
    }

    /// Copies the header's test into the preheader, and gives a block that runs only if the first round will.
    fn test_beforehand(&mut self, id: Loop) -> Option<Block> {
        let (preheader, function) = (self.preheader(id), &mut *self.function);
        let header = function.blocks[self.loops.all[id].header].clone();
        header.insts.iter().all(|&inst| function.insts[inst].op.is_pure()).then_some(())?;
        let mut test = header.terminator;
        let staying = test.edges().iter().position(|edge| self.loops.contains(id, edge.target))?;

        let way_in = function.blocks[preheader].terminator.clone();
        let mut firsts: FxHashMap<_, _> = header.params.into_iter().zip(way_in.operands()).collect();
        let mut builder = Builder::new(function, preheader);
        for inst in header.insts {
            let InstData { op, mut args, results, .. } = builder.function.insts[inst].clone();
            args.iter_mut().for_each(|arg| *arg = *firsts.get(arg).unwrap_or(arg));
            firsts.insert(results[0], builder.value(op, &args, builder.function.ty(results[0])));
        }
        let entered = function.add_block();
        test.edges_mut()[staying] = entered.into();
        test.operands_mut().for_each(|operand| *operand = *firsts.get(operand).unwrap_or(operand));
        (function.blocks[preheader].terminator, function.blocks[entered].terminator) = (test, way_in);
        Some(entered)
    }

    /// The loads to move, and what computes their addresses. The first round is taken to get past the block `passed`.
    fn invariants(&self, id: Loop, passed: Option<Block>) -> EntitySet<Inst> {
        let Mover { function, loops, dominators, homes } = self;
        let blocks = &loops.all[id].blocks;
        let insts =
            || blocks.iter().flat_map(|&block| function.blocks[block].insts.iter().map(move |&inst| (block, inst)));
        let is_stable = |space| !insts().any(|(_, inst)| may_change(&function.insts[inst], space));
        let stable: Vec<_> =
            [Space::Global, Space::Constant, Space::Local].into_iter().filter(|&it| is_stable(it)).collect();
        let ends_round = |&&block: &&Block| {
            let mut successors = function.blocks[block].terminator.successors();
            passed != Some(block) && successors.any(|next| next == loops.all[id].header || !loops.contains(id, next))
        };
        let ends: Vec<_> = blocks.iter().filter(ends_round).collect();

        let (mut fixed, mut candidates) = (EntitySet::new(), Vec::new());
        for (block, inst) in insts().filter(|_| !stable.is_empty()) {
            let data = &function.insts[inst];
            let is_outside = |value: Value| homes[value].is_none_or(|home| !loops.contains(id, home));
            let may_move = || match data.op {
                Op::Load(access) => {
                    let always_runs = || ends.iter().all(|&&end| dominators.dominates(block, end));
                    !access.volatile && stable.contains(&access.space) && always_runs()
                }
                op => op.is_pure(),
            };
            if data.operands().all(|operand| fixed.contains(operand) || is_outside(operand)) && may_move() {
                fixed.extend(data.results.iter().copied());
                candidates.push(inst);
            }
        }
        let (mut needed, mut moved) = (EntitySet::new(), EntitySet::new());
        for inst in candidates.into_iter().rev() {
            let data = &function.insts[inst];
            if !data.op.is_pure() || needed.contains(data.results[0]) {
                needed.extend(data.operands());
                moved.insert(inst);
            }
        }
        moved
    }
}

/// A loop that is watched for races may be waiting for another work-item's write, and so must go on looking.
fn may_change(inst: &InstData, space: Space) -> bool {
    match inst.op {
        Op::Store(access) => space != Space::Constant && [space, Space::Generic].contains(&access.space),
        Op::Load(access) => access.volatile,
        Op::Check(_) | Op::Gang(_) => false,
        op => !op.is_pure(),
    }
}
