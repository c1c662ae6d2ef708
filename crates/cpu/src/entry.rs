//! Builds into a kernel what a specialisation fixes.

use clarify_guard::{Contents, Facts, add_entry};
use clarify_ir::{Builder, FuncRef, Function, Module, Op, Query, Type};

use crate::MAX_GROUP_SIZE;
use crate::compile::{Linked, Specialisation};

/// Gives the function that a launch starts in.
pub fn add(module: &mut Module, linked: &Linked, fixed: &Specialisation, contents: &[Contents]) -> (FuncRef, Facts) {
    let mut modes = fixed.modes.iter().map(|&mode| u64::from(mode));
    let mode = |builder: &mut Builder, _| builder.constant(Type::I32, modes.next().expect("each has a mode"));
    let (root, mut facts) = add_entry(module, &linked.kernel, &linked.arguments.offsets, fixed.pointer_align, mode);
    for memory in facts.pointers.iter_mut().chain(&mut facts.images) {
        memory.contents = contents[memory.index as usize];
    }
    for function in module.functions.values_mut() {
        fix_sizes(function, fixed.arrangement.size, linked.sub_group_size);
    }
    let local_size = fixed.arrangement.size.unwrap_or([MAX_GROUP_SIZE; 3]);
    (root, Facts { local_size, aliases: fixed.aliases.clone(), ..facts })
}

fn fix_sizes(function: &mut Function, size: Option<[u64; 3]>, sub_group_size: u32) {
    for block in function.blocks.keys() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&inst| {
            let known = match (function.insts[inst].op, size) {
                (Op::Query(Query::LocalSize | Query::EnqueuedLocalSize, d), Some(size)) => size[usize::from(d)],
                (Op::Query(Query::LocalId, d), Some(size)) if size[usize::from(d)] == 1 => 0,
                (Op::Query(Query::MaxSubGroupSize, _), _) => sub_group_size.into(),
                _ => return true,
            };
            let known = function.constant(Type::I64, known);
            function.replace(function.insts[inst].results[0], known);
            false
        });
        function.blocks[block].insts = insts;
    }
    function.resolve_aliases();
}
