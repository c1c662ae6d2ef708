//! Finds the accesses that might race. The others are proved not to.
//!
//! The accesses that can run with nothing ordering them are those to one piece of global memory, or those to one local
//! object between two barriers that fence it. Two of them are harmless if both read, if both are atomics of a wide
//! enough scope, if one is an atomic and the other seeds a compare-exchange, or if,
//! in this launch, no two work-items meet at one byte.

use clarify_ir::analysis::{CallGraph, Cfg};
use clarify_ir::ordering::LOCAL_FENCE;
use clarify_ir::{Block, Event, FuncRef, Function, Inst, Module, Op, Space, Value};
use clarify_shadow::{Class, Kind, MemoryScope};
use clarify_solver::{Analysed, Bindings, Evaluator, Premises, Touches};
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{InstRef, Need, Needs};
use crate::pointees::Pointees;
use crate::races::moved_bytes;
use crate::{Object, Subject};

#[derive(Clone, Copy)]
struct Candidate {
    site: InstRef,
    class: Class,
    /// That of its memory.
    widest: MemoryScope,
    /// Its block, pointer and size, if it is in the root and knows its object.
    place: Option<(Block, Value, u32)>,
}

impl Candidate {
    fn writes(&self) -> bool {
        self.class.kind.writes()
    }

    fn conflicts_with(&self, other: &Candidate) -> bool {
        self.class.may_conflict(other.class, self.widest)
    }
}

/// The sets of accesses to one memory that nothing orders.
pub struct ConflictSets {
    sets: Vec<(Space, Vec<Candidate>)>,
    may_be_proved: bool,
}

impl ConflictSets {
    pub(crate) fn new(
        module: &Module,
        subject: Subject,
        pointees: &Pointees,
        seeds: &FxHashSet<InstRef>,
        proofs: bool,
    ) -> ConflictSets {
        let everything: Vec<InstRef> = subject.functions.iter().flat_map(|&id| sites_of(module, id)).collect();
        // An asynchronous copy conflicts even with its own work-item's accesses.
        let copies = |&(id, inst): &InstRef| {
            matches!(module.functions[id].insts[inst].op, Op::Observe { event: Event::Copy, .. })
        };
        let proofs = proofs && !everything.iter().any(copies);
        let root = &module.functions[subject.root()];
        let homes = Cfg::new(root).order.into_iter().flat_map(|at| root.blocks[at].insts.iter().map(move |&i| (i, at)));
        let mut sorter = Sorter { module, subject, pointees, seeds, homes: homes.collect(), sets: Vec::new() };
        sorter.sort(&everything, Space::Global);
        if pointees.spaces.contains(&Some(Space::Local)) {
            for start in interval_starts(root) {
                sorter.sort(&interval(module, subject.root(), start), Space::Local);
            }
        }
        let mut sets = sorter.sets;
        sets.retain(|(_, set)| !proofs || set.iter().any(|a| a.writes() && set.iter().any(|b| a.conflicts_with(b))));
        ConflictSets { sets, may_be_proved: proofs }
    }

    /// The accesses that must be watched in a launch.
    pub fn contested(&self, kernel: Option<&Analysed>, launch: Bindings) -> (Premises, Needs) {
        let Some(kernel) = kernel.filter(|_| self.may_be_proved) else {
            let all = self.sets.iter().flat_map(|(_, set)| set).map(|candidate| Need::Watch(candidate.site));
            return (Premises::new(launch), all.collect());
        };
        let (mut evaluator, mut contested) = (Evaluator::new(kernel, launch), Needs::default());
        for (space, set) in &self.sets {
            let touches = |candidate: &Candidate| {
                candidate
                    .place
                    .map_or(Touches::Anything, |(block, pointer, bytes)| evaluator.touches(block, pointer, bytes))
            };
            let touched: Vec<Touches> = set.iter().map(touches).collect();
            let mut watched = vec![false; set.len()];
            for a in (0..set.len()).filter(|&a| set[a].writes()) {
                for b in (0..set.len()).filter(|&b| (b <= a || !set[b].writes()) && set[a].conflicts_with(&set[b])) {
                    if !(watched[a] && watched[b])
                        && evaluator.may_meet(&touched[a], &touched[b], *space == Space::Local)
                    {
                        (watched[a], watched[b]) = (true, true);
                    }
                }
            }
            contested
                .extend(set.iter().zip(watched).filter(|(_, watched)| *watched).map(|(it, _)| Need::Watch(it.site)));
        }
        (evaluator.into_premises(), contested)
    }
}

fn sites_of(module: &Module, id: FuncRef) -> Vec<InstRef> {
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
fn interval(module: &Module, root: FuncRef, start: (Block, usize)) -> Vec<InstRef> {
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

struct Sorter<'a> {
    module: &'a Module,
    subject: Subject<'a>,
    pointees: &'a Pointees,
    seeds: &'a FxHashSet<InstRef>,
    /// The block of each instruction of the root.
    homes: FxHashMap<Inst, Block>,
    sets: Vec<(Space, Vec<Candidate>)>,
}

impl Sorter<'_> {
    fn sort(&mut self, together: &[InstRef], space: Space) {
        let objects = self.subject.objects;
        let mut by_memory = FxHashMap::<u32, Vec<Candidate>>::default();
        for &site in together {
            let mut add = |memory| by_memory.entry(memory).or_default().push(self.candidate(site, space));
            if space == Space::Global && self.may_leave_the_objects(site) {
                add(objects.number(Object::Unknown));
            }
            for &object in self.pointees.of(site.0, site.1) {
                match (objects.all()[object as usize], self.pointees.spaces[object as usize]) {
                    // A buffer may be given as a constant argument and as a global one.
                    (Object::Argument(index), Some(Space::Global | Space::Constant)) if space == Space::Global => {
                        add(objects.number(Object::Argument(self.subject.facts.first_sharing(index))));
                    }
                    (_, own) if own == Some(space) => add(object),
                    _ => {}
                }
            }
        }
        self.sets.extend(by_memory.into_values().map(|set| (space, set)));
    }

    fn candidate(&self, site @ (id, inst): InstRef, space: Space) -> Candidate {
        let function = &self.module.functions[id];
        let data = &function.insts[inst];
        let widest = if space == Space::Local { MemoryScope::WorkGroup } else { MemoryScope::Device };
        let class = match data.op {
            Op::Atomic(..) => Class {
                kind: if data.op.writes_memory() { Kind::AtomicWrite } else { Kind::AtomicRead },
                reach: function
                    .as_const(data.args[2])
                    .map_or(MemoryScope::WorkItem, |scope| MemoryScope::of(scope as u32)),
            },
            Op::Store(_) => Class::plain(Kind::Write),
            _ => Class::plain(if self.seeds.contains(&site) { Kind::Seed } else { Kind::Read }),
        };
        let is_placed = id == self.subject.root() && self.pointees.of(id, inst).len() == 1;
        Candidate {
            site,
            class,
            widest,
            place: is_placed.then(|| (self.homes[&inst], data.args[0], moved_bytes(function, data))),
        }
    }

    /// A pointer of unknown origin may lead to shared virtual memory that is no argument.
    fn may_leave_the_objects(&self, (id, inst): InstRef) -> bool {
        let space = self.module.functions[id].insts[inst].op.access().map(|access| access.space);
        self.pointees.is_unknown(id, inst) && !matches!(space, Some(Space::Local | Space::Private))
    }
}
