//! The optimiser.
//!
//! LLVM runs last, on code that is already spread over a gang, and by then it can no longer take apart a private array
//! or remove a divergent branch. So these passes do just that, in time close to linear: they inline, unroll until the
//! indices are constant, turn slots into values and small branches into selections. Floating-point results never change.

mod address;
mod arithmetic;
mod bits;
mod budget;
mod canonical;
mod copy;
mod dead;
mod escape;
mod evaluate;
mod flow;
mod hoist;
mod inline;
mod logic;
mod params;
mod propagate;
mod rewrite;
mod selects;
mod slots;
mod trips;
mod unroll;

use cranelift_entity::{EntitySet, PrimaryMap};

pub use canonical::canonicalise_loops;
pub use evaluate::evaluate;
pub use hoist::hoist_loads;

use self::budget::Budget;
use clarify_ir::analysis::{CallGraph, Cfg};
use clarify_ir::pass::on_function;
use clarify_ir::{FuncRef, Function, Global, GlobalData, Inlining, InstData, Linkage, Module, Op};

/// The instructions that unrolling may add to a program in one stage.
const UNROLLING_ROOM: usize = 20_000;

type Globals = PrimaryMap<Global, GlobalData>;

/// Checks are added between the two stages, and optimisation must neither hide a fault nor add one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Every access, division and use of an unwritten value that might be a fault stays as the source has it.
    Faithful,
    /// What must be checked has a guard or a check of its own.
    Checked,
}

impl Stage {
    fn is_checked(self) -> bool {
        self == Stage::Checked
    }

    /// Whether the instruction may be folded, merged or dropped.
    fn is_pure(self, function: &Function, inst: &InstData) -> bool {
        match inst.op {
            Op::Binary(op) if op.is_division() && !self.is_checked() => {
                function.as_signed(inst.args[1]).is_some_and(|divisor| !matches!(divisor, 0 | -1))
            }
            op => op.is_pure(),
        }
    }

    /// Whether calls of the function stay calls. Checks know a built-in by its row, not by its body.
    fn is_opaque(self, function: &Function) -> bool {
        !function.has_body()
            || !self.is_checked() && function.overload.is_some() && function.inlining != Inlining::Always
    }

    /// Whether it is a load that matters only for its results.
    fn is_optional_load(self, inst: &InstData) -> bool {
        matches!(inst.op, Op::Load(access) if !access.volatile && (access.trusted || self.is_checked()))
            && inst.guard.is_none()
    }
}

/// Folds constants, numbers values, shortens control flow and removes dead code. Also takes code for a gang.
pub fn simplify(function: &mut Function, globals: &Globals, stage: Stage) {
    let mut cfg = Cfg::new(function);
    on_function("opt.params", function, |function| params::replace_all_trivial(function, &cfg));
    loop {
        let mut changed =
            on_function("opt.propagate", function, |function| propagate::propagate(function, &cfg, globals, stage));
        if changed {
            cfg = Cfg::new(function);
        }
        changed |= on_function("opt.params", function, |function| params::replace_all_trivial(function, &cfg));
        on_function("opt.dead", function, |function| dead::sweep(function, &cfg, stage));
        on_function("opt.merge", function, |function| flow::merge_blocks(function, &cfg));
        cfg = Cfg::new(function);
        if on_function("opt.thread", function, |function| flow::thread_edges(function, &cfg)) {
            cfg = Cfg::new(function);
        } else if !changed {
            return;
        }
    }
}

/// Optimises `root` and all that it calls. A recursive program, which is no OpenCL, is only simplified.
pub fn optimise(module: &mut Module, root: FuncRef, stage: Stage) {
    for each in open_functions(module, &CallGraph::new(module, root), root, stage) {
        simplify(&mut module.functions[each], &module.globals, stage);
    }
    // The calls in dead code have gone, and no longer count against their callees.
    let graph = CallGraph::new(module, root);
    if graph.recursive.is_some() {
        return;
    }
    let mut budget = Budget::new(module, &graph, root, stage);
    let mut unrolling_room = UNROLLING_ROOM;
    for each in open_functions(module, &graph, root, stage) {
        let mut function =
            std::mem::replace(&mut module.functions[each], Function::new("", Linkage::Imported, &[], &[]));
        let mut calls = budget.choose(&function, module);
        loop {
            if !calls.is_empty() {
                on_function("opt.inline", &mut function, |function| inline::inline_calls(function, module, &calls));
                simplify(&mut function, &module.globals, stage);
            }
            flatten(&mut function, &module.globals, stage, &mut unrolling_room);
            budget.measure(each, &function);
            calls = budget.choose(&function, module);
            if calls.is_empty() {
                break;
            }
        }
        module.functions[each] = function;
    }
}

/// The functions that are reached without entering an opaque one, callees first.
fn open_functions(module: &Module, graph: &CallGraph, root: FuncRef, stage: Stage) -> Vec<FuncRef> {
    let mut open = EntitySet::new();
    open.insert(root);
    for &caller in graph.order.iter().rev() {
        if open.contains(caller) {
            let callees = graph.callees(caller).iter().filter(|&&callee| !stage.is_opaque(&module.functions[callee]));
            callees.for_each(|&callee| _ = open.insert(callee));
        }
    }
    graph.order.iter().copied().filter(|&each| open.contains(each)).collect()
}

/// Removes the memory and control flow that simplified code does not need.
fn flatten(function: &mut Function, globals: &Globals, stage: Stage, unrolling_room: &mut usize) {
    // A branch that an unwritten value decides is a fault, so none may become a selection before it is checked.
    while on_function("opt.slots", function, |function| slots::promote_slots(function, stage))
        || stage.is_checked() && on_function("opt.selects", function, selects::convert_ifs)
        || on_function("opt.unroll", function, |function| {
            unroll::unroll_loops(function, globals, stage, unrolling_room)
        })
    {
        simplify(function, globals, stage);
    }
}
