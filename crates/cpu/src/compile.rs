//! The steps from a kernel's IR to machine code.

use std::sync::Arc;

use clarify_guard::Objects;
use clarify_ir::analysis::CallGraph;
use clarify_ir::opt::{self, Stage};
use clarify_ir::{FuncRef, Function, Kernel, Linkage, Module, Op, ParamKind, Query, Space};
use clarify_report::Checks;
use smallvec::SmallVec;

use crate::codegen::{self, ENTRY_SYMBOL, Plan, Site};
use crate::dump::Dump;
use crate::memory_map::{ArgumentLayout, FrameLayout, PrivateLayout};
use crate::objects::KnownObject;
use crate::partition::Arrangement;
use crate::statics::Statics;
use crate::{LaunchError, entry, gang, library, llvm};

/// The most private memory for one gang, whose words are indexed with 32 bits.
const LARGEST_FRAME: u64 = 1 << 32;

/// A kernel with the built-in functions that it needs, and none of the program's code that it does not.
pub struct Linked {
    pub module: Module,
    pub kernel: Kernel,
    pub statics: Statics,
    pub arguments: ArgumentLayout,
    /// Whether it would notice being run in other work-groups than those that the program asked for.
    pub sees_groups: bool,
}

/// The facts of a launch that machine code is made for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialisation {
    pub arrangement: Arrangement,
    /// The format of each image and the flags of each sampler, in the order of the arguments.
    pub modes: SmallVec<[u32; 4]>,
    /// Every pointer argument is a multiple of this.
    pub pointer_align: u32,
}

/// Machine code, and what running it takes.
pub struct Variant {
    pub linked: Arc<Linked>,
    pub checks: Checks,
    pub code: llvm::Loaded,
    pub objects: Vec<KnownObject>,
    pub sites: Vec<Site>,
    pub launch_block_bytes: u64,
    pub scratch_rows: u64,
    pub frame_bytes: u64,
    /// Whether each gang of a group needs a frame of its own.
    pub has_barriers: bool,
}

pub fn link(program: &Module, kernel: &Kernel, statics: &Statics) -> Result<Linked, LaunchError> {
    let unused = || Function::new("", Linkage::Internal, &[], &[]);
    let mut functions: cranelift_entity::PrimaryMap<FuncRef, _> = program.functions.keys().map(|_| unused()).collect();
    for id in CallGraph::new(program, kernel.function).order {
        functions[id] = program.functions[id].clone();
    }
    let mut module =
        Module { functions, globals: program.globals.clone(), kernels: Vec::new(), places: program.places.clone() };
    library::link(&mut module, kernel.function).map_err(|error| LaunchError::Internal(error.0))?;
    let statics = Statics::new(&module, statics).map_err(|error| LaunchError::OutOfResources(error.to_string()))?;
    let sees_groups = sees_groups(&module, kernel);
    Ok(Linked { module, kernel: kernel.clone(), statics, arguments: ArgumentLayout::new(kernel), sees_groups })
}

fn sees_groups(module: &Module, kernel: &Kernel) -> bool {
    let graph = CallGraph::new(module, kernel.function);
    let tells = |op: Op| match op {
        Op::Query(query, _) => {
            !matches!(query, Query::GlobalId | Query::GlobalSize | Query::GlobalOffset | Query::WorkDim)
        }
        other => other == Op::Barrier,
    };
    graph.order.iter().any(|&id| module.functions[id].insts.values().any(|inst| tells(inst.op)))
        || graph.globals(module).iter().any(|&global| module.globals[global].space == Space::Local)
        || kernel.params.iter().any(|param| matches!(param.kind, ParamKind::Pointer { space: Space::Local, .. }))
}

pub fn specialise(linked: &Arc<Linked>, fixed: &Specialisation, checks: Checks) -> Result<Variant, LaunchError> {
    let dump = Dump::new(&linked.kernel);
    let mut module = linked.module.clone();
    let (root, facts) = entry::add(&mut module, &linked.kernel, &linked.arguments, fixed);
    opt::optimise(&mut module, root, Stage::Faithful);
    let functions = defined_functions(&module, root);
    dump.functions("faithful", functions.iter().map(|&id| &module.functions[id]));

    let objects = Objects::used_by(&module, &functions, &facts);
    let mut private = PrivateLayout::new();
    clarify_guard::instrument(&mut module, &functions, &objects, &facts, checks);
    if checks.contains(Checks::BOUNDS) {
        private.bind(&mut module, &objects);
    }
    let known: Vec<_> = objects.all().iter().map(|&o| KnownObject::new(o, &module, linked, &private)).collect();
    opt::optimise(&mut module, root, Stage::Checked);
    let functions = defined_functions(&module, root);
    let remaining = Objects::used_by(&module, &functions, &facts);
    private.bind(&mut module, &remaining);
    dump.functions("checked", functions.iter().map(|&id| &module.functions[id]));

    let code = gang::widen(&mut module, &functions, &facts, &fixed.arrangement);
    dump.functions("gang", code.callees.iter().chain(&code.regions).map(|code| &code.function));
    let frame = FrameLayout::new(&code.cells, &private, fixed.arrangement.width);
    if frame.bytes > LARGEST_FRAME {
        return Err(LaunchError::OutOfResources(format!(
            "a work-item needs {} bytes of private memory",
            private.bytes
        )));
    }
    let (arguments, arrangement) = (&linked.arguments, &fixed.arrangement);
    let plan = Plan { code: &code, objects: &objects, known: &known, arguments, frame: &frame, arrangement };
    let generated = codegen::generate(plan);
    dump.file("ll", generated.text.as_bytes());
    let object_file = llvm::compile(&generated.text).map_err(LaunchError::Internal)?;
    dump.file("o", &object_file);
    Ok(Variant {
        linked: linked.clone(),
        checks,
        code: llvm::Loaded::new(&object_file, ENTRY_SYMBOL).map_err(LaunchError::Internal)?,
        launch_block_bytes: plan.launch_block_bytes().into(),
        objects: known,
        sites: generated.sites,
        scratch_rows: generated.rows as u64,
        frame_bytes: frame.bytes,
        has_barriers: code.regions.len() > 1,
    })
}

/// Callees first.
fn defined_functions(module: &Module, root: FuncRef) -> Vec<FuncRef> {
    CallGraph::new(module, root).order.into_iter().filter(|&id| module.functions[id].has_body()).collect()
}
