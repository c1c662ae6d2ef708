//! Proves that all gangs of a work-group come to the same barriers.
//!
//! They then need not be asked where each of them waits, and a value that they all have is kept once. The proof is the
//! vectoriser's own analysis, one level up: gangs take the place of lanes.

use clarify_ir::{Function, GangOp, Inst, Op};
use clarify_opt as opt;

use super::schedule::Schedule;
use super::{Inputs, Lanes, Shapes};

/// If it holds, puts the function's loops in canonical form, and says which values are the same in all gangs.
pub fn prove(function: &mut Function) -> Option<Shapes> {
    function.insts.values().any(|inst| inst.op == Op::Barrier).then_some(())?;
    let mut canonical = function.clone();
    opt::canonicalise_loops(&mut canonical);
    let (schedule, shapes) = Schedule::new(&canonical, &Inputs { params: &[], cells: &[], lanes: Lanes::Gangs });
    let agrees = |inst: &Inst, is_whole: bool| {
        let args = &canonical.insts[*inst].args;
        match canonical.insts[*inst].op {
            Op::Barrier => is_whole,
            Op::Gang(GangOp::Arrive) => canonical.as_const(args[0]) == Some(0) && shapes.of(args[1]).is_uniform(),
            op => op != Op::Gang(GangOp::Yield),
        }
    };
    let mut steps = schedule.steps.iter();
    steps.all(|step| canonical.blocks[step.block].insts.iter().all(|it| agrees(it, step.is_whole()))).then_some(())?;
    *function = canonical;
    Some(shapes)
}
