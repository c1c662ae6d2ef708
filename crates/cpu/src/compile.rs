//! The steps from a kernel's IR to machine code.

use std::ops::RangeInclusive;
use std::sync::Arc;

use clarify_guard::{Contents, Instrumented, KERNEL_CHECKS, Launch, Objects, RaceWatch, Subject, Tracking, Wanted};
use clarify_ir::analysis::CallGraph;
use clarify_ir::opt::{self, Stage};
use clarify_ir::{Builtin, FuncRef, Function, Kernel, Linkage, Loc, Module, Op, ParamKind, Query, Space};
use clarify_report::Checks;
use smallvec::SmallVec;

use crate::codegen::{self, ENTRY_SYMBOL, Generated, Plan, Site};
use crate::dump::Dump;
use crate::gang::Tuning;
use crate::memory_map::{ArgumentLayout, FrameLayout, PrivateLayout};
use crate::objects::{KnownObject, Memory};
use crate::partition::Arrangement;
use crate::statics::Statics;
use crate::{LaunchError, Settings, entry, gang, library};

/// The most private memory for one gang, whose words are indexed with 32 bits.
const LARGEST_FRAME: u64 = 1 << 32;
/// LLVM takes about a second for this many bytes.
const COSTLY_TEXT: usize = 1 << 20;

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
}

/// The facts of a launch that machine code is made for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialisation {
    pub arrangement: Arrangement,
    /// The format of each image and the flags of each sampler, in the order of the arguments.
    pub modes: SmallVec<[u32; 4]>,
    /// Every pointer argument is a multiple of this.
    pub pointer_align: u32,
    /// As in [`clarify_guard::Facts`].
    pub aliases: Vec<(u32, u32)>,
    pub footprint: bool,
}

/// Machine code, and what running it takes.
pub struct Variant {
    pub linked: Arc<Linked>,
    pub checks: Checks,
    pub arrangement: Arrangement,
    /// What the code would gain from, and how much of that it has.
    pub gains: Tuning,
    pub tuning: Tuning,
    /// Compiling it again takes seconds.
    pub is_costly: bool,
    pub code: clarify_jit::Loaded,
    /// If unwritten values are followed, the kernel's own are followed by their shadows, and then by their tags.
    pub objects: Vec<KnownObject>,
    pub tracking: Tracking,
    pub watch: Option<RaceWatch>,
    /// For each buffer that the code loads from: its argument, and the contents that the code is best for.
    pub expects: Vec<(usize, RangeInclusive<Contents>)>,
    /// The arguments that must have a shadow with tags, even if all their bytes are written.
    pub needs_tags: Vec<usize>,
    pub sites: Vec<Site>,
    pub launch_block_bytes: u64,
    pub scratch_rows: u64,
    pub frame_bytes: u64,
    /// The barrier before each region but the first. With any, each gang of a group needs a frame of its own.
    pub barriers: Vec<Loc>,
}

impl Variant {
    /// The objects that are shadows or tags, and so never at fault.
    pub fn shadows(&self) -> std::ops::Range<usize> {
        self.objects.len() - 2 * self.tracking.followed.len()..self.objects.len()
    }

    pub fn barrier_before(&self, region: u32) -> Loc {
        self.barriers[region as usize - 1]
    }
}

pub fn link(program: &Module, kernel: &Kernel, statics: &Statics, sub_group_size: u32) -> Result<Linked, LaunchError> {
    let unused = || Function::new("", Linkage::Internal, &[], &[]);
    let mut functions: cranelift_entity::PrimaryMap<FuncRef, _> = program.functions.keys().map(|_| unused()).collect();
    for id in CallGraph::new(program, kernel.function).order {
        functions[id] = program.functions[id].clone();
    }
    let mut module =
        Module { functions, globals: program.globals.clone(), kernels: Vec::new(), places: program.places.clone() };
    library::link(&mut module, kernel.function).map_err(|error| LaunchError::Internal(error.0))?;
    let statics = Statics::new(&module, statics).map_err(|error| LaunchError::OutOfResources(error.to_string()))?;
    let sees_sub_groups = sees_sub_groups(&module, kernel);
    if sees_sub_groups {
        gang::inline_pollers(&mut module, kernel.function);
    }
    let (sees_groups, arguments) = (sees_sub_groups || sees_groups(&module, kernel), ArgumentLayout::new(kernel));
    Ok(Linked { module, kernel: kernel.clone(), statics, arguments, sees_groups, sees_sub_groups, sub_group_size })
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
    let names_a_scope =
        |builtin: &Builtin| builtin.name.ends_with("_explicit") || builtin.name == "atomic_work_item_fence";
    graph.order.iter().any(|&id| module.functions[id].insts.values().any(|inst| tells(inst.op)))
        || graph.order.iter().filter_map(|&id| module.functions[id].builtin.as_ref()).any(names_a_scope)
        || graph.globals(module).iter().any(|&global| module.globals[global].space == Space::Local)
        || kernel.params.iter().any(|param| matches!(param.kind, ParamKind::Pointer { space: Space::Local, .. }))
}

/// `contents` has an entry for each argument.
pub fn specialise(
    linked: &Arc<Linked>,
    fixed: &Specialisation,
    contents: &[Contents],
    launch: Launch,
    offered: Tuning,
    settings: Settings,
) -> Result<Variant, LaunchError> {
    let dump = Dump::new(&linked.kernel);
    let mut module = linked.module.clone();
    let (root, facts) = entry::add(&mut module, linked, fixed, contents);
    opt::optimise(&mut module, root, Stage::Faithful);
    let functions = defined_functions(&module, root);
    dump.functions("faithful", functions.iter().map(|&id| &module.functions[id]));

    let objects = Objects::used_by(&module, &functions, &facts);
    let subject = Subject { functions: &functions, objects: &objects, facts: &facts };
    let Settings { checks, proofs, equal_scopes, .. } = settings;
    let wanted = Wanted { checks, proofs, equal_scopes, footprint: fixed.footprint, launch: Some(launch) };
    let Instrumented { tracking, watch } = clarify_guard::instrument(&mut module, subject, wanted);
    let mut private = PrivateLayout::new();
    if settings.checks.intersects(KERNEL_CHECKS) {
        private.bind(&mut module, &objects);
    }
    let known = describe_objects(&module, linked, &objects, &tracking, &mut private);
    opt::optimise(&mut module, root, Stage::Checked);
    let functions = defined_functions(&module, root);
    let remaining = Objects::used_by(&module, &functions, &facts);
    private.bind(&mut module, &remaining);
    dump.functions("checked", functions.iter().map(|&id| &module.functions[id]));

    let code = gang::widen(&mut module, &functions, &facts, &fixed.arrangement, settings);
    dump.functions("gang", code.callees.iter().chain(&code.regions).map(|code| &code.function));
    let (gains, mut arrangement) = (code.gains(), fixed.arrangement);
    let tuning = gains & offered;
    arrangement.width <<= u32::from(tuning.contains(Tuning::DOUBLED));
    let streamed = &if tuning.contains(Tuning::STREAMED) { code.outputs() } else { Vec::new() };
    let frame = FrameLayout::new(&code, &private, arrangement.width);
    if frame.bytes > LARGEST_FRAME {
        return Err(LaunchError::OutOfResources(format!(
            "a work-item needs {} bytes of private memory",
            private.bytes
        )));
    }
    let (code, arguments) = (&code, &linked.arguments);
    let plan = Plan {
        code,
        objects: &objects,
        known: &known,
        arguments,
        frame: &frame,
        arrangement: &arrangement,
        checks,
        streamed,
        is_shielded: false,
    };
    let (generated, object_file) = translate(plan, &dump)?;
    let (mut expects, mut needs_tags) = (Vec::new(), Vec::new());
    for (number, object) in known[..tracking.loaded.len()].iter().enumerate() {
        let Memory::Argument(index) = object.memory else { continue };
        let is_local = matches!(linked.kernel.params[index].kind, ParamKind::Pointer { space: Space::Local, .. });
        let most = if tracking.tagged[number] { Contents::Tagged } else { contents[index] };
        expects.extend((tracking.loaded[number] && !is_local).then_some((index, contents[index]..=most)));
        needs_tags.extend(((tracking.tagged[number] || tracking.given_spare[number]) && !is_local).then_some(index));
    }
    Ok(Variant {
        linked: linked.clone(),
        checks,
        arrangement,
        gains,
        tuning,
        is_costly: generated.text.len() > COSTLY_TEXT,
        code: clarify_jit::Loaded::new(&object_file, ENTRY_SYMBOL).map_err(LaunchError::Internal)?,
        launch_block_bytes: plan.launch_block_bytes().into(),
        expects,
        needs_tags,
        objects: known,
        tracking,
        watch,
        sites: generated.sites,
        scratch_rows: generated.rows as u64,
        frame_bytes: frame.bytes,
        barriers: code.barriers.clone(),
    })
}

fn translate(plan: Plan, dump: &Dump) -> Result<(Generated, Vec<u8>), LaunchError> {
    let generated = codegen::generate(plan);
    dump.file("ll", generated.text.as_bytes());
    let object_file = clarify_jit::compile(&generated.text).map_err(LaunchError::Internal)?;
    if !plan.is_shielded && codegen::needs_shield(&object_file) {
        return translate(Plan { is_shielded: true, ..plan }, dump);
    }
    dump.file("o", &object_file);
    Ok((generated, object_file))
}

fn describe_objects(
    module: &Module,
    linked: &Linked,
    objects: &Objects,
    tracking: &Tracking,
    private: &mut PrivateLayout,
) -> Vec<KnownObject> {
    let mut known: Vec<_> = objects.all().iter().map(|&o| KnownObject::new(o, module, linked, private)).collect();
    let planes = [&tracking.followed, &tracking.tagged];
    let is_private = |(object, &has): (&KnownObject, &bool)| has && matches!(object.memory, Memory::Private { .. });
    private.reserve_shadows(planes.iter().filter(|plane| known.iter().zip(**plane).any(is_private)).count() as u64);
    for plane in planes {
        let shadowed = known[known.len() - plane.len()..].iter().zip(plane);
        known.extend(shadowed.map(|(object, &has)| object.shadow(has, linked, private)).collect::<Vec<_>>());
    }
    known
}

/// Callees first.
fn defined_functions(module: &Module, root: FuncRef) -> Vec<FuncRef> {
    CallGraph::new(module, root).order.into_iter().filter(|&id| module.functions[id].has_body()).collect()
}
