//! What a kernel may do to the memory behind each of its arguments, and to its program's variables.
//!
//! Each function is summarised after those that it calls, so one helper can serve an input and an output. Within a
//! function every value has a set of origins. Pointers that are kept in memory are not told apart: whatever is done
//! through one that was loaded may be done to any that was stored.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{CallGraph, Cfg};
use crate::{
    AtomicOp, Builtin, FuncRef, Function, Global, InstData, Kernel, Module, Op, ParamKind, SourceType, Space,
    Terminator, Type, Value, ValueDef, source_name,
};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Uses: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
        /// An atomic read-modify-write.
        const ATOMIC = 1 << 2;
    }
}

impl Uses {
    pub const READ_WRITE: Self = Self::READ.union(Self::WRITE);
}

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
            let summary = match &function.builtin {
                Some(builtin) if builtin.name != "enqueue_kernel" => Summary::of_builtin(builtin),
                None if function.has_body() => Tracer::summarise(function, &summaries),
                _ => Summary::unknown(function.params().len()),
            };
            summaries.insert(reference, summary);
        }
        let summary = &summaries[&kernel.function];
        let indirect = summary.uses_of(Origin::Memory);
        let mut next = 0;
        let arguments = kernel.params.iter().map(|param| {
            let origin = Origin::Param(next);
            next += match param.kind {
                ParamKind::Numbers { count, .. } => count.into(),
                ParamKind::Image(..) => 2,
                _ => 1,
            };
            match param.kind {
                ParamKind::Pointer { space: Space::Local, .. } | ParamKind::Aggregate { .. } => Uses::empty(),
                _ if !summary.stored.contains(&origin) => summary.uses_of(origin),
                // A struct of pointers to inputs and outputs is far more common than casting `const` away.
                _ if param.is_const => summary.uses_of(origin) | (indirect & Uses::READ),
                _ => summary.uses_of(origin) | indirect,
            }
        });
        let variables = module.variables().filter_map(|(id, bytes)| {
            let origin = Origin::Variable(id);
            let uses =
                summary.uses_of(origin) | if summary.stored.contains(&origin) { indirect } else { Uses::empty() };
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
enum Origin {
    Param(usize),
    Variable(Global),
    Memory,
}

type Origins = BTreeSet<Origin>;

#[derive(Default)]
struct Summary {
    uses: BTreeMap<Origin, Uses>,
    stored: Origins,
    returned: Origins,
}

impl Summary {
    fn uses_of(&self, origin: Origin) -> Uses {
        self.uses.get(&origin).copied().unwrap_or_default()
    }

    fn unknown(params: usize) -> Self {
        let all: Origins = (0..params).map(Origin::Param).chain([Origin::Memory]).collect();
        let uses = all.iter().map(|&origin| (origin, Uses::READ_WRITE)).collect();
        Self { uses, stored: all.clone(), returned: all }
    }

    fn of_builtin(builtin: &Builtin) -> Self {
        let (mut summary, mut next) = (Self::default(), 0);
        for (position, param) in builtin.params.iter().enumerate() {
            let origin = Origin::Param(next);
            next += param.flatten().len();
            if matches!(param, SourceType::Pointer(..) | SourceType::Image(..)) {
                summary.uses.insert(origin, builtin_uses(&builtin.name, position));
                summary.returned.extend(matches!(builtin.result, SourceType::Pointer(..)).then_some(origin));
            } else if builtin.name.starts_with("atom") {
                // It may be an address that was cast to an integer.
                summary.stored.insert(origin);
            }
        }
        summary
    }
}

/// What a built-in does through its pointer or image at this position.
fn builtin_uses(name: &str, position: usize) -> Uses {
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match position {
        _ if is(&["get_", "to_", "prefetch"]) => Uses::empty(),
        _ if is(&["vload", "read_image", "atomic_load", "printf"]) => Uses::READ,
        _ if is(&["vstore", "write_image", "atomic_store", "atomic_init", "atomic_flag_clear"]) => Uses::WRITE,
        _ if is(&["fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"]) => Uses::WRITE,
        0 if is(&["atom"]) || name.contains("pipe") => Uses::ATOMIC,
        0 if is(&["async_work_group"]) => Uses::WRITE,
        _ if is(&["async_work_group", "write_pipe"]) => Uses::READ,
        _ => Uses::READ_WRITE,
    }
}

struct Tracer<'a> {
    function: &'a Function,
    callees: &'a FxHashMap<FuncRef, Summary>,
    origins: SecondaryMap<Value, Origins>,
    summary: Summary,
    changed: bool,
}

impl<'a> Tracer<'a> {
    fn summarise(function: &'a Function, callees: &'a FxHashMap<FuncRef, Summary>) -> Summary {
        let (origins, summary) = Default::default();
        let mut tracer = Self { function, callees, origins, summary, changed: true };
        for (index, &param) in function.params().iter().enumerate() {
            if matches!(function.ty(param), Type::Ptr | Type::I64) {
                tracer.origins[param].insert(Origin::Param(index));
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

    fn of(&self, values: &[Value]) -> Origins {
        let variable = |&value: &Value| match self.function.def(value) {
            ValueDef::GlobalAddress(global) => Some(Origin::Variable(global)),
            _ => None,
        };
        let traced = values.iter().flat_map(|&value| &self.origins[self.function.resolve(value)]).copied();
        traced.chain(values.iter().filter_map(variable)).collect()
    }

    fn flow(&mut self, origins: &Origins, targets: &[Value]) {
        for &target in targets {
            origins.iter().for_each(|&origin| self.changed |= self.origins[target].insert(origin));
        }
    }

    fn note(&mut self, origins: Origins, uses: Uses) {
        origins.into_iter().for_each(|origin| *self.summary.uses.entry(origin).or_default() |= uses);
    }

    fn instruction(&mut self, inst: &InstData) {
        let makes_pointer = inst.results.iter().any(|&result| self.function.ty(result) == Type::Ptr);
        let mut origins = match inst.op {
            Op::Offset { .. } => self.of(&inst.args[..1]),
            Op::Select => self.of(&inst.args[1..]),
            Op::Binary(_) | Op::Cast(_) => self.of(&inst.args),
            Op::Call(callee) => self.call(callee, &inst.args),
            _ => Origins::new(),
        };
        if makes_pointer && matches!(inst.op, Op::Load(_) | Op::Cast(_)) {
            origins.insert(Origin::Memory);
        }
        self.flow(&origins, &inst.results);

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

    /// Gives the origins of the results.
    fn call(&mut self, callee: FuncRef, args: &[Value]) -> Origins {
        let recursive;
        let summary = match self.callees.get(&callee) {
            Some(summary) => summary,
            None => {
                recursive = Summary::unknown(args.len());
                &recursive
            }
        };
        let passed = |tracer: &Self, origin| match origin {
            Origin::Param(index) => tracer.of(&args[index..=index]),
            Origin::Variable(_) | Origin::Memory => [origin].into(),
        };
        summary.uses.iter().for_each(|(&origin, &uses)| self.note(passed(self, origin), uses));
        summary.stored.iter().for_each(|&origin| self.summary.stored.extend(passed(self, origin)));
        summary.returned.iter().flat_map(|&origin| passed(self, origin)).collect()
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
