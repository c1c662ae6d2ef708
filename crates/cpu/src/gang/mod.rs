//! Turns the code of one work-item into the code of a gang: the work-items that share a SIMD vector.
//!
//! Afterwards the whole gang takes each branch, each impure instruction has a mask that says which work-items
//! perform it, and the kernel is cut at its barriers into regions that run one gang after another.

mod addresses;
mod collectives;
mod convergence;
mod estimate;
mod generic;
mod linearise;
mod neighbours;
mod private;
mod progress;
mod queries;
mod regions;
mod schedule;
mod shape;
mod usage;
mod whereabouts;

use clarify_guard::{Alignments, Facts};
use clarify_ir::analysis::Cfg;
use clarify_ir::pass::on_function;
use clarify_ir::{BinaryOp, Builder, FuncRef, Function, GangOp, Loc, Module, Op, Type};
use clarify_opt as opt;
use clarify_opt::Stage;
use clarify_report::Checks;
use rustc_hash::FxHashMap;

use crate::Settings;
use crate::layout::partition::Arrangement;
use schedule::Schedule;

pub use addresses::LARGEST_SMALL_OBJECT;
pub use estimate::Estimate;
pub use progress::inline_pollers;
pub use queries::GangPosition;
pub use regions::FINISHED;
pub use shape::{Cell, Inputs, Lanes, Shape, Shapes};
pub use usage::argument_behind;

pub struct GangFunction {
    /// The function of the module that it was made from.
    pub source: FuncRef,
    pub function: Function,
    pub shapes: Shapes,
}

#[derive(Default)]
pub struct GangCode {
    /// The first is where the kernel starts. Each returns the index of the next, or [`FINISHED`].
    pub regions: Vec<GangFunction>,
    /// The functions that are still called.
    pub callees: Vec<GangFunction>,
    pub cells: Vec<Cell>,
    /// The barrier before each region but the first.
    pub barriers: Vec<Loc>,
    /// So many of those, the first ones, are no barriers but places where a gang gives way to the others.
    pub yields: usize,
    /// All gangs of a group are sure to come to the same barriers.
    pub converges: bool,
}

/// `functions` lists callees first, and the kernel's entry last.
pub fn widen(
    module: &mut Module,
    functions: &[FuncRef],
    facts: &Facts,
    arrangement: &Arrangement,
    has_small_objects: bool,
    settings: Settings,
) -> GangCode {
    let lanes = if arrangement.width == 1 { Lanes::One } else { Lanes::WorkItems };
    for &id in functions {
        on_function("gang.generic", &mut module.functions[id], generic::split_accesses);
    }
    let alignments = Alignments::new(module, functions, facts);
    let mut code = GangCode::default();
    let mut param_shapes = FxHashMap::<FuncRef, Vec<Shape>>::default();
    let entry = *functions.last().expect("there is an entry");
    for &id in functions.iter().rev() {
        let Some(params) = param_shapes.remove(&id).or((id == entry).then(Vec::new)) else { continue };
        let inputs = Inputs { params: &params, cells: &[], lanes };
        let mut function = module.functions[id].clone();
        on_function("gang.private", &mut function, |function| {
            private::rewrite_accesses(function, lanes, |pointer, align| alignments.is_aligned(id, pointer, align))
        });
        let polls = arrangement.is_sub_group.then(|| progress::polls(&function)).filter(|polls| !polls.is_empty());
        on_function("gang.totals", &mut function, |function| {
            collectives::pass_totals(function, arrangement, polls.is_some())
        });
        on_function("gang.queries", &mut function, |function| queries::expand(function, arrangement));
        if has_small_objects {
            on_function("gang.addresses", &mut function, addresses::narrow);
        }
        opt::simplify(&mut function, &module.globals, Stage::Checked);
        opt::canonicalise_loops(&mut function);
        if !settings.checks.contains(Checks::DEBUG) {
            opt::hoist_loads(&mut function);
        }
        if !settings.checks.is_empty() {
            on_function("gang.whereabouts", &mut function, whereabouts::note_loops);
        }
        let (schedule, shapes) = Schedule::new(&function, &inputs);
        on_function("gang.neighbours", &mut function, |it| neighbours::merge(it, &shapes, facts.aliases.is_empty()));
        let entered = |builder: &mut Builder| {
            if id == entry {
                queries::lanes_in_use(builder, arrangement)
            } else {
                builder.value(Op::Gang(GangOp::Entered), &[], Type::Bool)
            }
        };
        on_function("gang.linearise", &mut function, |function| linearise::linearise(function, &schedule, entered));
        on_function("gang.arrivals", &mut function, |function| note_arrivals(function, arrangement));
        on_function("gang.meetings", &mut function, |function| {
            collectives::remove_meetings(function, arrangement, settings.checks.contains(Checks::RACES))
        });
        if let Some(polls) = &polls {
            on_function("gang.progress", &mut function, |function| progress::give_way(function, polls));
        }
        opt::simplify(&mut function, &module.globals, Stage::Checked);
        let across_gangs = (id == entry && settings.proofs).then(|| convergence::prove(&mut function)).flatten();
        let shapes = Shapes::new(&function, &inputs);
        note_calls(&function, &shapes, &mut param_shapes);
        let widened = GangFunction { source: id, function, shapes };
        if id == entry {
            regions::split(widened, lanes, across_gangs.as_ref(), &module.globals, &mut code);
        } else {
            code.callees.push(widened);
        }
    }
    code
}

/// Before each barrier that has a signature.
fn note_arrivals(function: &mut Function, arrangement: &Arrangement) {
    function.rewrite(|builder, inst| {
        let data = &builder.function.insts[inst];
        if let (Op::Barrier, &[_, signature], Some(present)) = (data.op, &data.args[..], data.mask) {
            let (expected, elsewhere) = (queries::lanes_in_use(builder, arrangement), builder.not(present));
            let absent = builder.binary(BinaryOp::And, expected, elsewhere);
            let arrive = builder.inst(Op::Gang(GangOp::Arrive), &[absent, signature], &[]);
            builder.function.insts[arrive].mask = Some(present);
        }
        builder.keep(inst);
    });
}

/// A callee is compiled once, for the widest shape that any call gives each parameter.
fn note_calls(function: &Function, shapes: &Shapes, param_shapes: &mut FxHashMap<FuncRef, Vec<Shape>>) {
    for inst in Cfg::new(function).insts(function).map(|inst| &function.insts[inst]) {
        if let Op::Call(callee) = inst.op {
            let params = param_shapes.entry(callee).or_insert_with(|| vec![Shape::Unknown; inst.args.len()]);
            for (param, &arg) in params.iter_mut().zip(&inst.args) {
                *param = param.meet(shapes.raw(function, arg));
            }
        }
    }
}
