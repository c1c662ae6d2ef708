//! Choices that make some kernels faster in some launches, and never change a result.

use clarify_ir::analysis::Cfg;
use clarify_ir::{Function, GangOp, InstData, Op, Space, Value};

use super::{GangCode, GangFunction};

/// Larger code has enough work to overlap, and would take twice as long to compile.
const LARGEST_DOUBLED: usize = 500;
/// Code without a loop or barrier waits for memory, unless it has this many floating-point operations for each access.
const LEAST_INTENSITY: usize = 16;
/// How far an address is followed back.
const DEEPEST: u32 = 8;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Tuning: u8 {
        /// A gang is two vectors wide, so that one is worked on while the other's results are awaited.
        const DOUBLED = 1;
        /// Buffers that are only written bypass the caches.
        const STREAMED = 1 << 1;
    }
}

impl GangCode {
    /// What it would gain from, in a launch that allows it.
    pub fn gains(&self) -> Tuning {
        let mut gains = Tuning::empty();
        gains.set(Tuning::DOUBLED, self.gains_from_doubling());
        gains.set(Tuning::STREAMED, !self.outputs().is_empty());
        gains
    }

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

    fn gains_from_doubling(&self) -> bool {
        let insts: Vec<_> = instructions(&self.regions).take(LARGEST_DOUBLED + 1).collect();
        let accesses = || insts.iter().filter(|(_, inst)| inst.op.access().is_some());
        // Each lane walks through memory of its own, and twice as many walks are more than the caches can follow.
        let walks_alone = |(code, inst): &(&GangFunction, &InstData)| {
            inst.op.access().is_some_and(|access| access.space == Space::Global)
                && code.shapes.of(inst.args[0]).stride().is_none_or(|stride| stride.abs() > 64)
                && !comes_from_memory(&code.function, inst.args[0], DEEPEST)
        };
        let is_real = |(code, inst): &&(&GangFunction, &InstData)| {
            inst.results.first().is_some_and(|&result| code.function.ty(result).is_float())
        };
        let is_busy = self.regions.len() > 1
            || has_loop(&self.regions[0].function)
            || insts.iter().filter(is_real).count() >= LEAST_INTENSITY * accesses().count();
        self.callees.is_empty() && insts.len() <= LARGEST_DOUBLED && is_busy && !accesses().any(walks_alone)
    }
}

fn instructions(codes: &[GangFunction]) -> impl Iterator<Item = (&GangFunction, &InstData)> {
    codes.iter().flat_map(|code| {
        let insts = Cfg::new(&code.function).order.into_iter().flat_map(|block| &code.function.blocks[block].insts);
        insts.map(move |&inst| (code, &code.function.insts[inst]))
    })
}

fn has_loop(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    cfg.order.iter().any(|&block| cfg.predecessors(block).iter().any(|&from| cfg.position(from) >= cfg.position(block)))
}

fn comes_from_memory(function: &Function, value: Value, depth: u32) -> bool {
    function.defining_inst(value).is_some_and(|inst| {
        inst.op.reads_memory() || depth > 0 && inst.args.iter().any(|&arg| comes_from_memory(function, arg, depth - 1))
    })
}

/// The offset of the argument that a pointer counts from.
pub fn argument_behind(function: &Function, pointer: Value) -> Option<u32> {
    let Op::Gang(GangOp::Argument(offset)) = function.defining_inst(function.offset_chain(pointer).0)?.op else {
        return None;
    };
    Some(offset)
}
