//! Passes that add run-time checks to the IR and prove them away.
//!
//! They run on code that has been inlined and simplified without touching anything that might be a fault, so they
//! judge the source as written, yet see constant indices and the object behind most pointers.

mod accesses;
mod alignment;
mod barriers;
mod bounds;
mod entry;
mod facts;
mod footprint;
mod objects;
mod pointees;
mod proofs;
mod provenance;
mod races;
mod ranges;
mod rules;
mod uninit;
mod values;

use std::ops::Range;

use clarify_ir::pass::{on_function, on_module};
use clarify_ir::{Check, Event, FuncRef, Function, Module, Op, Type, Value, ValueDef};
use clarify_opt::Stage;
use clarify_report::Checks;
use clarify_shadow::Scopes;
use clarify_solver::Bindings;

pub use accesses::{AllBounds, GuardedAccess, GuardedAccesses};
pub use alignment::Alignments;
pub use entry::add_entry;
pub use facts::{Facts, PointerArgument};
pub use objects::{Object, Objects};
pub use proofs::{Need, Needs, Provision};
pub use races::waits::may_wait;
pub use rules::RULES;
pub use uninit::{Origin, STORE_TAGS, Tracking};
pub use values::{Flaw, Flaws, Plane, punned_type};

use pointees::Pointees;
use proofs::{OperandTests, Prover};
use races::RaceWatch;

/// The groups of checks that are compiled into kernels.
pub const KERNEL_CHECKS: Checks =
    Checks::BOUNDS.union(Checks::RACES).union(Checks::UNINIT).union(Checks::VALUES).union(Checks::NAN);

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub checks: Checks,
    /// Leave out the checks that cannot fail. The findings are the same either way.
    pub proofs: bool,
    /// As in [`clarify_shadow::Scopes::must_be_equal`].
    pub equal_scopes: bool,
    pub footprint: bool,
    /// The launch that the code is made for.
    pub launch: Bindings<'a>,
    /// Whether these bytes of the argument with this index are known to be written, though it has a shadow.
    pub are_written: &'a dyn Fn(u32, Range<i64>) -> bool,
    /// The code is to serve launches of other sizes too, at the price of more checks.
    pub is_general: bool,
    /// Checks to keep for other launches, though that one needs none of them.
    pub also: &'a Needs,
}

#[derive(Default)]
pub struct Instrumented {
    pub tracking: Tracking,
    /// If races are looked for.
    pub scopes: Option<Scopes>,
    pub provision: Option<Provision>,
    pub flaws: Flaws,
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

/// Optimises faithfully, and keeps what the `values` checks must know of the source as written.
pub fn optimise(module: &mut Module, root: FuncRef, checks: Checks) {
    on_module("guard.marks", module, root, |module| values::marks::add(module, root, checks));
    clarify_opt::optimise(module, root, Stage::Faithful);
    // A variable whose address was recast has stayed in memory for this check alone.
    if on_module("guard.punning", module, root, |module| values::punning::check(module, root)) {
        clarify_opt::optimise(module, root, Stage::Faithful);
    }
}

/// Gives each access the guard that names its object, and nothing more: for a back end that writes its own checks.
pub fn survey(module: &mut Module, subject: Subject) -> GuardedAccesses {
    for &id in subject.functions {
        on_function("guard.unwanted", &mut module.functions[id], |function| remove_unwanted(function, Checks::all()));
    }
    let pointees = guard(module, subject);
    GuardedAccesses::new(module, subject, &pointees)
}

fn guard(module: &mut Module, subject: Subject) -> Pointees {
    on_module("guard.provenance", module, subject.root(), |module| provenance::guard_accesses(module, subject));
    for &id in subject.functions {
        clarify_opt::simplify(&mut module.functions[id], &module.globals, Stage::Faithful);
    }
    Pointees::new(module, subject)
}

pub fn instrument(module: &mut Module, subject: Subject, wanted: Wanted) -> Instrumented {
    let (Instrumented { mut tracking, mut scopes, mut provision, mut flaws }, root) =
        (Instrumented::default(), subject.root());
    if wanted.checks.intersects(KERNEL_CHECKS) {
        let pointees = guard(module, subject);
        let larger =
            wanted.is_general.then(|| Bindings { geometry: wanted.launch.geometry.doubled(), ..wanted.launch });
        let (tests, mut needs) =
            on_module("guard.operands", module, root, |it| OperandTests::prove(it, subject, &pointees, wanted));
        on_module("guard.locate", module, root, |module| provenance::locate_unknown(module, subject, &pointees));
        let seeds = wanted.checks.contains(Checks::RACES).then(|| races::seeds::find(module, subject.functions));
        let prover = Prover::new(module, subject, &pointees, seeds.as_ref(), wanted);
        needs.extend([wanted.launch].into_iter().chain(larger).flat_map(|launch| prover.needs(launch)));
        let watch = seeds.map(|seeds| RaceWatch::new(module, subject, &pointees, wanted, seeds, &needs));
        if wanted.checks.contains(Checks::UNINIT) {
            let reads_written =
                |index| prover.input(wanted.launch, index).is_some_and(|it| (wanted.are_written)(index, it));
            tracking = uninit::plan(module, subject, &pointees, wanted.proofs, &needs, reads_written);
        }
        let guards = on_module("guard.bounds", module, root, |it| bounds::prove(it, subject, wanted.proofs, &needs));
        if wanted.checks.contains(Checks::RACES) {
            on_function("guard.waits", &mut module.functions[root], races::waits::observe);
        }
        flaws = on_module("guard.flaws", module, root, |module| values::follow(module, subject, &pointees));
        if wanted.checks.contains(Checks::VALUES) {
            let observe = |module: &mut Module| values::restrict::observe(module, subject, &pointees, &guards, &needs);
            on_module("guard.restrict", module, root, observe);
        }
        if wanted.checks.contains(Checks::UNINIT) {
            let instrument =
                |module: &mut Module| uninit::instrument(module, subject, &pointees, &mut tracking, &guards);
            on_module("guard.uninit", module, root, instrument);
        }
        if let Some(watch) = &watch {
            on_module("guard.races", module, root, |module| watch.observe(module, subject, &guards));
            on_function("guard.barriers", &mut module.functions[root], barriers::sign);
        }
        (scopes, provision) = (watch.map(|watch| watch.scopes), Some(Provision { prover, tests, provided: needs }));
    }
    for &id in subject.functions {
        let function = &mut module.functions[id];
        if wanted.footprint {
            on_function("guard.footprint", function, footprint::observe);
        }
        on_function("guard.unwanted", function, |function| remove_unwanted(function, wanted.checks));
        if wanted.checks.intersects(KERNEL_CHECKS) {
            on_function("guard.rules", function, |function| rules::add_tests(function, wanted.checks));
        }
        on_function("guard.zero", function, zero_unwritten);
    }
    Instrumented { tracking, scopes, provision, flaws }
}

/// The built-in library comes with checks of its own. Declarations have served their purpose.
fn remove_unwanted(function: &mut Function, checks: Checks) {
    function.rewrite(|builder, inst| {
        let group = match builder.function.insts[inst].op {
            op if op.is_declaration() => return,
            Op::Check(check) if check.is_unwritten() => Checks::UNINIT,
            Op::Check(Check::BroadcastDiffers | Check::BroadcastOutside) => Checks::RACES,
            Op::Check(check) if check.is_of_flaw() || check == Check::TypePunned => Checks::empty(),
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
