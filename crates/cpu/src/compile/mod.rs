//! The steps from a kernel's IR to machine code.

mod arguments;
mod dump;
mod entry;
mod linked;
#[cfg(test)]
mod tests;
mod variants;

pub use arguments::{aliases, argument_at};
pub use entry::Specialisation;
pub use linked::{Linked, link};
pub use variants::Variants;

use std::ops::RangeInclusive;
use std::sync::Arc;

use clarify_guard::{Instrumented, KERNEL_CHECKS, Objects, RaceWatch, Subject, Tracking, Wanted};
use clarify_ir::analysis::CallGraph;
use clarify_ir::{FuncRef, Loc, Module, ParamKind, Space, pass};
use clarify_launch::Contents;
use clarify_opt as opt;
use clarify_opt::Stage;
use clarify_report::Checks;
use clarify_solver::Bindings;

use crate::codegen::{self, ENTRY_SYMBOL, FrameLayout, Generated, Plan, Site};
use crate::gang::{self, Tuning};
use crate::layout::memory_map::PrivateLayout;
use crate::layout::objects::{KnownObject, Storage};
use crate::layout::partition::Arrangement;
use crate::{LaunchError, Settings};
use dump::Dump;

/// The most private memory for one gang, whose words are indexed with 32 bits.
const LARGEST_FRAME: u64 = 1 << 32;
/// LLVM takes about a second for this many bytes.
const COSTLY_TEXT: usize = 1 << 20;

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

/// `contents` has an entry for each argument.
pub fn specialise(
    linked: &Arc<Linked>,
    fixed: &Specialisation,
    contents: &[Contents],
    launch: Bindings,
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
        pass::on_module("compile.slots", &mut module, root, |module| private.bind(module, &objects));
    }
    let known = describe_objects(&module, linked, &objects, &tracking, &mut private);
    opt::optimise(&mut module, root, Stage::Checked);
    let functions = defined_functions(&module, root);
    let remaining = Objects::used_by(&module, &functions, &facts);
    pass::on_module("compile.slots", &mut module, root, |module| private.bind(module, &remaining));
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
        let Storage::Argument(index) = object.storage else { continue };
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
    dump.file("ll", || &generated.text);
    let object_file = clarify_jit::compile(&generated.text).map_err(LaunchError::Internal)?;
    if !plan.is_shielded && codegen::needs_shield(&object_file) {
        return translate(Plan { is_shielded: true, ..plan }, dump);
    }
    dump.file("o", || &object_file);
    Ok((generated, object_file))
}

fn describe_objects(
    module: &Module,
    linked: &Linked,
    objects: &Objects,
    tracking: &Tracking,
    private: &mut PrivateLayout,
) -> Vec<KnownObject> {
    let mut known: Vec<_> =
        objects.all().iter().map(|&o| KnownObject::new(o, module, &linked.statics, private)).collect();
    let planes = [&tracking.followed, &tracking.tagged];
    let is_private = |(object, &has): (&KnownObject, &bool)| has && matches!(object.storage, Storage::Private { .. });
    private.reserve_shadows(planes.iter().filter(|plane| known.iter().zip(**plane).any(is_private)).count() as u64);
    for plane in planes {
        let shadowed = known[known.len() - plane.len()..].iter().zip(plane);
        known.extend(shadowed.map(|(object, &has)| object.shadow(has, &linked.kernel, private)).collect::<Vec<_>>());
    }
    known
}

/// Callees first.
fn defined_functions(module: &Module, root: FuncRef) -> Vec<FuncRef> {
    CallGraph::new(module, root).order.into_iter().filter(|&id| module.functions[id].has_body()).collect()
}
