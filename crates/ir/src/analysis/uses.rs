//! What a kernel may do to the memory behind each of its arguments, and to its program's variables.
//!
//! Each function is summarised after those that it calls, so one helper can serve an input and an output. Within a
//! function every value has a set of roots. Pointers that are kept in memory are not told apart: whatever is done
//! through one that was loaded may be done to any that was stored.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{CallGraph, Cfg};
use crate::{
    AtomicOp, Builtin, FuncRef, Function, Global, InstData, Kernel, Module, Op, Overload, ParamKind, SourceType, Space,
    Terminator, Type, Uses, Value, ValueDef, source_name,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentUses {
    /// One for each parameter in the source. Only memory that outlives the launch counts.
    pub arguments: Vec<Uses>,
    /// Through pointers that the kernel finds in memory.
    pub indirect: Uses,
    pub variables: Vec<VariableUse>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableUse {
    pub name: String,
    /// As in [`Module::variables`].
    pub bytes: std::ops::Range<u64>,
    pub uses: Uses,
}

impl ArgumentUses {
    pub fn new(module: &Module, kernel: &Kernel) -> Self {
        let mut summaries = FxHashMap::default();
        for reference in CallGraph::new(module, kernel.function).order {
            let function = &module.functions[reference];
            let summary = match &function.overload {
                Some(overload) if overload.builtin != Builtin::EnqueueKernel => Summary::of_builtin(overload),
                None if function.has_body() => Tracer::summarise(function, &summaries),
                _ => Summary::unknown(function.params().len()),
            };
            summaries.insert(reference, summary);
        }
        let summary = &summaries[&kernel.function];
        let indirect = summary.uses_of(Root::Memory);
        let mut next = 0;
        let arguments = kernel.params.iter().map(|param| {
            let root = Root::Param(next);
            next += match param.kind {
                ParamKind::Numbers { count, .. } => count.into(),
                ParamKind::Image(..) => 2,
                _ => 1,
            };
            match param.kind {
                ParamKind::Pointer { space: Space::Local, .. } | ParamKind::Aggregate { .. } => Uses::empty(),
                _ if !summary.stored.contains(&root) => summary.uses_of(root),
                // A struct of pointers to inputs and outputs is far more common than casting `const` away.
                _ if param.is_const => summary.uses_of(root) | (indirect & Uses::READ),
                _ => summary.uses_of(root) | indirect,
            }
        });
        let variables = module.variables().filter_map(|(id, bytes)| {
            let root = Root::Variable(id);
            let uses = summary.uses_of(root) | if summary.stored.contains(&root) { indirect } else { Uses::empty() };
            (!uses.is_empty()).then(|| VariableUse {
                name: source_name(&module.globals[id].name).to_owned(),
                bytes,
                uses,
            })
        });
        Self { arguments: arguments.collect(), indirect, variables: variables.collect() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Root {
    Param(usize),
    Variable(Global),
    Memory,
}

type Roots = BTreeSet<Root>;

#[derive(Default)]
struct Summary {
    uses: BTreeMap<Root, Uses>,
    stored: Roots,
    returned: Roots,
}

impl Summary {
    fn uses_of(&self, root: Root) -> Uses {
        self.uses.get(&root).copied().unwrap_or_default()
    }

    fn unknown(params: usize) -> Self {
        let all: Roots = (0..params).map(Root::Param).chain([Root::Memory]).collect();
        let uses = all.iter().map(|&root| (root, Uses::READ_WRITE)).collect();
        Self { uses, stored: all.clone(), returned: all }
    }

    fn of_builtin(overload: &Overload) -> Self {
        let (mut summary, mut next, row) = (Self::default(), 0, overload.builtin.row());
        for (position, param) in overload.params.iter().enumerate() {
            let root = Root::Param(next);
            next += param.flatten().len();
            if matches!(param, SourceType::Pointer(..) | SourceType::Image(..)) {
                summary.uses.insert(root, if position == 0 { row.first } else { row.others });
                summary.returned.extend(matches!(overload.result, SourceType::Pointer(..)).then_some(root));
            } else if matches!(overload.builtin, Builtin::Atomic(..)) {
                // It may be an address that was cast to an integer.
                summary.stored.insert(root);
            }
        }
        summary
    }
}

struct Tracer<'a> {
    function: &'a Function,
    callees: &'a FxHashMap<FuncRef, Summary>,
    roots: SecondaryMap<Value, Roots>,
    summary: Summary,
    changed: bool,
}

impl<'a> Tracer<'a> {
    fn summarise(function: &'a Function, callees: &'a FxHashMap<FuncRef, Summary>) -> Summary {
        let (roots, summary) = Default::default();
        let mut tracer = Self { function, callees, roots, summary, changed: true };
        for (index, &param) in function.params().iter().enumerate() {
            if matches!(function.ty(param), Type::Ptr | Type::I64) {
                tracer.roots[param].insert(Root::Param(index));
            }
        }
        let cfg = Cfg::new(function);
        while std::mem::take(&mut tracer.changed) {
            for block in cfg.order.iter().map(|&block| &function.blocks[block]) {
                block.insts.iter().for_each(|&inst| tracer.instruction(&function.insts[inst]));
                tracer.terminator(&block.terminator);
            }
        }
        tracer.summary
    }

    fn of(&self, values: &[Value]) -> Roots {
        let variable = |&value: &Value| match self.function.def(value) {
            ValueDef::GlobalAddress(global) => Some(Root::Variable(global)),
            _ => None,
        };
        let traced = values.iter().flat_map(|&value| &self.roots[self.function.resolve(value)]).copied();
        traced.chain(values.iter().filter_map(variable)).collect()
    }

    fn flow(&mut self, roots: &Roots, targets: &[Value]) {
        for &target in targets {
            roots.iter().for_each(|&root| self.changed |= self.roots[target].insert(root));
        }
    }

    fn note(&mut self, roots: Roots, uses: Uses) {
        roots.into_iter().for_each(|root| *self.summary.uses.entry(root).or_default() |= uses);
    }

    fn instruction(&mut self, inst: &InstData) {
        let makes_pointer = inst.results.iter().any(|&result| self.function.ty(result) == Type::Ptr);
        let mut roots = match inst.op {
            Op::Offset { .. } => self.of(&inst.args[..1]),
            Op::Select => self.of(&inst.args[1..]),
            Op::Binary(_) | Op::Cast(_) => self.of(&inst.args),
            Op::Call(callee) => self.call(callee, &inst.args),
            _ => Roots::new(),
        };
        if makes_pointer && matches!(inst.op, Op::Load(_) | Op::Cast(_)) {
            roots.insert(Root::Memory);
        }
        self.flow(&roots, &inst.results);

        let Some(access) = inst.op.access() else { return };
        self.summary.stored.extend(self.of(&inst.args[1..]));
        let uses = match inst.op {
            _ if matches!(access.space, Space::Private | Space::Local) => return,
            Op::Load(_) | Op::Atomic(AtomicOp::Load, _) => Uses::READ,
            Op::Store(_) | Op::Atomic(AtomicOp::Store, _) => Uses::WRITE,
            _ => Uses::ATOMIC,
        };
        self.note(self.of(&inst.args[..1]), uses);
    }

    /// Gives the roots of the results.
    fn call(&mut self, callee: FuncRef, args: &[Value]) -> Roots {
        let recursive;
        let summary = match self.callees.get(&callee) {
            Some(summary) => summary,
            None => {
                recursive = Summary::unknown(args.len());
                &recursive
            }
        };
        let passed = |tracer: &Self, root| match root {
            Root::Param(index) => tracer.of(&args[index..=index]),
            Root::Variable(_) | Root::Memory => [root].into(),
        };
        summary.uses.iter().for_each(|(&root, &uses)| self.note(passed(self, root), uses));
        summary.stored.iter().for_each(|&root| self.summary.stored.extend(passed(self, root)));
        summary.returned.iter().flat_map(|&root| passed(self, root)).collect()
    }

    fn terminator(&mut self, terminator: &Terminator) {
        if let Terminator::Return(values) = terminator {
            self.summary.returned.extend(self.of(values));
        }
        for edge in terminator.edges() {
            for (&arg, &param) in edge.args.iter().zip(&self.function.blocks[edge.target].params) {
                self.flow(&self.of(&[arg]), &[param]);
            }
        }
    }
}
