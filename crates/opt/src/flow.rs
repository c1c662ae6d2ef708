//! Shortens control flow: edges go past blocks that do nothing for them, and straight runs become one block.

use cranelift_entity::{EntitySet, SecondaryMap};

use clarify_ir::analysis::Cfg;
use clarify_ir::{Block, Edge, Function, Terminator, Value, ValueDef, Values};

/// Sends edges past empty blocks that jump, or that branch on a parameter for which the edge has a constant. Says
/// whether it changed any.
///
/// No edge goes past the header of a loop, so no loop gains an entry; nor does a branch get the same target twice.
pub fn thread_edges(function: &mut Function, cfg: &Cfg) -> bool {
    let passable = passable_blocks(function, cfg);
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        for index in 0..function.blocks[block].terminator.edges().len() {
            while let edges = function.blocks[block].terminator.edges()
                && passable.contains(edges[index].target)
                && let Some(onward) = onward_edge(function, &edges[index])
                && edges.iter().all(|edge| edge.target != onward.target)
            {
                function.blocks[block].terminator.edges_mut()[index] = onward;
                changed = true;
            }
        }
    }
    changed
}

/// The empty blocks that close no cycle, and whose parameters no other block uses.
fn passable_blocks(function: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let mut passable = EntitySet::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        if data.insts.is_empty() && cfg.predecessors(block).iter().all(|&from| cfg.position(from) < cfg.position(block))
        {
            passable.insert(block);
        }
        for operand in
            data.insts.iter().flat_map(|&inst| function.insts[inst].operands()).chain(data.terminator.operands())
        {
            if let ValueDef::Param(home) = function.def(operand)
                && home != block
            {
                passable.remove(home);
            }
        }
    }
    passable
}

fn onward_edge(function: &Function, edge: &Edge) -> Option<Edge> {
    let through = &function.blocks[edge.target];
    let passed =
        |value: Value| through.params.iter().position(|&param| param == value).map_or(value, |at| edge.args[at]);
    let onward = match &through.terminator {
        Terminator::Jump(onward) => onward,
        Terminator::Branch { condition, edges, .. } => &edges[usize::from(function.as_const(passed(*condition))? == 0)],
        Terminator::Return(_) => return None,
    };
    Some(Edge { target: onward.target, args: onward.args.iter().copied().map(passed).collect() })
}

/// How many edges lead to each block.
pub type EdgeCounts = SecondaryMap<Block, usize>;

pub fn edge_counts(cfg: &Cfg) -> EdgeCounts {
    cfg.order.iter().map(|&block| (block, cfg.predecessors(block).len())).collect()
}

pub fn merge_blocks(function: &mut Function, cfg: &Cfg) {
    let counts = edge_counts(cfg);
    for &block in &cfg.order {
        absorb_successors(function, block, &counts);
    }
    function.resolve_aliases();
}

/// Appends the blocks that can only follow this one.
pub fn absorb_successors(function: &mut Function, block: Block, counts: &EdgeCounts) {
    while let Terminator::Jump(edge) = &function.blocks[block].terminator
        && counts[edge.target] == 1
    {
        function.blocks[block].terminator = hoist(function, block, &edge.clone());
    }
}

/// Moves the instructions of an edge's target, which has no other way in, to the end of `block`. Gives its terminator.
pub fn hoist(function: &mut Function, block: Block, edge: &Edge) -> Terminator {
    for (param, &arg) in std::mem::take(&mut function.blocks[edge.target].params).into_iter().zip(&edge.args) {
        function.replace(param, arg);
    }
    let insts = std::mem::take(&mut function.blocks[edge.target].insts);
    function.blocks[block].insts.extend(insts);
    std::mem::replace(&mut function.blocks[edge.target].terminator, Terminator::Return(Values::new()))
}
