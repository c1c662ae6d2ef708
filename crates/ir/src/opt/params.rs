//! Block parameters that are always given the same value.

use crate::analysis::Cfg;
use crate::{Block, Function, Value, ValueDef};

/// Replaces them throughout, and says whether there were any. They stay in their blocks, for the next sweep to take.
pub fn replace_all_trivial(function: &mut Function, cfg: &Cfg) -> bool {
    let mut rounds = 0;
    while cfg.order.iter().filter(|&&block| replace_trivial(function, block, cfg.predecessors(block))).count() > 0 {
        rounds += 1;
    }
    rounds > 0
}

/// Considers only the edges from `sources`.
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
