//! The optimiser.

mod address;
mod arithmetic;
mod bits;
mod canonical;
mod dead;
mod evaluate;
mod flow;
mod logic;
mod params;
mod propagate;
mod rewrite;

use cranelift_entity::PrimaryMap;

pub use canonical::canonicalise_loops;

use crate::analysis::{CallGraph, Cfg};
use crate::{FuncRef, Function, Global, GlobalData, InstData, Module, Op};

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

    /// Whether it is a load that matters only for its results.
    fn is_optional_load(self, inst: &InstData) -> bool {
        matches!(inst.op, Op::Load(access) if !access.volatile && (access.trusted || self.is_checked()))
            && inst.guard.is_none()
    }
}

/// Folds constants, numbers values, shortens control flow and removes dead code. Also takes code for a gang.
pub fn simplify(function: &mut Function, globals: &Globals, stage: Stage) {
    let mut cfg = Cfg::new(function);
    params::replace_all_trivial(function, &cfg);
    loop {
        let mut changed = propagate::propagate(function, &cfg, globals, stage);
        if changed {
            cfg = Cfg::new(function);
        }
        changed |= params::replace_all_trivial(function, &cfg);
        dead::sweep(function, &cfg, stage);
        flow::merge_blocks(function, &cfg);
        cfg = Cfg::new(function);
        if flow::thread_edges(function, &cfg) {
            cfg = Cfg::new(function);
        } else if !changed {
            return;
        }
    }
}

pub fn optimise(module: &mut Module, root: FuncRef, stage: Stage) {
    for each in CallGraph::new(module, root).order {
        simplify(&mut module.functions[each], &module.globals, stage);
    }
}
