//! The function that a launch starts in: it fetches the arguments and calls the kernel.

use clarify_guard::{Facts, PointerArgument};
use clarify_ir::{
    Access, Builder, FuncRef, Function, GangOp, Inlining, Linkage, Module, Op, Param, ParamKind, Query, SlotData,
    Space, Type, Value, ValueDef,
};

use crate::MAX_GROUP_SIZE;
use crate::compile::{Linked, Specialisation};

/// Adds it to the module, and builds in what the specialisation fixes.
pub fn add(module: &mut Module, linked: &Linked, fixed: &Specialisation, unwritten: &[bool]) -> (FuncRef, Facts) {
    let Linked { kernel, arguments: layout, .. } = linked;
    let mut facts = Facts {
        local_size: fixed.arrangement.size.unwrap_or([MAX_GROUP_SIZE; 3]),
        pointers: Vec::new(),
        aliases: fixed.aliases.clone(),
    };
    let mut function = Function::new("entry$", Linkage::Internal, &[], &[]);
    let entry = function.entry;
    let mut builder = Builder::new(&mut function, entry);
    let mut modes = fixed.modes.iter().map(|&mode| u64::from(mode));
    let mut mode = |builder: &mut Builder| builder.constant(Type::I32, modes.next().expect("each has a mode"));
    let mut args = Vec::new();
    for ((index, param), &offset) in (0..).zip(&kernel.params).zip(&layout.offsets) {
        match param.kind {
            ParamKind::Numbers { ty, count, .. } => {
                args.extend((0..count.into()).map(|part: u32| fetch(&mut builder, offset + part * ty.bytes(), ty)));
            }
            ParamKind::Aggregate { size, align } => args.push(private_copy(&mut builder, param, offset, size, align)),
            ParamKind::Pointer { space, .. } => {
                let value = fetch(&mut builder, offset, Type::Ptr);
                let (align, unwritten) = (fixed.pointer_align, unwritten[index as usize]);
                facts.pointers.push(PointerArgument { value, index, space, align, unwritten });
                args.push(value);
            }
            ParamKind::Image(..) => args.extend([fetch(&mut builder, offset, Type::Ptr), mode(&mut builder)]),
            ParamKind::Sampler => args.push(mode(&mut builder)),
        }
    }
    builder.inst(Op::Call(kernel.function), &args, &[]);
    module.functions[kernel.function].inlining = Inlining::Always;
    module
        .functions
        .values_mut()
        .for_each(|function| fix_sizes(function, fixed.arrangement.size, linked.sub_group_size));
    (module.functions.push(function), facts)
}

fn fetch(builder: &mut Builder, offset: u32, ty: Type) -> Value {
    builder.value(Op::Gang(GangOp::Argument(offset)), &[], ty)
}

fn private_copy(builder: &mut Builder, param: &Param, offset: u32, size: u32, align: u32) -> Value {
    let slot = SlotData { name: param.name.clone(), size: size.into(), align, loc: param.loc };
    let slot = builder.function.slots.push(slot);
    let copy = builder.function.fixed(Type::Ptr, ValueDef::SlotAddress(slot));
    let word = Type::int_with_bytes(align.min(4)).expect("an alignment is a power of two");
    let (size_of_word, align) = (word.bytes(), word.bytes());
    let access = Access { space: Space::Private, size: size_of_word, align, volatile: false, trusted: true };
    for at in (0..size).step_by(size_of_word as usize) {
        let value = fetch(builder, offset + at, word);
        let address = builder.offset_bytes(copy, at.into());
        builder.store(access, address, &[value]);
    }
    copy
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
