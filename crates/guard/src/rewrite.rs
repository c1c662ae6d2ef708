//! The walk that every pass makes to add instructions.

use clarify_ir::analysis::Cfg;
use clarify_ir::{Builder, Function, Inst};

/// Empties each block and offers its instructions in turn, with the builder at their place in the source. `visit`
/// keeps those that it wants, and may move the builder on to a new block, which then gets the terminator.
pub fn each_inst(function: &mut Function, mut visit: impl FnMut(&mut Builder, Inst)) {
    for block in Cfg::new(function).order {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let terminator = function.blocks[block].terminator.clone();
        let mut builder = Builder::new(function, block);
        for inst in insts {
            builder.loc = builder.function.insts[inst].loc;
            visit(&mut builder, inst);
        }
        builder.function.blocks[builder.block].terminator = terminator;
    }
    function.resolve_aliases();
}
