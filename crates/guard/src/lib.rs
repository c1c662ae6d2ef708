//! Passes that add run-time checks to the IR and prove them away, and the `shadow` state that the checks keep.
//!
//! They run on code that has been inlined and simplified without touching anything that might be a fault, so they
//! judge the source as written, yet see constant indices and the object behind most pointers.

mod alignment;
mod barriers;
mod bounds;
mod division;
mod entry;
mod footprint;
mod launch;
mod objects;
mod pointees;
mod provenance;
mod races;
mod ranges;
mod reaches;
mod rewrite;
pub mod shadow;
mod uninit;
pub mod wording;

use clarify_ir::opt::{self, Stage};
use clarify_ir::{FuncRef, Function, Module, Op, Space, Type, Value, ValueDef};
use clarify_report::Checks;

pub use alignment::Alignments;
pub use entry::add_entry;
pub use launch::{Geometry, Launch, Span};
pub use objects::{Object, Objects};
pub use races::RaceWatch;
pub use reaches::{Reach, Reaches, Spans};
pub use uninit::{Contents, Origin, STORE_TAGS, Tracking};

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
    /// Likewise for its images. Each points to a description, out of which the built-in library loads the address of
    /// the pixels, and that address has the image for its origin.
    pub images: Vec<PointerArgument>,
    /// For the arguments that share memory: each but one of them, with that one.
    pub aliases: Vec<(u32, u32)>,
}

impl Facts {
    fn memories(&self) -> impl Iterator<Item = &PointerArgument> {
        self.pointers.iter().chain(&self.images)
    }

    fn is_image(&self, object: Object) -> bool {
        self.images.iter().any(|image| Object::Argument(image.index) == object)
    }

    fn first_sharing(&self, argument: u32) -> u32 {
        self.aliases.iter().find(|alias| alias.0 == argument).map_or(argument, |alias| alias.1)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PointerArgument {
    pub value: Value,
    pub index: u32,
    pub space: Space,
    /// The pointer is a multiple of this.
    pub align: u32,
    pub contents: Contents,
}

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub checks: Checks,
    /// Leave out the checks that cannot fail. The findings are the same either way.
    pub proofs: bool,
    /// As in [`shadow::Scopes::must_be_equal`].
    pub equal_scopes: bool,
    pub footprint: bool,
    /// The launch that the code is made for. Races are looked for only if there is one.
    pub launch: Option<Launch<'a>>,
}

#[derive(Default)]
pub struct Instrumented {
    pub tracking: Tracking,
    pub watch: Option<RaceWatch>,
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

/// Gives each access the guard that names its object, and nothing more: for a back end that writes its own checks.
pub fn survey(module: &mut Module, subject: Subject) -> Reaches {
    subject.functions.iter().for_each(|&id| remove_unwanted(&mut module.functions[id], Checks::all()));
    let pointees = guard(module, subject);
    Reaches::new(module, subject, &pointees)
}

fn guard(module: &mut Module, subject: Subject) -> Pointees {
    provenance::guard_accesses(module, subject);
    for &id in subject.functions {
        opt::simplify(&mut module.functions[id], &module.globals, Stage::Faithful);
    }
    Pointees::new(module, subject)
}

pub fn instrument(module: &mut Module, subject: Subject, wanted: Wanted) -> Instrumented {
    let Instrumented { mut tracking, mut watch } = Instrumented::default();
    if wanted.checks.intersects(KERNEL_CHECKS) {
        let pointees = guard(module, subject);
        provenance::locate_unknown(module, subject, &pointees);
        let launch = wanted.launch.filter(|_| wanted.checks.contains(Checks::RACES));
        watch = launch.map(|launch| RaceWatch::new(module, subject, &pointees, wanted, launch));
        if wanted.checks.contains(Checks::UNINIT) {
            tracking = uninit::plan(module, subject, &pointees, wanted.proofs);
        }
        let guards = bounds::prove(module, subject, wanted.proofs);
        if wanted.checks.contains(Checks::UNINIT) {
            uninit::instrument(module, subject, &pointees, &mut tracking, &guards);
        }
        if let Some(watch) = &watch {
            watch.observe(module, subject, &guards);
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
    Instrumented { tracking, watch }
}

/// The built-in library comes with checks of its own. Declarations have served their purpose.
fn remove_unwanted(function: &mut Function, checks: Checks) {
    use clarify_ir::{Event, Fault};
    rewrite::each_inst(function, |builder, inst| {
        let group = match builder.function.insts[inst].op {
            op if op.is_declaration() => return,
            Op::Check(fault) if fault.is_unwritten() => Checks::UNINIT,
            Op::Check(Fault::BroadcastDiffers | Fault::BroadcastOutside) => Checks::RACES,
            Op::Check(Fault::LoadOrder | Fault::StoreOrder | Fault::FailureOrder) => Checks::RACES,
            Op::Check(_) => Checks::BOUNDS,
            Op::Observe { event: Event::Copy | Event::BeginWait | Event::Wait, .. } => Checks::RACES,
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
