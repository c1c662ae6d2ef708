//! Passes that add run-time checks to the IR and prove them away.
//!
//! They run on code that has been inlined and simplified without touching anything that might be a fault, so they
//! judge the source as written, yet see constant indices and the object behind most pointers.

mod alignment;
mod bounds;
mod division;
mod objects;
mod origin;
mod ranges;

use clarify_ir::{FuncRef, Function, Module, Op, Value, ValueDef};
use clarify_report::Checks;

pub use alignment::Alignments;
pub use objects::{Object, Objects};

/// What is known of the launches that the code will serve.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// No work-group is larger than this.
    pub local_size: [u64; 3],
    /// The root's values that hold the kernel's pointer arguments.
    pub pointers: Vec<PointerArgument>,
}

#[derive(Clone, Copy, Debug)]
pub struct PointerArgument {
    pub value: Value,
    pub index: u32,
    /// The pointer is a multiple of this.
    pub align: u32,
}

/// Adds checks to `functions`, which are all that the root reaches: callees first, and so the root last.
pub fn instrument(module: &mut Module, functions: &[FuncRef], objects: &Objects, facts: &Facts, checks: Checks) {
    if checks.contains(Checks::BOUNDS) {
        bounds::guard_accesses(module, functions, objects, facts);
    }
    for &id in functions {
        let function = &mut module.functions[id];
        if checks.contains(Checks::BOUNDS) {
            division::check_divisions(function);
        } else {
            remove_checks(function);
        }
        zero_unwritten(function);
    }
}

/// The built-in library comes with checks of its own.
fn remove_checks(function: &mut Function) {
    for block in function.blocks.values_mut() {
        block.insts.retain(|&inst| !matches!(function.insts[inst].op, Op::Check(_)));
    }
}

/// Makes a program that reads an unwritten variable give the same result on every run.
fn zero_unwritten(function: &mut Function) {
    for value in (0..function.value_count() as u32).map(Value::from_u32) {
        if function.resolve(value) == value && matches!(function.def(value), ValueDef::Unwritten(_)) {
            let zero = function.constant(function.ty(value), 0);
            function.replace(value, zero);
        }
    }
    function.resolve_aliases();
}
