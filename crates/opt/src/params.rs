//! Block parameters that are always given the same value.

use clarify_ir::analysis::Cfg;
use clarify_ir::{Block, Function, Value, ValueDef};

/// Replaces them throughout, and says whether there were any.
pub fn replace_all_trivial(function: &mut Function, cfg: &Cfg) -> bool {
    let mut rounds = 0;
    while cfg.order.iter().filter(|&&block| replace_trivial(function, block, cfg.predecessors(block))).count() > 0 {
        rounds += 1;
    }
    if rounds > 0 {
        remove_replaced(function, cfg);
    }
    rounds > 0
}

/// Takes those that have been replaced out of their blocks, and resolves aliases.
pub fn remove_replaced(function: &mut Function, cfg: &Cfg) {
    retain(function, cfg, |function, param| function.resolve(param) == param);
    function.resolve_aliases();
}

/// Removes the others, with their arguments.
pub fn retain(function: &mut Function, cfg: &Cfg, is_kept: impl Fn(&Function, Value) -> bool) {
    for &block in &cfg.order[1..] {
        if function.blocks[block].params.iter().all(|&param| is_kept(function, param)) {
            continue;
        }
        let kept: Vec<bool> = function.blocks[block].params.iter().map(|&param| is_kept(function, param)).collect();
        let remaining =
            |values: &[Value]| values.iter().zip(&kept).filter(|it| *it.1).map(|it| *it.0).collect::<Vec<_>>();
        for &from in cfg.predecessors(block) {
            // A branch with both edges to the block is listed twice.
            let edges = function.blocks[from].terminator.edges_mut().iter_mut();
            edges
                .filter(|edge| edge.target == block && edge.args.len() == kept.len())
                .for_each(|edge| edge.args = remaining(&edge.args).into());
        }
        function.blocks[block].params = remaining(&function.blocks[block].params);
    }
}

/// Considers only the edges from `sources`. The parameters stay in the block.
pub fn replace_trivial(function: &mut Function, block: Block, sources: &[Block]) -> bool {
    let mut replaced = false;
    for index in 0..function.blocks[block].params.len() {
        let param = function.blocks[block].params[index];
        if function.resolve(param) != param {
            continue;
        }
        let edges = sources.iter().flat_map(|&from| function.blocks[from].terminator.edges());
        let args = edges.filter(|edge| edge.target == block).map(|edge| function.resolve(edge.args[index]));
        if let Some(only) = only_value(function, args.filter(|&arg| arg != param)) {
            function.replace(param, only);
            replaced = true;
        }
    }
    replaced
}

/// A value may stand for `Undef` only if it is defined everywhere.
fn only_value(function: &Function, mut args: impl Iterator<Item = Value>) -> Option<Value> {
    let is_undef = |value| function.def(value) == ValueDef::Undef;
    let is_fixed = |value| !matches!(function.def(value), ValueDef::Result(_) | ValueDef::Param(_));
    let first = args.next()?;
    args.try_fold(first, |only, arg| match () {
        _ if arg == only || is_undef(arg) && is_fixed(only) => Some(only),
        _ => (is_undef(only) && is_fixed(arg)).then_some(arg),
    })
}
