//! A kernel with its built-ins, which all its variants start from.

use clarify_ir::analysis::CallGraph;
use clarify_ir::{Builtin, Effects, FuncRef, Kernel, Module, Op, ParamKind, Query, Space, pass};
use clarify_report::Checks;
use clarify_report::journal::stats::{Counts, WARP};
use cranelift_entity::SecondaryMap;

use super::onlookers;
use crate::layout::memory_map::ArgumentLayout;
use crate::layout::statics::Statics;
use crate::{LaunchError, gang};

/// The instructions, when inlined whole, of a kernel that takes seconds to compile.
const HUGE: usize = 16_000;

/// A kernel with the built-in functions that it needs, and none of the program's code that it does not.
pub struct Linked {
    pub module: Module,
    pub kernel: Kernel,
    pub statics: Statics,
    pub arguments: ArgumentLayout,
    /// Whether it would notice being run in other work-groups than those that the program asked for.
    pub sees_groups: bool,
    /// Whether each gang must be one sub-group.
    pub sees_sub_groups: bool,
    pub sub_group_size: u32,
    /// It is compiled as seldom as possible. One with a barrier never counts: it gains too much from a known size.
    pub is_huge: bool,
    /// For `--stats`: the operations of one work-item at each of its tallies.
    pub tallies: Vec<Counts>,
}

pub fn link(
    program: &Module,
    kernel: &Kernel,
    statics: &Statics,
    sub_group_size: u32,
    checks: Checks,
) -> Result<Linked, LaunchError> {
    let (functions, counts) = (CallGraph::new(program, kernel.function).order, checks.contains(Checks::STATS));
    let mut module = program.part(&functions);
    let tallies = if counts { onlookers::add_tallies(&mut module, &functions) } else { Vec::new() };
    if checks.contains(Checks::DEBUG) {
        onlookers::show_ids(&mut module.functions[kernel.function]);
    }
    clarify_library::link(&mut module, kernel.function).map_err(|error| LaunchError::Internal(error.to_string()))?;
    let statics = Statics::new(&module, statics).map_err(|error| LaunchError::OutOfResources(error.to_string()))?;
    let is_huge = is_huge(&module, kernel);
    // Whether a wait can end depends on who is in lock-step with whom.
    let knows_sub_groups = sees_sub_groups(&module, kernel);
    let sees_sub_groups = knows_sub_groups || counts || !is_huge && clarify_guard::may_wait(&module, kernel.function);
    let sub_group_size = if counts && !knows_sub_groups { WARP } else { sub_group_size };
    if sees_sub_groups {
        pass::on_module("gang.pollers", &mut module, kernel.function, |module| {
            gang::inline_pollers(module, kernel.function)
        });
    }
    let (sees_groups, arguments) = (sees_sub_groups || sees_groups(&module, kernel), ArgumentLayout::new(kernel));
    Ok(Linked {
        module,
        kernel: kernel.clone(),
        statics,
        arguments,
        sees_groups,
        sees_sub_groups,
        sub_group_size,
        is_huge,
        tallies,
    })
}

fn is_huge(module: &Module, kernel: &Kernel) -> bool {
    let (graph, mut inlined) = (CallGraph::new(module, kernel.function), SecondaryMap::<FuncRef, usize>::new());
    for &id in &graph.order {
        let own = module.functions[id].insts.values().filter(|inst| !inst.op.is_mark()).count();
        inlined[id] = graph.callees(id).iter().fold(own, |sum, &callee| sum.saturating_add(inlined[callee]));
    }
    inlined[kernel.function] > HUGE && !graph.reaches_barrier(kernel.function)
}

fn sees_sub_groups(module: &Module, kernel: &Kernel) -> bool {
    let tells = |op| matches!(op, Op::Collective(_) | Op::Query(Query::SubGroupId | Query::SubGroupLocalId, _));
    let functions = CallGraph::new(module, kernel.function).order;
    functions.iter().any(|&id| module.functions[id].insts.values().any(|inst| tells(inst.op)))
}

fn sees_groups(module: &Module, kernel: &Kernel) -> bool {
    let graph = CallGraph::new(module, kernel.function);
    let tells = |op: Op| match op {
        Op::Query(Query::LocalMemoryStart | Query::LocalMemorySize, _) => false,
        Op::Query(query, _) => {
            !matches!(query, Query::GlobalId | Query::GlobalSize | Query::GlobalOffset | Query::WorkDim)
        }
        other => other == Op::Barrier,
    };
    let names_a_scope = |builtin: Builtin| builtin.row().effects.contains(Effects::SCOPED);
    graph.order.iter().any(|&id| module.functions[id].insts.values().any(|inst| tells(inst.op)))
        || graph.order.iter().filter_map(|&id| module.functions[id].builtin()).any(names_a_scope)
        || graph.globals(module).iter().any(|&global| module.globals[global].space == Space::Local)
        || kernel.params.iter().any(|param| matches!(param.kind, ParamKind::Pointer { space: Space::Local, .. }))
}
