//! What gang code does with its arguments and its private memory.

use clarify_ir::analysis::Cfg;
use clarify_ir::{Function, GangOp, InstData, Op, Space, Value};

use super::{GangCode, GangFunction};

impl GangCode {
    /// The offsets of the arguments that it stores to, and does not seem to load from.
    pub fn outputs(&self) -> Vec<u32> {
        let arguments = |wanted: fn(Op) -> bool| {
            let accesses = instructions(&self.regions).filter(move |(_, inst)| wanted(inst.op));
            accesses.filter_map(|(code, inst)| argument_behind(&code.function, inst.args[0]))
        };
        let read: Vec<_> = arguments(Op::reads_memory).collect();
        arguments(Op::writes_memory).filter(|argument| !read.contains(argument)).collect()
    }

    pub fn uses_private_memory(&self) -> bool {
        let mut insts = instructions(&self.regions).chain(instructions(&self.callees));
        insts.any(|(_, inst)| inst.op.access().is_some_and(|access| access.space == Space::Private))
    }
}

pub(super) fn instructions(codes: &[GangFunction]) -> impl Iterator<Item = (&GangFunction, &InstData)> {
    codes.iter().flat_map(|code| {
        let insts = Cfg::new(&code.function).order.into_iter().flat_map(|block| &code.function.blocks[block].insts);
        insts.map(move |&inst| (code, &code.function.insts[inst]))
    })
}

/// The offset of the argument that a pointer counts from.
pub fn argument_behind(function: &Function, pointer: Value) -> Option<u32> {
    let Op::Gang(GangOp::Argument(offset)) = function.defining_inst(function.offset_chain(pointer).0)?.op else {
        return None;
    };
    Some(offset)
}
