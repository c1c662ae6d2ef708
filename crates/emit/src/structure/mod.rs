//! Turns a reducible graph into loops and `if`, which is what vendors' compilers are tested on.
//!
//! Each block is placed once, so no barrier is copied. An edge is *pending* from where it is taken until its target is
//! placed, and a block is placed as soon as all its forward edges are pending at one point. If edges to other blocks are
//! pending there too, the block is put under a test of which one control is heading for. Every value that such a test
//! can see is a constant, so a compiler threads it away and is left with the graph that it would have made itself.

use std::collections::BTreeMap;

use clarify_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clarify_ir::{Block, Edge, Function, Terminator, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

/// From this depth on, blocks follow one another instead of nesting. Clang takes 256 levels of braces.
const DEEPEST: usize = 48;

pub enum Statement<'f> {
    /// The instructions of a block.
    Run(Block),
    /// Gives the target its parameters, and heads for it.
    Take(&'f Edge),
    If(Test, Vec<Statement<'f>>, Vec<Statement<'f>>),
    /// With its header. Control never reaches the end of the body.
    Loop(Block, Vec<Statement<'f>>),
    Break,
    Continue,
    Return,
}

#[derive(Clone, Copy)]
pub enum Test {
    Is(Value, bool),
    HeadsFor(Block),
}

pub struct Structure<'f> {
    pub body: Vec<Statement<'f>>,
    /// The blocks that control may be heading for at a [`Test::HeadsFor`]. Only edges to these need say so.
    pub told_apart: EntitySet<Block>,
}

pub fn structure<'f>(function: &'f Function, cfg: &Cfg) -> Structure<'f> {
    let dominators = Dominators::new(cfg);
    let loops = Loops::new(cfg, &dominators);
    let (mut entries, mut weights) = (SecondaryMap::new(), SecondaryMap::new());
    for &block in cfg.order.iter().rev() {
        entries[block] = cfg.predecessors(block).iter().filter(|&&from| !dominators.dominates(block, from)).count();
        let below: usize = dominators.children(block).iter().map(|&child| weights[child]).sum();
        weights[block] = 1 + function.blocks[block].insts.len() + below;
    }
    let (open, told_apart) = Default::default();
    let mut placer =
        Placer { function, cfg, dominators: &dominators, loops: &loops, entries, weights, open, told_apart };
    let mut body = Vec::new();
    let pending = placer.block(&mut body, function.entry, 0);
    assert!(placer.place_ready(&mut body, pending, 0).is_empty(), "the graph is reducible");
    Structure { body, told_apart: placer.told_apart }
}

/// How many edges are pending, by their target's position in reverse postorder.
type Pending = BTreeMap<usize, usize>;

fn add(pending: &mut Pending, more: Pending) {
    more.into_iter().for_each(|(target, edges)| *pending.entry(target).or_default() += edges);
}

struct OpenLoop {
    id: Loop,
    /// Blocks that never come back to the header, but are placed in the body with all that they dominate.
    ways_out: Vec<Block>,
    /// The edges that have met a `break`.
    left: Pending,
}

struct Placer<'f, 'a> {
    function: &'f Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    /// How many forward edges lead to each block.
    entries: SecondaryMap<Block, usize>,
    /// The size of the code that each block dominates.
    weights: SecondaryMap<Block, usize>,
    /// The loops around the present point, innermost last.
    open: Vec<OpenLoop>,
    told_apart: EntitySet<Block>,
}

impl<'f> Placer<'f, '_> {
    /// Places all that can follow the pending edges here, and gives those that are still pending.
    fn place_ready(&mut self, out: &mut Vec<Statement<'f>>, mut pending: Pending, depth: usize) -> Pending {
        loop {
            let targets = || pending.iter().map(|(&position, &edges)| (self.cfg.order[position], edges));
            // Jumps come first, since what remains may then need no test.
            let jump = targets().find(|&(target, _)| self.jump_to(target).is_some());
            let Some((target, edges)) = jump.or_else(|| targets().find(|&(it, edges)| edges == self.entries[it]))
            else {
                return pending;
            };
            if pending.len() == 1 {
                pending = self.place(out, target, edges, depth);
                continue;
            }
            targets().for_each(|(block, _)| _ = self.told_apart.insert(block));
            pending.remove(&self.cfg.position(target));
            let mut then = Vec::new();
            let onward = self.place(&mut then, target, edges, depth + 1);
            add(&mut pending, self.place_nested(&mut then, onward, depth + 1));
            out.push(Statement::If(Test::HeadsFor(target), then, Vec::new()));
        }
    }

    fn place_nested(&mut self, out: &mut Vec<Statement<'f>>, pending: Pending, depth: usize) -> Pending {
        if depth < DEEPEST { self.place_ready(out, pending, depth) } else { pending }
    }

    /// The statement that gets to a block from here, if one does.
    fn jump_to(&self, target: Block) -> Option<Statement<'f>> {
        if self.only_returns(target) {
            return Some(Statement::Return);
        }
        let around = self.open.last()?;
        if target == self.loops.all[around.id].header {
            return Some(Statement::Continue);
        }
        let is_inside = self.loops.contains(around.id, target)
            || around.ways_out.iter().any(|&way| self.dominators.dominates(way, target));
        (!is_inside).then_some(Statement::Break)
    }

    fn only_returns(&self, block: Block) -> bool {
        let data = &self.function.blocks[block];
        data.insts.is_empty() && matches!(data.terminator, Terminator::Return(_))
    }

    fn place(&mut self, out: &mut Vec<Statement<'f>>, target: Block, edges: usize, depth: usize) -> Pending {
        if let Some(jump) = self.jump_to(target) {
            if let (Statement::Break, Some(around)) = (&jump, self.open.last_mut()) {
                *around.left.entry(self.cfg.position(target)).or_default() += edges;
            }
            out.push(jump);
            return Pending::new();
        }
        let Some(id) = self.loops.headed_by(target) else { return self.block(out, target, depth) };
        self.open.push(OpenLoop { id, ways_out: self.ways_out(id), left: Pending::new() });
        let mut body = Vec::new();
        let pending = self.block(&mut body, target, depth + 1);
        assert!(self.place_ready(&mut body, pending, depth + 1).is_empty(), "the graph is reducible");
        out.push(Statement::Loop(target, body));
        self.open.pop().expect("it was pushed").left
    }

    /// Of the targets that a loop is left for, the largest is what follows it. Others that have just one edge, as the
    /// `x = i` of `{ x = i; break; }` has, stay in the body, so that most loops are left for one block and need no test.
    fn ways_out(&self, id: Loop) -> Vec<Block> {
        let targets = self.loops.all[id].blocks.iter().flat_map(|&it| self.function.blocks[it].terminator.successors());
        let mut exits: Vec<Block> = targets.filter(|&target| !self.loops.contains(id, target)).collect();
        let sequel = exits.iter().copied().filter(|&it| !self.only_returns(it)).max_by_key(|&it| self.weights[it]);
        let header = self.loops.all[id].header;
        exits.retain(|&it| Some(it) != sequel && self.entries[it] == 1 && self.dominators.dominates(header, it));
        exits
    }

    fn block(&mut self, out: &mut Vec<Statement<'f>>, block: Block, depth: usize) -> Pending {
        out.push(Statement::Run(block));
        let (condition, edges) = match &self.function.blocks[block].terminator {
            Terminator::Jump(edge) => return self.take(out, edge),
            Terminator::Branch { condition, edges, .. } => (*condition, edges),
            Terminator::Return(_) => {
                out.push(Statement::Return);
                return Pending::new();
            }
        };
        // The smaller side comes first. If it ends in a jump, the larger one need not be nested.
        let size = |edge: &Edge| match self.jump_to(edge.target) {
            Some(_) => 0,
            None if self.entries[edge.target] > 1 => 1,
            None => self.weights[edge.target],
        };
        let holds = size(&edges[0]) <= size(&edges[1]);
        let (first, second) = (&edges[usize::from(!holds)], &edges[usize::from(holds)]);
        let (then, mut pending) = self.side(first, depth + 1);
        if pending.is_empty() {
            out.push(Statement::If(Test::Is(condition, holds), then, Vec::new()));
            return self.take(out, second);
        }
        let (otherwise, more) = self.side(second, depth + 1);
        out.push(Statement::If(Test::Is(condition, holds), then, otherwise));
        add(&mut pending, more);
        pending
    }

    fn side(&mut self, edge: &'f Edge, depth: usize) -> (Vec<Statement<'f>>, Pending) {
        let mut out = Vec::new();
        let pending = self.take(&mut out, edge);
        let pending = self.place_nested(&mut out, pending, depth);
        (out, pending)
    }

    fn take(&self, out: &mut Vec<Statement<'f>>, edge: &'f Edge) -> Pending {
        out.push(Statement::Take(edge));
        Pending::from([(self.cfg.position(edge.target), 1)])
    }
}

#[cfg(test)]
mod tests;
