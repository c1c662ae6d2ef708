//! A kernel as one function, in which every access knows the objects that it may be meant for.

use clarify_guard::wording::{Target, TargetKind};
use clarify_guard::{Facts, Object, Objects, Reaches, Subject, add_entry};
use clarify_ir::analysis::{CallGraph, Cfg, Dominators};
use clarify_ir::opt::{self, Stage};
use clarify_ir::{
    Builder, Builtin, FuncRef, Function, GangOp, Inlining, Inst, Kernel, Linkage, Loc, Module, Op, ParamKind, Query,
    Space, Type, Value, source_name,
};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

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
    pub(crate) reaches: Reaches,
    /// The built-in that each atomic instruction stands for.
    pub(crate) atomics: FxHashMap<Inst, Builtin>,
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
        let atomics = expand(&mut module, root)?;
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
        let calls = |inst: Inst, starts: &[&str]| match function.insts[inst].op {
            Op::Call(callee) => starts.iter().any(|it| module.functions[callee].name.starts_with(it)),
            _ => false,
        };
        let pixel_calls = insts.iter().copied().filter(|&inst| calls(inst, &["read_image", "write_image"])).collect();
        let shares_in_sub_groups = insts.iter().any(|&inst| calls(inst, &["sub_group_", "intel_sub_group_"]));
        let has_barrier = insts.iter().any(|&inst| calls(inst, &["barrier", "work_group_", "sub_group_"]));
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
            atomics,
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

    pub(crate) fn callee(&self, call: Inst) -> &Builtin {
        let Op::Call(callee) = self.function().insts[call].op else { unreachable!("it is a call") };
        self.module.functions[callee].builtin.as_ref().expect("all other functions are inlined")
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

    /// An object that is the same in every launch, so any but an argument.
    pub(crate) fn variable(&self, object: Object) -> Target {
        let (name, size, declared) = match object {
            Object::Global(global) => {
                let global = &self.module.globals[global];
                (source_name(&global.name), global.size, global.loc)
            }
            Object::Slot(_, slot) => {
                let slot = &self.function().slots[slot];
                (&*slot.name, slot.size, slot.loc)
            }
            _ => ("", 0, Loc::NONE),
        };
        let nothing = if object == Object::Unknown { TargetKind::Wild } else { TargetKind::Null };
        Target {
            kind: self.space_of(object).map_or(nothing, TargetKind::Variable),
            name: name.to_owned(),
            size,
            declared,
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
    let unused = |_| Function::new("", Linkage::Internal, &[], &[]);
    let mut functions: PrimaryMap<FuncRef, _> = program.functions.keys().map(unused).collect();
    let mut sizes = SecondaryMap::<FuncRef, usize>::new();
    for &id in &graph.order {
        let function = &mut functions[id];
        function.clone_from(&program.functions[id]);
        match function.has_body() {
            true => function.inlining = Inlining::Always,
            false if function.builtin.is_some() => {}
            false => return Err(format!("calls `{}`, which Clarify does not know", source_name(&function.name))),
        }
        sizes[id] = graph.callees(id).iter().fold(function.insts.len(), |sum, &it| sum.saturating_add(sizes[it]));
    }
    if sizes[kernel.function] > LARGEST {
        return Err(format!("has more than {LARGEST} instructions when its functions are inlined"));
    }
    Ok(Module { functions, globals: program.globals.clone(), kernels: Vec::new(), places: program.places.clone() })
}
