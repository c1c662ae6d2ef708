//! Runs one work-group in the abstract, to prove what no formula describes: butterflies, partners by xor, arrays that
//! swap roles, tables that are filled before they are read.
//!
//! Each work-item has an interval for each value. What rests on data or on the group is a wide one, so the rehearsal
//! stands for every work-group of the launch. A work-item that cannot tell which way a branch goes takes both. Only local
//! and private memory are judged.

mod known;
mod memory;
mod path;
mod run;

use clarify_ir::analysis::{Cfg, Dominators, Loops, PostDominators};
use clarify_ir::{Block, Event, FuncRef, Function, Inst, Module, Op, Slot, Space, Terminator, Value, ValueDef};
use clarify_solver::{Bindings, Premises};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{Need, Needs, Size};
use crate::pointees::{Numbers, Pointees};
use crate::{Object, Subject};

/// What there is to rehearse in a kernel.
pub struct Script {
    root: FuncRef,
    order: Vec<Block>,
    loops: Loops,
    joins: PostDominators,
    /// The local and private objects, by their numbers.
    props: FxHashMap<u32, Prop>,
    slots: FxHashMap<Slot, u32>,
    /// The indices of the arguments in global memory.
    buffers: Vec<u32>,
    /// With those of the objects that each may reach.
    accesses: FxHashMap<Inst, Numbers>,
    /// The values that their addresses rest on, and the branches that lead to them.
    relevant: EntitySet<Value>,
    /// The instructions of each block that matter.
    lines: SecondaryMap<Block, Vec<Inst>>,
    /// All that a rehearsal might prove needless.
    claims: Needs,
}

#[derive(Clone, Copy)]
struct Prop {
    is_local: bool,
    size: Size,
}

impl Script {
    /// `None` if there is nothing to prove, or a cycle that is no loop.
    pub fn new(module: &Module, subject: Subject, pointees: &Pointees) -> Option<Script> {
        let (root, function) = (subject.root(), &module.functions[subject.root()]);
        let (mut props, mut slots) = (FxHashMap::default(), FxHashMap::default());
        for ((number, &object), space) in (0..).zip(subject.objects.all()).zip(&pointees.spaces) {
            match object {
                Object::Slot(id, slot) if id == root => _ = slots.insert(slot, number),
                _ if *space == Some(Space::Local) => {}
                _ => continue,
            }
            props.insert(number, Prop { is_local: *space == Some(Space::Local), size: Size::of(object, module) });
        }
        for &id in subject.functions {
            let other = &module.functions[id];
            for inst in Cfg::new(other).insts(other) {
                if matches!(other.insts[inst].op, Op::Observe { event: Event::Copy, .. }) {
                    props.retain(|_, prop| !prop.is_local);
                }
                // A callee is not rehearsed, so nothing is known of what it reaches.
                pointees.of(id, inst).iter().filter(|_| id != root).for_each(|object| _ = props.remove(object));
            }
        }
        let cfg = Cfg::new(function);
        let (mut accesses, mut claims) = (FxHashMap::default(), Needs::default());
        for inst in cfg.insts(function) {
            let all = pointees.of(root, inst);
            let reached: Numbers = all.iter().copied().filter(|object| props.contains_key(object)).collect();
            if !reached.is_empty() {
                let is_confined = reached.len() == all.len() && !pointees.is_unknown(root, inst);
                claims.extend([Need::Bounds(inst), Need::Watch((root, inst))].into_iter().filter(|_| is_confined));
                accesses.insert(inst, reached);
            }
        }
        claims.extend(props.keys().copied().map(Need::Shadow));
        let dominators = (!accesses.is_empty()).then(|| Dominators::new(&cfg))?;
        let is_reducible = cfg.order.iter().all(|&block| {
            let is_orderly =
                |&from: &Block| cfg.position(from) < cfg.position(block) || dominators.dominates(block, from);
            cfg.predecessors(block).iter().all(is_orderly)
        });
        let (loops, joins) =
            is_reducible.then(|| (Loops::new(&cfg, &dominators), PostDominators::new(function, &cfg)))?;
        let (order, (relevant, lines)) = (cfg.order.clone(), Default::default());
        let buffers = subject.facts.pointers.iter().filter(|it| it.space == Space::Global).map(|it| it.index).collect();
        let mut script = Script { root, order, loops, joins, props, slots, buffers, accesses, relevant, lines, claims };
        script.cut(function, &cfg);
        Some(script)
    }

    pub fn may_clear(&self, need: &Need) -> bool {
        self.claims.contains(need)
    }

    /// Gives the checks that the launch does *not* need.
    pub fn rehearse(&self, function: &Function, launch: Bindings) -> (Premises, Needs) {
        run::rehearse(self, function, launch)
    }

    fn is_cue(&self, function: &Function, inst: Inst) -> bool {
        let op = function.insts[inst].op;
        self.accesses.contains_key(&inst) || op == Op::Barrier || op.is_declaration()
    }

    /// Keeps the slice of the function that the accesses and barriers depend on.
    fn cut(&mut self, function: &Function, cfg: &Cfg) {
        let mut deciders = SecondaryMap::<Block, Vec<Block>>::new();
        let (mut values, mut blocks) = (Vec::new(), Vec::new());
        for &block in &self.order {
            for next in function.blocks[block].terminator.successors() {
                let onwards = std::iter::successors(Some(next), |&it| self.joins.parent(it));
                onwards.take_while(|&it| Some(it) != self.joins.parent(block)).for_each(|it| deciders[it].push(block));
            }
            for &inst in function.blocks[block].insts.iter().filter(|&&inst| self.is_cue(function, inst)) {
                values.extend(function.insts[inst].args[..1].iter().chain(&function.insts[inst].guard));
                blocks.push(block);
            }
        }
        let condition = |block: Block| match function.blocks[block].terminator {
            Terminator::Branch { condition, .. } => Some(condition),
            _ => None,
        };
        let mut seen = EntitySet::new();
        while !(values.is_empty() && blocks.is_empty()) {
            if let Some(block) = blocks.pop().filter(|&block| seen.insert(block)) {
                values.extend(deciders[block].iter().copied().filter_map(condition));
                blocks.extend(&deciders[block]);
            }
            let Some(value) = values.pop().filter(|&value| self.relevant.insert(value)) else { continue };
            match function.def(value) {
                ValueDef::Result(inst) => values.extend(function.insts[inst].operands()),
                ValueDef::Param(block) => {
                    let index = function.blocks[block].params.iter().position(|&param| param == value);
                    for &from in cfg.predecessors(block) {
                        let edges = function.blocks[from].terminator.edges().iter().filter(|it| it.target == block);
                        values.extend(edges.filter_map(|edge| Some(edge.args[index?])).chain(condition(from)));
                        blocks.push(from);
                    }
                }
                _ => {}
            }
        }
        for &block in &self.order {
            let matters = |&inst: &Inst| {
                self.is_cue(function, inst) || function.insts[inst].results.iter().any(|&it| self.relevant.contains(it))
            };
            self.lines[block] = function.blocks[block].insts.iter().copied().filter(matters).collect();
        }
    }
}
