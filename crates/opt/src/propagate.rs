//! One walk over the dominator tree that folds and numbers values, and follows only the edges that can be taken.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::address::{Address, TableEntry};
use crate::rewrite::Rewriter;
use crate::{Globals, Stage, params};
use clarify_ir::analysis::{Cfg, Dominators};
use clarify_ir::{Block, Check, Function, Inst, Loc, Op, Space, Terminator, Type, Value, ValueDef};

/// Says whether it removed an edge.
pub fn propagate(function: &mut Function, cfg: &Cfg, globals: &Globals, stage: Stage) -> bool {
    let dominators = Dominators::new(cfg);
    let mut walk = Walk {
        rewriter: Rewriter::new(function, &dominators, stage),
        globals,
        dominators: &dominators,
        loads: FxHashMap::default(),
        branch_checks: FxHashMap::default(),
        memory: 0,
        memory_states: 0,
    };
    let mut visited = EntitySet::new();
    let mut memory_after = SecondaryMap::<Block, u32>::new();
    let mut removed_edge = false;
    for &block in &dominators.preorder {
        let function = &mut *walk.rewriter.builder.function;
        let is_pending = |from: Block| cfg.position(from) >= cfg.position(block);
        let is_taken = |from: Block| function.blocks[from].terminator.successors().any(|to| to == block);
        let mut sources = cfg.predecessors(block).to_vec();
        sources.retain(|&from| is_pending(from) || visited.contains(from) && is_taken(from));
        if block != function.entry && sources.iter().all(|&from| dominators.dominates(block, from)) {
            continue;
        }
        visited.insert(block);
        // With only pending sources the block may yet prove unreachable, where a value could come to define itself.
        if !sources.iter().all(|&from| is_pending(from)) {
            params::replace_trivial(function, block, &sources);
        }
        match sources[..] {
            [first, ..]
                if sources.iter().all(|&from| !is_pending(from) && memory_after[from] == memory_after[first]) =>
            {
                walk.memory = memory_after[first];
            }
            _ => walk.clobber_memory(),
        }
        removed_edge |= walk.visit_block(block);
        memory_after[block] = walk.memory;
    }
    params::remove_replaced(function, cfg);
    removed_edge
}

/// The operation, address, mask, type and number of results, and the state of memory.
type LoadKey = (Op, Value, Option<Value>, Type, usize, u32);

struct Walk<'a> {
    rewriter: Rewriter<'a>,
    globals: &'a Globals,
    dominators: &'a Dominators,
    loads: FxHashMap<LoadKey, (Inst, Block)>,
    branch_checks: FxHashMap<(Value, Loc), Block>,
    /// Two places with the same number have no write between them.
    memory: u32,
    memory_states: u32,
}

impl Walk<'_> {
    fn function(&mut self) -> &mut Function {
        self.rewriter.builder.function
    }

    fn clobber_memory(&mut self) {
        self.memory_states += 1;
        self.memory = self.memory_states;
    }

    fn visit_block(&mut self, block: Block) -> bool {
        self.rewriter.builder.block = block;
        for inst in std::mem::take(&mut self.function().blocks[block].insts) {
            let function = self.function();
            let mut data = function.insts[inst].clone();
            data.operands_mut().for_each(|operand| *operand = function.resolve(*operand));
            function.insts[inst] = data;
            self.visit(inst);
        }
        self.visit_terminator(block)
    }

    fn visit(&mut self, inst: Inst) {
        let function = self.rewriter.function();
        let data = &function.insts[inst];
        if self.rewriter.stage.is_pure(function, data) {
            return self.rewriter.visit(inst);
        }
        let is_gone = match data.op {
            Op::Load(access) if !access.volatile => self.fold_load(inst) || self.merge_load(inst),
            Op::Check(_) => function.as_const(data.args[0]) == Some(0) || self.repeats_branch_check(inst),
            op if op.is_pure() => false,
            _ => {
                self.clobber_memory();
                false
            }
        };
        if !is_gone {
            self.rewriter.builder.keep(inst);
        }
    }

    /// A `switch` is a chain of branches, of which only the first need be checked.
    fn repeats_branch_check(&mut self, inst: Inst) -> bool {
        let (data, block) = (&self.rewriter.function().insts[inst], self.rewriter.builder.block);
        let (Op::Check(Check::UnwrittenBranch), None) = (data.op, data.mask) else { return false };
        let last = self.branch_checks.insert((data.args[0], data.loc), block);
        last.is_some_and(|last| self.dominators.dominates(last, block))
    }

    fn fold_load(&mut self, inst: Inst) -> bool {
        let function = self.rewriter.function();
        let load = &function.insts[inst];
        let address = Address::of(function, load.args[0]);
        let Some(entries) = address.look_up(function, load, self.globals, self.rewriter.stage) else { return false };
        for (result, entry) in load.results.clone().into_iter().zip(entries) {
            let ty = self.function().ty(result);
            let value = match entry {
                TableEntry::Bits(bits) => self.function().constant(ty, bits),
                TableEntry::Pointer(global, offset) => {
                    let base = self.function().fixed(ty, ValueDef::GlobalAddress(global));
                    self.rewriter.offset_bytes(base, offset)
                }
            };
            self.function().replace(result, value);
        }
        true
    }

    fn merge_load(&mut self, inst: Inst) -> bool {
        let (function, block) = (&mut *self.rewriter.builder.function, self.rewriter.builder.block);
        let load = &function.insts[inst];
        if !self.rewriter.stage.is_optional_load(load) {
            return false;
        }
        let is_constant = load.op.access().is_some_and(|access| access.space == Space::Constant);
        let memory = if is_constant { 0 } else { self.memory };
        let key = (load.op, load.args[0], load.mask, function.ty(load.results[0]), load.results.len(), memory);
        let Some(&(earlier, _)) = self.loads.get(&key).filter(|(_, home)| self.dominators.dominates(*home, block))
        else {
            self.loads.insert(key, (inst, block));
            return false;
        };
        for (old, new) in load.results.clone().into_iter().zip(function.insts[earlier].results.clone()) {
            function.replace(old, new);
        }
        true
    }

    /// Says whether a branch became a jump.
    fn visit_terminator(&mut self, block: Block) -> bool {
        let function = self.rewriter.function();
        let Terminator::Branch { condition, mut edges, loc } = function.blocks[block].terminator.clone() else {
            return false;
        };
        let mut condition = function.resolve(condition);
        if let Some(opposite) = self.rewriter.negated(condition) {
            condition = opposite;
            edges.reverse();
        }
        let is_idle = edges[0] == edges[1] && self.rewriter.stage.is_checked();
        let known = function.as_const(condition).or((is_idle || self.rewriter.is_undef(condition)).then_some(0));
        self.function().blocks[block].terminator = match known {
            Some(bits) => Terminator::Jump(edges[usize::from(bits == 0)].clone()),
            None => Terminator::Branch { condition, edges, loc },
        };
        known.is_some()
    }
}
