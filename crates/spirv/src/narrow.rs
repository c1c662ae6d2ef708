//! Narrows each access to a vector to the components that the source names.
//!
//! Compilers load a whole vector for one component, and store a whole one back to change one. Work-items that each use
//! their own component would then seem to race.

use std::ops::Range;

use clarify_ir::analysis::Cfg;
use clarify_ir::{Access, Builder, Function, Inst, InstData, Op, Type, Value, ValueDef};
use cranelift_entity::EntitySet;

pub fn narrow(function: &mut Function) {
    // The loads of the current block since the last instruction that may have written.
    let (mut loads, mut block) = (Vec::new(), function.entry);
    function.rewrite(|builder, inst| {
        if std::mem::replace(&mut block, builder.block) != builder.block {
            loads.clear();
        }
        let op = builder.function.insts[inst].op;
        match op {
            Op::Store(access) if narrow_store(builder, inst, access, &loads) => {}
            _ => builder.keep(inst),
        }
        match op {
            Op::Load(_) => loads.push(inst),
            _ if !op.is_pure() => loads.clear(),
            _ => {}
        }
    });

    let (cfg, mut used) = (Cfg::new(function), EntitySet::new());
    used.extend(cfg.insts(function).flat_map(|inst| function.insts[inst].operands()));
    used.extend(cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.operands()));
    function.rewrite(|builder, inst| {
        let op = builder.function.insts[inst].op;
        match op {
            Op::Load(access) if narrow_load(builder, inst, access, &used) => {}
            _ => builder.keep(inst),
        }
    });
}

/// Says whether it has made other stores in its place.
fn narrow_store(builder: &mut Builder, store: Inst, access: Access, loads: &[Inst]) -> bool {
    let (function, args) = (&*builder.function, builder.function.insts[store].args.clone());
    let is_same_place = |load: &InstData| function.resolve(load.args[0]) == function.resolve(args[0]);
    let is_changed = |(index, &value): (usize, &Value)| match function.def(value) {
        ValueDef::Result(load) if loads.contains(&load) && is_same_place(&function.insts[load]) => {
            function.insts[load].results.get(index) != Some(&value)
        }
        _ => true,
    };
    let Some(runs) = runs(args[1..].iter().enumerate().map(is_changed)).filter(|_| !access.volatile) else {
        return false;
    };
    for run in runs {
        let (pointer, access) = part(builder, args[0], access, builder.function.ty(args[1]), &run);
        builder.store(access, pointer, &args[1..][run]);
    }
    true
}

fn narrow_load(builder: &mut Builder, load: Inst, access: Access, used: &EntitySet<Value>) -> bool {
    let InstData { args, results, .. } = builder.function.insts[load].clone();
    let Some(runs) = runs(results.iter().map(|&result| used.contains(result))) else { return false };
    for run in runs {
        let ty = builder.function.ty(results[0]);
        let (pointer, access) = part(builder, args[0], access, ty, &run);
        let values = builder.load(access, pointer, ty, run.len());
        results[run].iter().zip(values).for_each(|(&old, new)| builder.function.replace(old, new));
    }
    true
}

/// The stretches of wanted components, if some are wanted and some are not.
fn runs(wanted: impl ExactSizeIterator<Item = bool>) -> Option<Vec<Range<usize>>> {
    let (all, mut runs) = (0..wanted.len(), Vec::<Range<usize>>::new());
    for (index, _) in wanted.enumerate().filter(|&(_, is_wanted)| is_wanted) {
        match runs.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs.first().is_some_and(|first| *first != all).then_some(runs)
}

fn part(builder: &mut Builder, pointer: Value, whole: Access, ty: Type, run: &Range<usize>) -> (Value, Access) {
    let (offset, size) = (ty.bytes() * run.start as u32, ty.bytes() * run.len() as u32);
    let (align, spare) = (1 << (whole.align | offset).trailing_zeros(), whole.spare.min(size as u8));
    (builder.offset_bytes(pointer, offset.into()), Access { size, align, spare, ..whole })
}
