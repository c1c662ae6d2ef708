//! Where the two accesses of a race stand in the source, which decides whether and where a barrier can part them.
//!
//! This reads the kernel as it was lowered, with every loop and call still in its place.

use clarify_ir::analysis::{CallGraph, Flow, Loop};
use clarify_ir::{Block, FuncRef, InstData, Loc, Module, Op, Query};
use cranelift_entity::EntitySet;

use crate::compile::Linked;

#[derive(Default)]
pub struct Setting {
    /// Which of the two comes first in the code, if one does.
    pub first: Option<usize>,
    /// That one is before the barrier that they both follow, and so is of a later round or call than the other.
    pub wraps: bool,
    /// The innermost loop that holds both.
    pub repeated: Option<Repetition>,
    /// They are under one branch, or in one loop, on which work-items may disagree.
    pub is_divergent: bool,
    /// That holds for either of them alone.
    pub has_divergent_access: bool,
}

pub struct Repetition {
    pub condition: Loc,
    pub has_barrier: bool,
    /// Work-items may disagree on whether to run the loop, or a round of it.
    pub is_divergent: bool,
}

/// `barrier` is the last that both accesses follow.
pub fn of(linked: &Linked, accesses: [Loc; 2], barrier: Option<Loc>) -> Setting {
    let (module, mut setting) = (&linked.module, Setting::default());
    let graph = CallGraph::new(module, linked.kernel.function);
    let [a, b, barrier] = [accesses[0], accesses[1], barrier.unwrap_or(Loc::NONE)].map(|loc| {
        Marked::new(module, &graph, move |inst| {
            loc != Loc::NONE && inst.loc == loc && (inst.op.access().is_some() || matches!(inst.op, Op::Call(_)))
        })
    });
    let varying = Marked::new(module, &graph, |inst| match inst.op {
        Op::Query(query, _) => {
            matches!(query, Query::GlobalId | Query::LocalId | Query::SubGroupId | Query::SubGroupLocalId)
        }
        op => matches!(op, Op::Atomic(..)),
    });
    for &id in graph.order.iter().filter(|&&id| a.functions.contains(id) && b.functions.contains(id)) {
        let flow = Flow::new(&module.functions[id]);
        let [Some(a), Some(b), barrier] = [&a, &b, &barrier].map(|marked| marked.extent(&flow)) else { continue };
        let first = [(0, a, b), (1, b, a)].into_iter().find(|(_, first, second)| first.1 < second.0);
        setting.first = setting.first.or(first.map(|(index, ..)| index));
        setting.wraps |= first.zip(barrier).is_some_and(|((_, first, second), it)| first.1 < it.0 && it.1 < second.0);

        let block = |(position, _): Point| flow.cfg.order[position];
        let holds = |repeated: Loop, at: Point| flow.loops.contains(repeated, block(at));
        let mut above = std::iter::successors(Some(block(a.0)), |&below| flow.dominators.parent(below));
        let common = above
            .find(|&above| {
                flow.dominators.dominates(above, block(b.0))
                    && flow.loops.innermost(above).is_none_or(|it| holds(it, a.0) && holds(it, b.0))
            })
            .unwrap_or(flow.function.entry);
        setting.is_divergent |= is_divergent(&flow, common, &varying);
        setting.has_divergent_access |= [a, b].iter().any(|it| is_divergent(&flow, block(it.0), &varying));
        match (&mut setting.repeated, flow.loops.around(block(a.0)).find(|&it| holds(it, b.0))) {
            (Some(inner), _) => inner.is_divergent |= is_divergent(&flow, common, &varying),
            (None, Some(repeated)) => {
                let insts = flow.loops.all[repeated].blocks.iter().flat_map(|&it| &flow.function.blocks[it].insts);
                let waits = |op| matches!(op, Op::Call(callee) if graph.reaches_barrier(callee));
                setting.repeated = Some(Repetition {
                    condition: flow.exits(repeated).next().map_or(Loc::NONE, |(_, loc)| loc),
                    has_barrier: insts.into_iter().any(|&inst| waits(flow.function.insts[inst].op)),
                    is_divergent: is_divergent(&flow, flow.loops.all[repeated].header, &varying),
                });
            }
            (None, None) => {}
        }
    }
    // The whole group runs each round of a loop that has a barrier, or there is a finding about that barrier.
    if let Some(repeated) = setting.repeated.as_mut().filter(|repeated| repeated.has_barrier) {
        setting.has_divergent_access |= std::mem::take(&mut setting.is_divergent);
        repeated.is_divergent = false;
    }
    setting
}

/// That of a block in reverse postorder, and of an instruction in it.
type Point = (usize, usize);

/// Some instructions, and the functions that reach them.
struct Marked<F> {
    is_marked: F,
    functions: EntitySet<FuncRef>,
}

impl<F: Fn(&InstData) -> bool> Marked<F> {
    fn new(module: &Module, graph: &CallGraph, is_marked: F) -> Marked<F> {
        let mut marked = Marked { is_marked, functions: EntitySet::new() };
        for &id in &graph.order {
            if module.functions[id].insts.values().any(|inst| marked.is_reached_by(inst)) {
                marked.functions.insert(id);
            }
        }
        marked
    }

    fn is_reached_by(&self, inst: &InstData) -> bool {
        (self.is_marked)(inst) || matches!(inst.op, Op::Call(callee) if self.functions.contains(callee))
    }

    /// The first and the last place in a function that reaches them.
    fn extent(&self, flow: &Flow) -> Option<(Point, Point)> {
        let mut places = flow.cfg.order.iter().enumerate().flat_map(|(position, &block)| {
            let insts = flow.function.blocks[block].insts.iter().enumerate();
            insts
                .filter(|(_, inst)| self.is_reached_by(&flow.function.insts[**inst]))
                .map(move |(at, _)| (position, at))
        });
        let first = places.next()?;
        Some((first, places.last().unwrap_or(first)))
    }
}

fn is_divergent(flow: &Flow, block: Block, varying: &Marked<impl Fn(&InstData) -> bool>) -> bool {
    let branches = std::iter::successors(Some(block), |&below| flow.dominators.parent(below)).filter_map(|below| {
        let &[from] = flow.cfg.predecessors(below) else { return None };
        // All who enter a loop come out of it.
        flow.condition(from).filter(|_| flow.loops.innermost(from).is_none_or(|it| flow.loops.contains(it, block)))
    });
    let mut conditions = branches.chain(flow.loops.around(block).flat_map(|repeated| flow.exits(repeated)));
    conditions.any(|(condition, _)| flow.depends_on(condition, |inst| varying.is_reached_by(inst)))
}
