//! Takes the guard from each access that is proved to lie, aligned, inside its object.

use clarify_ir::analysis::Cfg;
use clarify_ir::{FuncRef, Function, Inst, Module, Op, Value, ValueDef};
use rustc_hash::FxHashMap;

use crate::ranges::{Interval, Ranges};
use crate::{Alignments, Subject};

/// The guard that each of the program's own accesses had, which still names its object.
pub type Guards = FxHashMap<(FuncRef, Inst), Value>;

/// An access whose alignment is proved is left demanding none.
pub fn prove(module: &mut Module, subject: Subject, proofs: bool) -> Guards {
    let alignments = Alignments::new(module, subject.functions, subject.facts);
    let mut guards = Guards::default();
    for &id in subject.functions {
        let function = &module.functions[id];
        let cfg = Cfg::new(function);
        let ranges = Ranges::new(function, &cfg, subject.facts);
        let judge = |inst: Inst| {
            let data = &function.insts[inst];
            let (access, guard, pointer) = (data.op.access()?, data.guard?, data.args[0]);
            guards.insert((id, inst), guard);
            let inside = place_in_fixed_object(module, function, &ranges, pointer)
                .is_some_and(|(offsets, size)| offsets.is_within(Interval::new(0, size - i128::from(access.size))));
            (proofs && alignments.is_aligned(id, pointer, access.align)).then_some((inst, inside))
        };
        for (inst, inside) in cfg.insts(function).filter_map(judge).collect::<Vec<_>>() {
            let data = &mut module.functions[id].insts[inst];
            data.op.access_mut().expect("it is an access").align = 1;
            data.guard = data.guard.filter(|_| !inside);
        }
    }
    guards
}

/// The offsets that a pointer can have within a variable, and that variable's size.
fn place_in_fixed_object(
    module: &Module,
    function: &Function,
    ranges: &Ranges,
    mut pointer: Value,
) -> Option<(Interval, i128)> {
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
