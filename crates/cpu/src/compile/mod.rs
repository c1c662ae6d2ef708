//! The steps from a kernel's IR to machine code.

mod arguments;
mod dump;
mod entry;
mod linked;
mod machine_code;
mod onlookers;
#[cfg(test)]
mod tests;
mod variants;

pub use arguments::{aliases, argument_at, memory_of};
pub use entry::Specialisation;
pub use linked::{Linked, link};
pub use onlookers::IDS;
pub use variants::Variants;

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Duration;

use clarify_guard::{Flaws, Instrumented, KERNEL_CHECKS, Needs, Objects, Provision, Subject, Tracking, Wanted};
use clarify_ir::analysis::CallGraph;
use clarify_ir::{FuncRef, Loc, Module, ParamKind, Space, pass};
use clarify_launch::Contents;
use clarify_opt as opt;
use clarify_opt::Stage;
use clarify_report::Checks;
use clarify_report::journal::KernelNote;
use clarify_report::journal::stats::Sheet;
use clarify_shadow::Scopes;
use clarify_solver::Bindings;

use crate::codegen::{DebugPlan, FrameLayout, Site};
use crate::gang::{self, Estimate, GangCode, LARGEST_SMALL_OBJECT};
use crate::layout::memory_map::PrivateLayout;
use crate::layout::objects::{KnownObject, Storage};
use crate::layout::partition::Arrangement;
use crate::{LaunchError, Settings, Start};
use dump::Dump;
use machine_code::{Blueprint, MachineCode};

/// The most private memory for one gang, whose words are indexed with 32 bits.
const LARGEST_FRAME: u64 = 1 << 32;
/// About what a simple instruction takes.
const INSTRUCTION_SECONDS: f32 = 0.2e-9;

/// Choices that are made after the code has been widened, and never change a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// A gang is so many times as wide as its specialisation says.
    pub vectors: u32,
    /// Buffers that are only written bypass the caches.
    pub streams: bool,
}

/// Machine code, and what running it takes.
pub struct Variant {
    pub linked: Arc<Linked>,
    pub checks: Checks,
    pub arrangement: Arrangement,
    pub tuning: Tuning,
    /// It has buffers that are only written.
    pub can_stream: bool,
    pub code: MachineCode,
    /// If unwritten values are followed, the kernel's own are followed by their shadows, and then by their tags.
    pub objects: Vec<KnownObject>,
    pub tracking: Tracking,
    pub flaws: Flaws,
    /// If races are looked for.
    pub scopes: Option<Scopes>,
    pub provision: Option<Provision>,
    /// For each buffer that the code loads from: its argument, and what the bytes that it loads had best hold.
    pub expects: Vec<(usize, RangeInclusive<Contents>)>,
    /// The arguments that must have a shadow with tags, even if all their bytes are written.
    pub needs_tags: Vec<usize>,
    pub sites: Vec<Site>,
    pub launch_block_bytes: u64,
    pub scratch_rows: u64,
    pub frame_bytes: u64,
    /// The barrier before each region but the first. With any, each gang of a group needs a frame of its own.
    pub barriers: Vec<Loc>,
    /// So many of those, the first ones, are only places where a gang gives way to the others.
    pub yields: u32,
    pub note: KernelNote,
    pub sheet: Sheet,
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

/// Gang code that LLVM has not yet been given.
pub struct Draft {
    linked: Arc<Linked>,
    contents: Vec<Contents>,
    checks: Checks,
    arrangement: Arrangement,
    code: GangCode,
    objects: Objects,
    known: Vec<KnownObject>,
    private: PrivateLayout,
    instrumented: Instrumented,
    dump: Dump,
    work_items: u64,
}

impl Draft {
    /// `contents` has an entry for each argument. It keeps the checks that the launch needs, and `also` others.
    pub fn new(
        linked: &Arc<Linked>,
        fixed: &Specialisation,
        (contents, are_written): (&[Contents], &dyn Fn(u32, Range<i64>) -> bool),
        (launch, also): (Bindings, &Needs),
        settings: Settings,
    ) -> Draft {
        let (dump, work_items) = (Dump::new(&linked.kernel), launch.geometry.work_items());
        let mut module = linked.module.clone();
        let (root, facts) = entry::add(&mut module, linked, fixed, contents);
        clarify_guard::optimise(&mut module, root, settings.checks);
        let functions = defined_functions(&module, root);
        dump.functions("faithful", functions.iter().map(|&id| &module.functions[id]));
        for &id in functions.iter().filter(|_| settings.checks.contains(Checks::STATS)) {
            pass::on_function("compile.traffic", &mut module.functions[id], onlookers::observe_traffic);
        }

        let objects = Objects::used_by(&module, &functions, &facts);
        let subject = Subject { functions: &functions, objects: &objects, facts: &facts };
        let Settings { checks, proofs, equal_scopes, .. } = settings;
        let wanted = Wanted {
            checks,
            proofs,
            equal_scopes,
            footprint: fixed.footprint,
            launch,
            are_written,
            is_general: linked.is_huge,
            also,
        };
        let instrumented = clarify_guard::instrument(&mut module, subject, wanted);
        let mut private = PrivateLayout::new();
        if settings.checks.intersects(KERNEL_CHECKS) {
            pass::on_module("compile.slots", &mut module, root, |module| private.bind(module, &objects));
        }
        let known = describe_objects(&module, linked, &objects, &instrumented.tracking, &mut private);
        opt::optimise(&mut module, root, Stage::Checked);
        let functions = defined_functions(&module, root);
        let remaining = Objects::used_by(&module, &functions, &facts);
        pass::on_module("compile.slots", &mut module, root, |module| private.bind(module, &remaining));
        dump.functions("checked", functions.iter().map(|&id| &module.functions[id]));

        let are_small = fixed.has_small_buffers && module.globals.values().all(|it| it.size <= LARGEST_SMALL_OBJECT);
        let code = gang::widen(&mut module, &functions, &facts, &fixed.arrangement, are_small, settings);
        dump.functions("gang", code.callees.iter().chain(&code.regions).map(|code| &code.function));
        let (linked, contents, arrangement) = (linked.clone(), contents.to_vec(), fixed.arrangement);
        Draft { linked, contents, checks, arrangement, code, objects, known, private, instrumented, dump, work_items }
    }

    pub fn estimate(&self) -> Estimate {
        let estimate = self.code.estimate(self.arrangement.width);
        self.dump.file("estimate", || format!("{estimate:?}\n"));
        estimate
    }

    pub fn finish(self, mut tuning: Tuning, start: Start) -> Result<Variant, LaunchError> {
        let gangs = self.work_items.div_ceil(self.arrangement.width.into()) as f32;
        let expected = Duration::try_from_secs_f32(self.estimate().gang * gangs * INSTRUCTION_SECONDS);
        let Draft { linked, contents, checks, mut arrangement, code, objects, known, private, dump, .. } = self;
        let Instrumented { tracking, scopes, provision, flaws } = self.instrumented;
        let outputs = code.outputs();
        tuning.streams &= !outputs.is_empty();
        arrangement.width *= tuning.vectors;
        let debug = checks.contains(Checks::DEBUG).then(|| DebugPlan::new(&linked, &code, arrangement.width));
        let frame = FrameLayout::new(&code, &private, debug.as_ref().map_or(0, |it| it.view_bytes), arrangement.width);
        if frame.bytes > LARGEST_FRAME {
            let bytes = private.bytes;
            return Err(LaunchError::OutOfResources(format!("a work-item needs {bytes} bytes of private memory")));
        }
        let (can_stream, streamed) = (!outputs.is_empty(), if tuning.streams { outputs } else { Vec::new() });
        let (frame_bytes, barriers, arguments) = (frame.bytes, code.barriers.clone(), linked.arguments.clone());
        let yields = code.yields as u32;
        let blueprint = Blueprint {
            code,
            objects,
            arguments,
            known: known.clone(),
            frame,
            arrangement,
            checks,
            streamed,
            dump,
            debug,
            name: linked.kernel.name.clone(),
        };
        let launch_block_bytes = blueprint.plan(false).launch_block_bytes().into();
        let (code, generated) = MachineCode::new(blueprint, expected.unwrap_or(Duration::MAX), start)?;
        let (mut expects, mut needs_tags) = (Vec::new(), Vec::new());
        for (number, object) in known[..tracking.loaded.len()].iter().enumerate() {
            let Storage::Argument(index) = object.storage else { continue };
            let is_local = matches!(linked.kernel.params[index].kind, ParamKind::Pointer { space: Space::Local, .. });
            let least = if tracking.followed[number] { contents[index] } else { Contents::Written };
            let most = if tracking.tagged[number] { Contents::Tagged } else { least };
            expects.extend((tracking.loaded[number] && !is_local).then_some((index, least..=most)));
            needs_tags
                .extend(((tracking.tagged[number] || tracking.given_spare[number]) && !is_local).then_some(index));
        }
        Ok(Variant {
            code,
            launch_block_bytes,
            linked,
            checks,
            arrangement,
            tuning,
            can_stream,
            expects,
            needs_tags,
            objects: known,
            tracking,
            flaws,
            note: KernelNote::default(),
            sheet: Sheet::default(),
            scopes,
            provision,
            sites: generated.sites,
            scratch_rows: generated.rows as u64,
            frame_bytes,
            barriers,
            yields,
        })
    }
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
