//! A kernel as one function, in which every access knows the objects that it may be meant for.

use clarify_guard::{Facts, GuardedAccesses, Object, Objects, Subject, add_entry};
use clarify_ir::analysis::{CallGraph, Cfg, Dominators};
use clarify_ir::{
    Builder, Builtin, Effects, FuncRef, Function, GangOp, Inlining, Inst, Kernel, Module, Op, Overload, ParamKind,
    Query, Row, Space, Type, Value, source_name,
};
use clarify_opt as opt;
use clarify_opt::Stage;
use cranelift_entity::SecondaryMap;

use crate::Refusal;
use crate::expand::expand;

/// A vendor's compiler takes minutes for a function with more instructions.
const LARGEST: usize = 200_000;
/// The offset of an argument has its index above these bits.
const ARGUMENT_BITS: u32 = 20;
/// Every device aligns its buffers to the widest vector type.
pub const BUFFER_ALIGN: u64 = 128;

/// What the original may do, and so its twin must too.
#[derive(Clone, Copy, Default)]
pub struct Freedoms {
    /// The source leaves the compiler free to fuse products and sums.
    pub contraction: bool,
    /// The device lets a kernel follow pointers into any memory of the process.
    pub system_svm: bool,
}

pub struct Plan {
    pub(crate) module: Module,
    pub(crate) kernel: Kernel,
    pub(crate) root: FuncRef,
    pub(crate) objects: Objects,
    pub(crate) reaches: GuardedAccesses,
    /// The calls that read or write a pixel.
    pub(crate) pixel_calls: Vec<Inst>,
    pub(crate) sees_groups: bool,
    pub(crate) has_barrier: bool,
    /// Whether it calls a function that the members of a sub-group take part in together.
    pub(crate) shares_in_sub_groups: bool,
    pub(crate) freedoms: Freedoms,
}

impl Plan {
    /// This may recurse deeply.
    pub fn new(program: &Module, kernel: &Kernel, freedoms: Freedoms) -> Result<Plan, Refusal> {
        let mut module = inlinable_part(program, kernel)?;
        let offsets: Vec<u32> = (0..kernel.params.len() as u32).map(|index| index << ARGUMENT_BITS).collect();
        let mode = |builder: &mut Builder, offset| builder.value(Op::Gang(GangOp::Argument(offset)), &[], Type::I32);
        let (root, Facts { pointers, .. }) = add_entry(&mut module, kernel, &offsets, BUFFER_ALIGN as u32, mode);
        opt::optimise(&mut module, root, Stage::Faithful);
        expand(&mut module, root)?;
        if !is_reducible(&module.functions[root]) {
            opt::canonicalise_loops(&mut module.functions[root]);
            opt::simplify(&mut module.functions[root], &module.globals, Stage::Faithful);
        }

        // Only the vendor knows where an image's pixels are, so images are no objects here.
        let facts = Facts { local_size: [u32::MAX.into(); 3], pointers, ..Facts::default() };
        let mut objects = Objects::used_by(&module, &[root], &facts);
        let reaches =
            clarify_guard::survey(&mut module, Subject { functions: &[root], objects: &objects, facts: &facts });
        // The checks may have a variable of their own.
        objects.add_used_by(&module, &[root]);

        let function = &module.functions[root];
        let insts: Vec<Inst> = Cfg::new(function).insts(function).collect();
        let builtin = |inst: Inst| match function.insts[inst].op {
            Op::Call(callee) => module.functions[callee].builtin(),
            _ => None,
        };
        let is_pixel_call = |&inst: &Inst| matches!(builtin(inst), Some(Builtin::ReadImage | Builtin::WriteImage));
        let pixel_calls = insts.iter().copied().filter(is_pixel_call).collect();
        let rows = || insts.iter().filter_map(|&inst| builtin(inst)).map(Builtin::row);
        let shares_in_sub_groups = rows().any(|row| row.effects.contains(Effects::SUB_GROUP));
        let has_barrier = rows().any(Row::is_collective);
        let sees_groups = insts.iter().any(|&inst| {
            use Query::*;
            matches!(
                function.insts[inst].op,
                Op::Query(LocalId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups, _)
            )
        });
        Ok(Plan {
            kernel: kernel.clone(),
            root,
            objects,
            reaches,
            pixel_calls,
            sees_groups,
            has_barrier,
            shares_in_sub_groups,
            freedoms,
            module,
        })
    }

    pub fn name(&self) -> &str {
        &self.kernel.name
    }

    pub fn parameter_count(&self) -> usize {
        self.kernel.params.len()
    }

    pub(crate) fn function(&self) -> &Function {
        &self.module.functions[self.root]
    }

    pub(crate) fn callee(&self, call: Inst) -> &Overload {
        let (Op::Call(callee) | Op::AtomicCall(callee, ..)) = self.function().insts[call].op else {
            unreachable!("it is a call")
        };
        self.module.functions[callee].overload.as_ref().expect("all other functions are inlined")
    }

    /// The index of the argument that a value is, if it is one.
    pub(crate) fn argument_of(&self, value: Value) -> Option<usize> {
        let Op::Gang(GangOp::Argument(offset)) = self.function().defining_inst(value)?.op else { return None };
        Some(split_offset(offset).0)
    }

    pub(crate) fn space_of(&self, object: Object) -> Option<Space> {
        match object {
            Object::Null | Object::Unknown => None,
            Object::Argument(index) => match self.kernel.params[index as usize].kind {
                ParamKind::Pointer { space, .. } => Some(space),
                _ => None,
            },
            Object::Global(global) => Some(self.module.globals[global].space),
            Object::Slot(..) => Some(Space::Private),
        }
    }
}

/// The argument, and the byte within it.
pub fn split_offset(offset: u32) -> (usize, usize) {
    ((offset >> ARGUMENT_BITS) as usize, (offset & ((1 << ARGUMENT_BITS) - 1)) as usize)
}

/// Whether every cycle has one entry, and so can be written as a loop.
pub fn is_reducible(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    cfg.order.iter().all(|&block| {
        let is_orderly = |&from: &_| cfg.position(from) < cfg.position(block) || dominators.dominates(block, from);
        cfg.predecessors(block).iter().all(is_orderly)
    })
}

/// The functions that the kernel reaches, all marked for inlining.
fn inlinable_part(program: &Module, kernel: &Kernel) -> Result<Module, Refusal> {
    let graph = CallGraph::new(program, kernel.function);
    if graph.recursive.is_some() {
        return Err("is recursive".into());
    }
    if let Some(variable) = graph.globals(program).into_iter().find(|&id| program.globals[id].space == Space::Global) {
        let name = source_name(&program.globals[variable].name);
        return Err(format!("uses the program's variable `{name}`, which a rewritten kernel could not share"));
    }
    let mut part = program.part(&graph.order);
    let mut sizes = SecondaryMap::<FuncRef, usize>::new();
    for &id in &graph.order {
        let function = &mut part.functions[id];
        match function.has_body() {
            true => function.inlining = Inlining::Always,
            false if function.overload.is_some() => {}
            false => return Err(format!("calls `{}`, which Clarify does not know", source_name(&function.name))),
        }
        sizes[id] = graph.callees(id).iter().fold(function.insts.len(), |sum, &it| sum.saturating_add(sizes[it]));
    }
    if sizes[kernel.function] > LARGEST {
        return Err(format!("has more than {LARGEST} instructions when its functions are inlined"));
    }
    Ok(part)
}
