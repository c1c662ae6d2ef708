//! What a kernel's code says about how its results may rightly differ from one run to another.

use clarify_front::{Options, Switches};
use clarify_ir::analysis::{ArgumentUses, CallGraph, Cfg};
use clarify_ir::{
    AtomicFunction, Builtin, CastOp, Effects, Function, InstData, Kernel, Loc, Op, ParamKind, Space, Type, Uses,
};
use rustc_hash::FxHashSet;

use crate::run::Program;

#[derive(Default)]
pub struct Sensitivity {
    /// The first place where it can tell the size of its sub-groups, and that of its work-groups.
    pub sees_sub_groups: Option<Loc>,
    pub sees_groups: Option<Loc>,
    /// It acts on what an atomic found, or lets the last one win.
    pub follows_atomics: bool,
    /// The narrowest floating type that it computes with.
    pub real: Option<Type>,
    pub rounds_to_integers: bool,
    /// It uses functions or options for which the specification gives little or no accuracy.
    pub is_approximate: bool,
}

impl Sensitivity {
    pub fn of(program: &Program, kernel: &Kernel) -> Sensitivity {
        let (module, mut found) = (&program.module, Sensitivity::default());
        let graph = CallGraph::new(module, kernel.function);
        // A loop of exchanges on floating memory is a sum, a minimum or a maximum, whose order only rounds.
        let uses = ArgumentUses::new(module, kernel).arguments;
        let mut updated = kernel.params.iter().zip(uses).filter(|(_, uses)| uses.contains(Uses::ATOMIC)).peekable();
        let updates_reals =
            updated.peek().is_some() && updated.any(|(param, _)| param.numbers.is_some_and(|it| it.0.ty().is_float()));
        for function in graph.order.iter().rev().map(|&id| &module.functions[id]).filter(|it| it.has_body()) {
            let (cfg, used) = (Cfg::new(function), used_values(function));
            for inst in cfg.insts(function).map(|inst| &function.insts[inst]) {
                found.note_types(function, inst);
                let Op::Call(callee) = inst.op else { continue };
                let Some(overload) = &module.functions[callee].overload else { continue };
                let is_used = inst.results.iter().any(|result| used.contains(result));
                found.note_call(overload.builtin, inst.loc, is_used, updates_reals);
                found.is_approximate |= ["native_", "half_", "fast_"].iter().any(|it| overload.name.starts_with(it));
                found.rounds_to_integers |= matches!(overload.builtin, Builtin::Convert(..))
                    && function.ty(inst.args[0]).is_float()
                    && function.ty(inst.results[0]).is_int();
            }
        }
        let has_local = graph.globals(module).iter().any(|&global| module.globals[global].space == Space::Local)
            || kernel.params.iter().any(|it| matches!(it.kind, ParamKind::Pointer { space: Space::Local, .. }));
        found.sees_groups = found.sees_groups.or(found.sees_sub_groups).or(has_local.then_some(kernel.loc));
        let is_relaxed = |options: &str| Options::parse_known(options).is_ok_and(|it| it.0.has(Switches::UNSAFE_MATH));
        found.is_approximate |= program.recipe.0.iter().any(|(unit, _)| is_relaxed(&unit.options));
        found
    }

    fn note_types(&mut self, function: &Function, inst: &InstData) {
        self.rounds_to_integers |= matches!(inst.op, Op::Cast(CastOp::FloatToSigned | CastOp::FloatToUnsigned));
        let computed = inst.results.iter().map(|&result| function.ty(result)).filter(|_| inst.op.access().is_none());
        self.real = computed.filter(|ty| ty.is_float()).chain(self.real).min_by_key(|ty| ty.bits());
    }

    fn note_call(&mut self, builtin: Builtin, loc: Loc, is_used: bool, updates_reals: bool) {
        use Builtin::*;
        let effects = builtin.row().effects;
        match builtin {
            GetSubGroupSize
            | GetMaxSubGroupSize
            | GetNumSubGroups
            | GetEnqueuedNumSubGroups
            | GetSubGroupId
            | GetSubGroupLocalId => _ = self.sees_sub_groups.get_or_insert(loc),
            _ if effects.contains(Effects::SUB_GROUP) => _ = self.sees_sub_groups.get_or_insert(loc),
            GetLocalSize | GetLocalId | GetNumGroups | GetGroupId | GetEnqueuedLocalSize | GetLocalLinearId => {
                _ = self.sees_groups.get_or_insert(loc)
            }
            _ if effects.contains(Effects::WORK_GROUP) => _ = self.sees_groups.get_or_insert(loc),
            Atomic(AtomicFunction::CompareExchange | AtomicFunction::Load, _) if updates_reals => {}
            Atomic(AtomicFunction::Exchange, _) if updates_reals && is_used => {}
            Atomic(AtomicFunction::CompareExchange | AtomicFunction::Exchange | AtomicFunction::Store, _) => {
                self.follows_atomics = true;
            }
            Atomic(..) => self.follows_atomics |= is_used,
            // Filters have no stated accuracy.
            ReadImage => self.is_approximate = true,
            WriteImage => self.rounds_to_integers = true,
            _ => {}
        }
    }
}

fn used_values(function: &Function) -> FxHashSet<clarify_ir::Value> {
    let cfg = Cfg::new(function);
    let in_insts = cfg.insts(function).flat_map(|inst| function.insts[inst].operands());
    in_insts.chain(cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.operands())).collect()
}
