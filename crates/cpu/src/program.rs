//! A linked program, whose kernels are compiled at their first launch.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockWriteGuard};

use clarify_front::Limits;
use clarify_guard::RaceWatch;
use clarify_ir::analysis::CallGraph;
use clarify_ir::{Kernel, Linkage, Loc, Module, Space, source_name};
use clarify_launch::{Argument, Contents, Launch, Range};
use clarify_report::Checks;
use clarify_solver::{Bindings, Geometry};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compile::{self, Linked, Specialisation, Variant, Variants, aliases, argument_at};
use crate::gang::Tuning;
use crate::layout::memory_map::OBJECT_ALIGN;
use crate::layout::partition::Partition;
use crate::layout::statics::Statics;
use crate::run::{DefaultFloatMode, Execution};
use crate::{LaunchError, Outcome, ProvideShadow, Settings, is_gang_width, native_width, thread_count};

/// A kernel is compiled for this many exact local sizes. After that, one more variant serves many.
const MOST_EXACT_SIZES: usize = 3;
/// For fewer work-items than this, code with needless checks or without tuning is cheaper than compiling again.
const WORTH_BETTER_CODE: u64 = 1 << 14;
/// What a launch writes is no longer in any cache at its end, if it has this many work-items and bytes of buffers.
const STREAMED_ITEMS: u64 = 1 << 18;
const STREAMED_BYTES: u64 = 24 << 20;
/// LLVM recurses over the code, and the program's own threads may have little stack.
const COMPILER_STACK: usize = 256 << 20;
/// A launch may run on such a thread too.
const LAUNCH_STACK: usize = 512 << 10;

/// Why a program cannot be built, as a line of its build log.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct BuildError(pub String);

pub struct Program {
    module: Module,
    settings: Settings,
    sub_group_size: u32,
    statics: Statics,
    compiled: Vec<Compiled>,
}

/// Held for reading while a launch finds or compiles its code. It is the standard library's, which keeps no list of
/// sleepers that a fork could leave stale.
static COMPILING: RwLock<()> = RwLock::new(());

/// Waits for the compilations that have begun, and starts none while the result lives. A fork needs that: its child
/// would wait for ever on the locks that a compilation holds.
pub fn pause_compiling() -> RwLockWriteGuard<'static, ()> {
    COMPILING.write().unwrap_or_else(PoisonError::into_inner)
}

/// Variants differ in what they expect the arguments to hold, in tuning, and in which accesses they watch for races.
type Request = (Vec<Contents>, Tuning);

#[derive(Default)]
struct Compiled {
    local_bytes: u64,
    private_bytes: u64,
    linked: OnceLock<Result<Arc<Linked>, LaunchError>>,
    variants: Mutex<FxHashMap<Specialisation, Variants<Request, Arc<Variant>>>>,
    picoseconds_per_item: AtomicU64,
    is_announced: AtomicBool,
}

impl Program {
    /// Fails if a kernel needs a function or variable that nothing defines, or is recursive.
    pub fn new(module: Module, settings: Settings) -> Result<Program, BuildError> {
        let compiled = module.kernels.iter().map(|kernel| survey(&module, kernel)).collect::<Result<_, _>>()?;
        let statics = Statics::new(&module, &Statics::default())
            .map_err(|error| BuildError(format!("error: no memory for the program's variables: {error}")))?;
        Ok(Program { module, settings, sub_group_size: Limits::DEFAULT_SUB_GROUP_SIZE, statics, compiled })
    }

    /// # Panics
    /// Unless [`is_gang_width`] holds for the size.
    pub fn with_sub_group_size(self, sub_group_size: u32) -> Program {
        assert!(is_gang_width(sub_group_size));
        Program { sub_group_size, ..self }
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.module.kernels
    }

    /// The bytes of a kernel's `local` variables.
    pub fn local_memory(&self, kernel: usize) -> u64 {
        self.compiled[kernel].local_bytes
    }

    /// The bytes of a kernel's private arrays and structs, for one work-item.
    pub fn private_memory(&self, kernel: usize) -> u64 {
        self.compiled[kernel].private_bytes
    }

    /// The bytes of its variables in the global address space.
    pub fn global_memory(&self) -> u64 {
        self.module.variables().last().map_or(0, |(_, bytes)| bytes.end)
    }

    /// The address of each of those, with its place as in [`Module::variables`].
    pub fn variables(&self) -> impl Iterator<Item = (u64, std::ops::Range<u64>)> {
        self.module.variables().map(|(id, bytes)| (self.statics.address(id), bytes))
    }

    /// Runs a kernel to its end, on the calling thread and the pool. Any number of threads may do so at once.
    /// Asking for its `footprint` slows it down.
    ///
    /// The allocations after the arguments are in the order of their addresses, do not overlap, and have no shadow.
    ///
    /// # Safety
    /// The arguments suit the kernel's parameters, and the memory that they name stays valid throughout.
    #[allow(unsafe_code)]
    pub unsafe fn launch(
        &self,
        kernel: usize,
        launch: Launch,
        footprint: bool,
        provide_shadow: ProvideShadow,
    ) -> Result<Outcome, LaunchError> {
        let (range, mut arguments) = (&launch.range, launch.arguments);
        if range.global.contains(&0) {
            return Ok(Outcome::default());
        }
        let (variant, partition) = loop {
            let (variant, partition) = self.choose(kernel, range, &arguments, footprint)?;
            let untagged = variant.needs_tags.iter().filter(|&&index| arguments[index].contents() < Contents::Tagged);
            let provided: Vec<_> = untagged.filter_map(|&index| Some((index, provide_shadow(index)?))).collect();
            if provided.is_empty() {
                break (variant, partition);
            }
            provided.into_iter().for_each(|(index, shadow)| arguments.to_mut()[index].set_shadow(shadow));
        };
        let execution = Execution { variant: &variant, range, partition, arguments: &arguments, provide_shadow };
        // SAFETY: as the caller promises.
        let run = || unsafe { execution.run(&self.compiled[kernel].picoseconds_per_item) };
        stacker::maybe_grow(LAUNCH_STACK, 2 * LAUNCH_STACK, run)
    }

    /// Says whether this is the first that the program hears of a launch of the kernel, which will then have to compile.
    pub fn announce(&self, kernel: usize) -> bool {
        !self.compiled[kernel].is_announced.swap(true, Ordering::Relaxed)
    }

    /// Compiles what such a launch will need. A failure is kept for that launch.
    pub fn prepare(&self, kernel: usize, range: &Range, arguments: &[Argument], footprint: bool) {
        _ = self.choose(kernel, range, arguments, footprint);
    }

    fn choose(
        &self,
        kernel: usize,
        range: &Range,
        arguments: &[Argument],
        footprint: bool,
    ) -> Result<(Arc<Variant>, Partition), LaunchError> {
        let _compiling = COMPILING.read().unwrap_or_else(PoisonError::into_inner);
        let compiled = &self.compiled[kernel];
        let link = || {
            compile::link(&self.module, &self.module.kernels[kernel], &self.statics, self.sub_group_size).map(Arc::new)
        };
        let linked = compiled.linked.get_or_init(|| on_compiler_thread(link)).as_ref().map_err(Clone::clone)?;
        let mut partition = match linked.sees_sub_groups {
            true => Partition::in_sub_groups(range, self.sub_group_size),
            false => Partition::new(range, linked.sees_groups, self.settings.width, thread_count()),
        };
        let direct = &arguments[..linked.kernel.params.len()];
        let mut fixed = specialisation(&partition, direct, footprint);
        if self.settings.checks.contains(Checks::RACES) {
            fixed.aliases = aliases(direct);
        }
        let aliases = fixed.aliases.clone();
        let argument = |offset, ty| argument_at(linked, direct, &aliases, offset, ty);
        let facts = Bindings { geometry: Geometry::new(*range, partition.size), argument: &argument };
        let offered = offered_tuning(&partition, range, direct);
        let variant = self.variant(compiled, linked, &mut fixed, direct, facts, offered)?;
        partition.arrangement = variant.arrangement;
        Ok((variant, partition))
    }

    fn variant(
        &self,
        compiled: &Compiled,
        linked: &Arc<Linked>,
        fixed: &mut Specialisation,
        arguments: &[Argument],
        launch: Bindings,
        offered: Tuning,
    ) -> Result<Arc<Variant>, LaunchError> {
        let mut variants = compiled.variants.lock();
        if !variants.contains_key(fixed) {
            let sizes: FxHashSet<_> = variants.keys().filter_map(|other| other.arrangement.size).collect();
            fixed.arrangement.size.take_if(|size| sizes.len() >= MOST_EXACT_SIZES && !sizes.contains(size));
        }
        let made = variants.entry(fixed.clone()).or_default();
        let is_small = launch.geometry.global.into_iter().fold(1, u64::saturating_mul) < WORTH_BETTER_CODE;
        let suits = |variant: &Arc<Variant>| {
            let may_be_slower = is_small || variant.is_costly;
            let expects_enough = |(index, best): &(usize, std::ops::RangeInclusive<Contents>)| {
                let contents = arguments[*index].contents();
                best.contains(&contents) || contents < *best.start() && may_be_slower
            };
            let watches_enough = |watch: &RaceWatch| watch.excess(launch).is_some_and(|it| it == 0 || may_be_slower);
            variant.expects.iter().all(expects_enough)
                && (variant.tuning == variant.gains & offered || may_be_slower && offered.contains(variant.tuning))
                && variant.watch.as_ref().is_none_or(watches_enough)
        };
        if let Some(variant) = made.find(suits) {
            return Ok(variant);
        }
        made.make((arguments.iter().map(Argument::contents).collect(), offered), |(contents, _)| {
            on_compiler_thread(|| {
                compile::specialise(linked, fixed, contents, launch, offered, self.settings).map(Arc::new)
            })
        })
    }
}

fn offered_tuning(partition: &Partition, range: &Range, arguments: &[Argument]) -> Tuning {
    let size = |argument: &Argument| if let Argument::Buffer(buffer) = argument { buffer.size } else { 0 };
    let items = range.work_items();
    let overflows_caches = items >= STREAMED_ITEMS && arguments.iter().map(size).sum::<u64>() >= STREAMED_BYTES;
    let mut offered = Tuning::empty();
    offered.set(Tuning::DOUBLED, partition.arrangement.width == native_width() && partition.has_room_to_double(range));
    offered.set(Tuning::STREAMED, cfg!(target_arch = "x86_64") && overflows_caches);
    offered
}

fn specialisation(partition: &Partition, arguments: &[Argument], footprint: bool) -> Specialisation {
    let mut modes = smallvec::SmallVec::new();
    let mut address_bits = 0;
    for argument in arguments {
        match argument {
            Argument::Image(image) => modes.push(image.format()),
            Argument::Sampler(flags) => modes.push(*flags),
            Argument::Buffer(buffer) => address_bits |= buffer.address as u64 + buffer.offset,
            Argument::Bytes(_) | Argument::Null | Argument::Local(_) => {}
        }
    }
    let pointer_align = [OBJECT_ALIGN, 16].into_iter().find(|&align| address_bits.is_multiple_of(align)).unwrap_or(1);
    let (arrangement, pointer_align) = (partition.arrangement, pointer_align as u32);
    Specialisation { arrangement, modes, pointer_align, aliases: Vec::new(), footprint }
}

fn on_compiler_thread<T: Send>(work: impl FnOnce() -> Result<T, LaunchError> + Send) -> Result<T, LaunchError> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("clarify-compile".into()).stack_size(COMPILER_STACK);
        let work = || {
            let _mode = DefaultFloatMode::enter();
            work()
        };
        let thread = builder.spawn_scoped(scope, work).map_err(|e| LaunchError::OutOfResources(e.to_string()))?;
        thread.join().unwrap_or_else(|panic| Err(LaunchError::from_panic("the kernel compiler", &*panic)))
    })
}

/// Makes sure that the kernel can be compiled, and sums up its memory.
fn survey(module: &Module, kernel: &Kernel) -> Result<Compiled, BuildError> {
    let refuse = |loc: Loc, problem: String| {
        let place = module.locate(loc).map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column));
        Err(BuildError(format!("{}error: kernel `{}` {problem}", place.unwrap_or_default(), kernel.name)))
    };
    let graph = CallGraph::new(module, kernel.function);
    if let Some(function) = graph.recursive.map(|id| &module.functions[id]) {
        let name = source_name(&function.name);
        return refuse(function.loc, format!("calls `{name}` recursively, which OpenCL C does not allow"));
    }
    let mut compiled = Compiled::default();
    for function in graph.order.iter().map(|&id| &module.functions[id]) {
        match &function.overload {
            Some(builtin) if !clarify_library::supports(builtin) => {
                return refuse(kernel.loc, format!("calls `{}` in a form that this device lacks", builtin.name));
            }
            None if !function.has_body() => {
                return refuse(
                    function.loc,
                    format!("calls `{}`, which is never defined", source_name(&function.name)),
                );
            }
            _ => compiled.private_bytes += function.slots.values().map(|slot| slot.size).sum::<u64>(),
        }
    }
    for global in graph.globals(module).into_iter().map(|id| &module.globals[id]) {
        if global.linkage == Linkage::Imported {
            return refuse(global.loc, format!("uses `{}`, which is never defined", source_name(&global.name)));
        }
        if global.space == Space::Local {
            compiled.local_bytes = compiled.local_bytes.next_multiple_of(global.align.into()) + global.size;
        }
    }
    Ok(compiled)
}
