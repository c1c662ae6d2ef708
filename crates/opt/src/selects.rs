//! Replaces branches around a little arithmetic by selections.
//!
//! A gang runs both sides of a divergent branch in any case, and a uniform one loses only a few instructions.

use crate::flow::{EdgeCounts, absorb_successors, edge_counts, hoist};
use clarify_ir::analysis::Cfg;
use clarify_ir::{BinaryOp, Block, Builder, Edge, Function, Op, Terminator, UnaryOp, Value, Values};

/// The most instructions that may come to be run on a path that does not need them.
const MOST_SPECULATED: usize = 16;

/// Says whether it replaced any.
pub fn convert_ifs(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut converter = Converter { builder: Builder::new(function, cfg.order[0]), counts: edge_counts(&cfg) };
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        converter.builder.block = block;
        while converter.convert().is_some() {
            changed = true;
        }
    }
    function.resolve_aliases();
    changed
}

struct Converter<'f> {
    builder: Builder<'f>,
    counts: EdgeCounts,
}

impl Converter<'_> {
    fn convert(&mut self) -> Option<()> {
        let terminator = self.builder.function.blocks[self.builder.block].terminator.clone();
        let Terminator::Branch { condition, edges, loc } = terminator else { return None };
        self.builder.loc = loc;
        self.close_diamond(condition, &edges)
            .or_else(|| (0..2).find_map(|side| self.join_tests(condition, &edges, side)))
    }

    /// The terminator of an edge's target, if the edge is the only way in and the instructions are few and harmless.
    fn cheap_target(&self, edge: &Edge) -> Option<&Terminator> {
        let function = &*self.builder.function;
        let data = &function.blocks[edge.target];
        let is_cheap = self.counts[edge.target] == 1
            && data.insts.len() <= MOST_SPECULATED
            && data.insts.iter().all(|&inst| is_cheap(function.insts[inst].op));
        is_cheap.then_some(&data.terminator)
    }

    /// Where an edge leads to after a cheap block that only jumps.
    fn beyond(&self, edge: &Edge) -> Block {
        match self.cheap_target(edge) {
            Some(Terminator::Jump(onward)) => onward.target,
            _ => edge.target,
        }
    }

    fn speculate(&mut self, edge: &Edge) -> Terminator {
        hoist(self.builder.function, self.builder.block, edge)
    }

    /// The edge to `join`, which is the given one or the next.
    fn advance(&mut self, edge: &Edge, join: Block) -> Edge {
        if edge.target == join { edge.clone() } else { self.speculate(edge).edges()[0].clone() }
    }

    /// One edge in place of two to the same block.
    fn merge(&mut self, condition: Value, if_true: &Edge, if_false: &Edge) -> Edge {
        self.counts[if_true.target] -= 1;
        let choose = |(&a, &b): (&Value, &Value)| if a == b { a } else { self.builder.select(condition, a, b) };
        let args: Values = if_true.args.iter().zip(&if_false.args).map(choose).collect();
        Edge { target: if_true.target, args }
    }

    fn close_diamond(&mut self, condition: Value, [if_true, if_false]: &[Edge; 2]) -> Option<()> {
        let join = Some(self.beyond(if_true)).filter(|&join| join == self.beyond(if_false))?;
        let (if_true, if_false) = (self.advance(if_true, join), self.advance(if_false, join));
        let merged = self.merge(condition, &if_true, &if_false);
        self.builder.jump(merged);
        absorb_successors(self.builder.function, self.builder.block, &self.counts);
        Some(())
    }

    /// Joins this test with the one on the given side, if one of its edges leads where this one's other side does.
    fn join_tests(&mut self, condition: Value, edges: &[Edge; 2], side: usize) -> Option<()> {
        let shortcut = &edges[1 - side];
        let Terminator::Branch { condition: second, edges: onward, .. } = self.cheap_target(&edges[side])?.clone()
        else {
            return None;
        };
        let shared = onward.iter().position(|edge| edge.target == shortcut.target)?;
        self.speculate(&edges[side]);
        let passes_first = if side == 0 { condition } else { self.builder.not(condition) };
        let passes_second = if shared == 1 { second } else { self.builder.not(second) };
        let passes_both = self.builder.binary(BinaryOp::And, passes_first, passes_second);
        let merged = self.merge(passes_first, &onward[shared], shortcut);
        self.builder.branch(passes_both, onward[1 - shared].clone(), merged);
        Some(())
    }
}

fn is_cheap(op: Op) -> bool {
    match op {
        Op::Binary(op) => !op.is_division() && op != BinaryOp::Fdiv,
        Op::Unary(op) => !matches!(op, UnaryOp::Sqrt | UnaryOp::Rsqrt),
        op => op.is_pure(),
    }
}
