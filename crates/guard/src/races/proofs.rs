//! Finds the accesses that might race. The others are proved not to.
//!
//! The accesses that can run with nothing ordering them are those to one piece of global memory, or those to one local
//! object between two barriers that fence it. Such a set holds no race if it only reads, if it is all atomics of a wide
//! enough scope, or if each work-item keeps to an element of its own.

use clarify_ir::analysis::{CallGraph, Cfg};
use clarify_ir::{Block, Event, FuncRef, Function, Inst, Module, Op, Space};
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::affine::Indices;
use super::moved_bytes;
use crate::pointees::Pointees;
use crate::shadow::{LOCAL_FENCE, Reach};
use crate::{Object, Subject};

type Site = (FuncRef, Inst);
pub type Contested = FxHashSet<Site>;

struct Prover<'a> {
    module: &'a Module,
    subject: Subject<'a>,
    pointees: &'a Pointees,
    indices: Indices<'a>,
    proofs: bool,
    contested: Contested,
}

pub fn contested(module: &Module, subject: Subject, pointees: &Pointees, proofs: bool) -> Contested {
    let everything: Vec<Site> = subject.functions.iter().flat_map(|&id| sites_of(module, id)).collect();
    // An asynchronous copy conflicts even with its own work-item's accesses.
    let copies =
        |&(id, inst): &Site| matches!(module.functions[id].insts[inst].op, Op::Observe { event: Event::Copy, .. });
    let proofs = proofs && !everything.iter().any(copies);
    let root = &module.functions[subject.root()];
    let indices = Indices::new(root, subject.facts);
    let mut prover = Prover { module, subject, pointees, indices, proofs, contested: Contested::default() };
    prover.judge(&everything, Space::Global);
    if pointees.spaces.contains(&Some(Space::Local)) {
        for start in interval_starts(root) {
            prover.judge(&interval(module, subject.root(), start), Space::Local);
        }
    }
    prover.contested
}

fn sites_of(module: &Module, id: FuncRef) -> Vec<Site> {
    Cfg::new(&module.functions[id]).insts(&module.functions[id]).map(|inst| (id, inst)).collect()
}

fn fences_local_memory(function: &Function, inst: Inst) -> bool {
    let inst = &function.insts[inst];
    inst.op == Op::Barrier && function.as_const(inst.args[0]).is_some_and(|flags| flags & u64::from(LOCAL_FENCE) != 0)
}

/// Each as a block and an index into it.
fn interval_starts(root: &Function) -> Vec<(Block, usize)> {
    let mut starts = vec![(root.entry, 0)];
    for block in Cfg::new(root).order {
        let barriers =
            root.blocks[block].insts.iter().enumerate().filter(|(_, inst)| fences_local_memory(root, **inst));
        starts.extend(barriers.map(|(at, _)| (block, at + 1)));
    }
    starts
}

/// What can run from a start until the next barrier that fences local memory.
fn interval(module: &Module, root: FuncRef, start: (Block, usize)) -> Vec<Site> {
    let function = &module.functions[root];
    let (mut sites, mut pending) = (Vec::new(), vec![start]);
    let (mut seen, mut called) = (EntitySet::new(), EntitySet::new());
    while let Some((block, from)) = pending.pop() {
        let rest = &function.blocks[block].insts[from..];
        let end = rest.iter().position(|&inst| fences_local_memory(function, inst));
        for &inst in &rest[..end.unwrap_or(rest.len())] {
            sites.push((root, inst));
            if let Op::Call(callee) = function.insts[inst].op
                && !called.contains(callee)
            {
                let reached = CallGraph::new(module, callee).order.into_iter().filter(|&id| called.insert(id));
                sites.extend(reached.flat_map(|id| sites_of(module, id)));
            }
        }
        if end.is_none() {
            let successors = function.blocks[block].terminator.successors();
            pending.extend(successors.filter(|&next| seen.insert(next)).map(|next| (next, 0)));
        }
    }
    sites
}

impl Prover<'_> {
    fn judge(&mut self, together: &[Site], space: Space) {
        let mut by_memory = FxHashMap::<u32, Vec<Site>>::default();
        for &site in together {
            if space == Space::Global && self.may_leave_the_objects(site) {
                by_memory.entry(self.subject.objects.number(Object::Unknown)).or_default().push(site);
            }
            for &object in self.pointees.of(site.0, site.1) {
                // A buffer may be given as a constant argument and as a global one.
                let is_buffer = matches!(self.subject.objects.all()[object as usize], Object::Argument(_));
                let own_space = self.pointees.spaces[object as usize];
                if own_space == Some(space) || space == Space::Global && is_buffer && own_space == Some(Space::Constant)
                {
                    let shared = space == Space::Global && is_buffer && self.subject.facts.aliased;
                    by_memory.entry(if shared { u32::MAX } else { object }).or_default().push(site);
                }
            }
        }
        for sites in by_memory.into_values() {
            if !(self.proofs && self.is_harmless(&sites, space)) {
                self.contested.extend(sites);
            }
        }
    }

    /// A pointer of unknown origin may lead to shared virtual memory that is no argument.
    fn may_leave_the_objects(&self, (id, inst): Site) -> bool {
        let space = self.module.functions[id].insts[inst].op.access().map(|access| access.space);
        self.pointees.is_unknown(id, inst) && !matches!(space, Some(Space::Local | Space::Private))
    }

    fn is_harmless(&self, sites: &[Site], space: Space) -> bool {
        let accesses =
            || sites.iter().map(|&(id, inst)| (&self.module.functions[id], &self.module.functions[id].insts[inst]));
        let enough = if space == Space::Local { Reach::WorkGroup } else { Reach::Device };
        let is_wide = |scope: Option<u64>| scope.is_some_and(|scope| Reach::of(scope as u32) <= enough);
        let root = self.subject.root();
        let (_, first) = accesses().next().expect("a set is made for an access");
        let widest = accesses().map(|(function, inst)| moved_bytes(function, inst)).max().unwrap_or(0);
        accesses().all(|(_, inst)| !inst.op.writes_memory())
            || accesses()
                .all(|(function, inst)| matches!(inst.op, Op::Atomic(..)) && is_wide(function.as_const(inst.args[2])))
            || sites.iter().all(|&(id, _)| id == root)
                && accesses().all(|(_, inst)| inst.args[0] == first.args[0])
                && self.indices.is_own(first.args[0], widest, space)
    }
}
