//! Gives a guard to each access that cannot be proved to lie, aligned, inside its object.

use clarify_ir::analysis::Cfg;
use clarify_ir::{FuncRef, Function, Inst, Module, Op, Type, Value, ValueDef};

use crate::origin::Origins;
use crate::ranges::{Interval, Ranges};
use crate::{Alignments, Facts, Objects};

/// An access whose alignment is proved is left demanding none.
pub fn guard_accesses(module: &mut Module, functions: &[FuncRef], objects: &Objects, facts: &Facts) {
    let alignments = Alignments::new(module, functions, facts);
    for &id in functions {
        let doubtful = doubtful_accesses(module, id, &alignments, facts);
        let origins = Origins::trace(module, id, objects, (functions.last() == Some(&id)).then_some(facts));
        let function = &mut module.functions[id];
        for (inst, aligned) in doubtful {
            let origin = origins.of(function, function.insts[inst].args[0]);
            let data = &mut function.insts[inst];
            data.guard = Some(origin);
            if let Some(access) = data.op.access_mut().filter(|_| aligned) {
                access.align = 1;
            }
        }
    }
}

/// Each comes with whether it is at least known to be aligned.
fn doubtful_accesses(module: &Module, id: FuncRef, alignments: &Alignments, facts: &Facts) -> Vec<(Inst, bool)> {
    let function = &module.functions[id];
    let cfg = Cfg::new(function);
    let ranges = Ranges::new(function, &cfg, facts);
    let judge = |inst: Inst| {
        let access = function.insts[inst].op.access().filter(|access| !access.trusted)?;
        let pointer = function.insts[inst].args[0];
        let aligned = alignments.is_aligned(id, pointer, access.align);
        let inside = place_in_fixed_object(module, function, &ranges, pointer)
            .is_some_and(|(offsets, size)| offsets.is_within(Interval::new(0, size - i128::from(access.size))));
        (!(aligned && inside)).then_some((inst, aligned))
    };
    cfg.insts(function).filter_map(judge).collect()
}

/// The offsets that a pointer can have within a variable, and that variable's size.
fn place_in_fixed_object(
    module: &Module,
    function: &Function,
    ranges: &Ranges,
    mut pointer: Value,
) -> Option<(Interval, i128)> {
    debug_assert_eq!(function.ty(pointer), Type::Ptr);
    let mut offsets = Interval::exactly(0);
    loop {
        match function.def(pointer) {
            ValueDef::SlotAddress(slot) => return Some((offsets, function.slots[slot].size.into())),
            ValueDef::GlobalAddress(global) => return Some((offsets, module.globals[global].size.into())),
            _ => {}
        }
        let step = function.defining_inst(pointer)?;
        let Op::Offset { scale } = step.op else { return None };
        offsets = offsets.plus(ranges.of(function, step.args[1]).times(Interval::exactly(scale.into())));
        pointer = step.args[0];
    }
}
