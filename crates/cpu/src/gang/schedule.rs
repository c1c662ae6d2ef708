//! Decides in which order a gang visits the blocks that its work-items want.
//!
//! The blocks are numbered so that only a loop's latch leads backwards and each loop's blocks lie together. The gang
//! always runs the first block at which some work-item waits, so work-items that part meet again as early as they can.
//! Which blocks *may* have work-items waiting is known here, at each block. If there are none, the gang is whole and
//! branches as scalar code does. This is partial linearisation (Moll and Hack, 2018), with a test that skips a block
//! which no work-item wants.

use clarify_ir::analysis::{Cfg, Dominators, Loops};
use clarify_ir::{Block, Function, Terminator};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Inputs, Shape, Shapes};

/// Sorted indices into [`Schedule::steps`].
type Waiting = SmallVec<[usize; 8]>;

pub struct Step {
    pub block: Block,
    /// The other blocks at which work-items may be waiting while this one runs. They all come later.
    waiting: Waiting,
    /// Its work-items may arrive at different times, by different edges.
    pub joins: bool,
    /// Its work-items may disagree about its branch.
    pub diverges: bool,
    /// The header of the loop that it is repeated by, not counting one that it heads, or else the entry.
    pub repeated_by: usize,
}

impl Step {
    /// Whether every work-item that entered the function is here.
    pub fn is_whole(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Where the gang goes on if it has nothing to do here.
    pub fn first_waiting(&self) -> Option<usize> {
        self.waiting.first().copied()
    }

    /// The step that the gang looks at after work-items have left this one for the given steps.
    pub fn next(&self, wanted: &[usize]) -> usize {
        wanted.iter().copied().chain(self.first_waiting()).min().expect("a step is wanted")
    }
}

pub struct Schedule {
    pub steps: Vec<Step>,
    pub index: SecondaryMap<Block, usize>,
    pub loops: Loops,
}

impl Schedule {
    /// The function's loops are in canonical form.
    pub fn new(function: &Function, inputs: &Inputs) -> (Schedule, Shapes) {
        let mut schedule = Schedule::in_order(function);
        let mut shapes = Shapes::of_params(function, inputs);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for at in 0..schedule.steps.len() {
                shapes.infer_results(function, schedule.steps[at].block, inputs);
                changed |= schedule.leave(function, at, &mut shapes);
            }
        }
        (schedule, shapes)
    }

    fn in_order(function: &Function) -> Schedule {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let mut order = cfg.order.clone();
        order.sort_by_cached_key(|&block| {
            let mut path: Vec<usize> = loops.around(block).map(|l| cfg.position(loops.all[l].header)).collect();
            path.reverse();
            path.push(cfg.position(block));
            (matches!(function.blocks[block].terminator, Terminator::Return(_)), path)
        });
        let mut index = SecondaryMap::new();
        order.iter().enumerate().for_each(|(at, &block)| index[block] = at);
        let step = |&block: &Block| {
            let header = loops.around(block).map(|l| loops.all[l].header).find(|&header| header != block);
            let repeated_by = header.map_or(0, |header| index[header]);
            Step { block, waiting: Waiting::new(), joins: false, diverges: false, repeated_by }
        };
        Schedule { steps: order.iter().map(step).collect(), index, loops }
    }

    /// Passes what is known of a step on to those that follow it. Says whether an earlier step learnt something.
    fn leave(&mut self, function: &Function, at: usize, shapes: &mut Shapes) -> bool {
        let terminator = &function.blocks[self.steps[at].block].terminator;
        if let Terminator::Branch { condition, .. } = terminator {
            self.steps[at].diverges |= !shapes.of(*condition).is_uniform();
        }
        let mut revisit = false;
        let mut targets = SmallVec::<[usize; 2]>::new();
        for edge in terminator.edges() {
            let target = self.index[edge.target];
            targets.push(target);
            self.steps[target].joins |= self.steps[at].waiting.contains(&target);
            for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                let shape = if self.steps[target].joins { Shape::Varying } else { shapes.raw(function, arg) };
                revisit |= shapes.widen(param, shape) && target <= at;
            }
        }
        let together = if self.steps[at].diverges { 2 } else { 1 };
        for wanted in targets.chunks(together) {
            revisit |= self.defer(at, wanted);
        }
        if !self.steps[at].is_whole() {
            self.defer(at, &[]);
        }
        revisit
    }

    fn defer(&mut self, at: usize, wanted: &[usize]) -> bool {
        let next = self.steps[at].next(wanted);
        let mut waiting = self.steps[next].waiting.clone();
        waiting.extend(self.steps[at].waiting.iter().chain(wanted).copied().filter(|&step| step != next));
        waiting.sort_unstable();
        waiting.dedup();
        let grew = waiting.len() > self.steps[next].waiting.len();
        self.steps[next].waiting = waiting;
        grew && next <= at
    }
}
