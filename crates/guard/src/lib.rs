//! Passes that add run-time checks to the IR and prove them away, and the `shadow` state that the checks keep.
//!
//! They run on code that has been inlined and simplified without touching anything that might be a fault, so they
//! judge the source as written, yet see constant indices and the object behind most pointers.

mod alignment;
mod barriers;
mod bounds;
mod division;
mod footprint;
mod objects;
mod origin;
mod pointees;
mod races;
mod ranges;
mod rewrite;
pub mod shadow;
mod uninit;

use clarify_ir::opt::{self, Stage};
use clarify_ir::{FuncRef, Function, Module, Op, Space, Type, Value, ValueDef};
use clarify_report::Checks;

pub use alignment::Alignments;
pub use objects::{Object, Objects};
pub use uninit::{Origin, Tracking};

use pointees::Pointees;

/// The groups of checks that are compiled into kernels.
pub const KERNEL_CHECKS: Checks = Checks::BOUNDS.union(Checks::RACES).union(Checks::UNINIT);

/// What is known of the launches that the code will serve.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// No work-group is larger than this.
    pub local_size: [u64; 3],
    /// The root's values that hold the kernel's pointer arguments.
    pub pointers: Vec<PointerArgument>,
    /// Two arguments may share memory.
    pub aliased: bool,
    /// The first global id tells all work-items apart, and fits an `int`.
    pub single_row: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct PointerArgument {
    pub value: Value,
    pub index: u32,
    pub space: Space,
    /// The pointer is a multiple of this.
    pub align: u32,
    /// It is a buffer of which some bytes have never been written.
    pub unwritten: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub checks: Checks,
    /// Leave out the checks that cannot fail. The findings are the same either way.
    pub proofs: bool,
    pub footprint: bool,
}

/// A kernel and what is known of it. `functions` are all that it reaches: callees first, and so the root last.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub functions: &'a [FuncRef],
    pub objects: &'a Objects,
    pub facts: &'a Facts,
}

impl Subject<'_> {
    fn root(&self) -> FuncRef {
        *self.functions.last().expect("there is a root")
    }
}

pub fn instrument(module: &mut Module, subject: Subject, wanted: Wanted) -> Tracking {
    let mut tracking = Tracking::default();
    if wanted.checks.intersects(KERNEL_CHECKS) {
        origin::guard_accesses(module, subject);
        for &id in subject.functions {
            opt::simplify(&mut module.functions[id], &module.globals, Stage::Faithful);
        }
        let pointees = Pointees::new(module, subject);
        let contested =
            wanted.checks.contains(Checks::RACES).then(|| races::contested(module, subject, &pointees, wanted.proofs));
        if wanted.checks.contains(Checks::UNINIT) {
            tracking = uninit::plan(module, subject, &pointees, wanted.proofs);
        }
        let guards = bounds::prove(module, subject, wanted.proofs);
        if wanted.checks.contains(Checks::UNINIT) {
            uninit::instrument(module, subject, &pointees, &tracking, &guards);
        }
        if let Some(contested) = contested {
            races::observe(module, subject, &contested, &guards);
            barriers::sign(&mut module.functions[subject.root()]);
        }
    }
    for &id in subject.functions {
        let function = &mut module.functions[id];
        if wanted.footprint {
            footprint::observe(function);
        }
        remove_unwanted(function, wanted.checks);
        if wanted.checks.contains(Checks::BOUNDS) {
            division::check_divisions(function);
        }
        zero_unwritten(function);
    }
    tracking
}

/// The built-in library comes with checks of its own.
fn remove_unwanted(function: &mut Function, checks: Checks) {
    use clarify_ir::{Event, Fault};
    rewrite::each_inst(function, |builder, inst| {
        let group = match builder.function.insts[inst].op {
            Op::Check(Fault::UnwrittenBranch | Fault::UnwrittenAddress | Fault::UnwrittenStored) => Checks::UNINIT,
            Op::Check(_) => Checks::BOUNDS,
            Op::Observe { event: Event::Copy | Event::Wait, .. } => Checks::RACES,
            _ => Checks::empty(),
        };
        if checks.contains(group) {
            builder.keep(inst);
        } else if let Some(&event) = builder.function.insts[inst].results.first() {
            let any_event = builder.constant(Type::I64, 1);
            builder.function.replace(event, any_event);
        }
    });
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
