//! A linked program, whose kernels are compiled at their first launch.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use clarify_ir::analysis::CallGraph;
use clarify_ir::{Kernel, Linkage, Loc, Module, Space, source_name};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::compile::{self, Linked, Specialisation, Variant};
use crate::memory_map::OBJECT_ALIGN;
use crate::partition::Partition;
use crate::run::{DefaultFloatMode, Launch};
use crate::statics::Statics;
use crate::{Argument, LaunchError, Outcome, Range, Settings, library, thread_count};

/// A kernel is compiled for this many exact local sizes. After that, one more variant serves many.
const MOST_EXACT_SIZES: usize = 3;
/// LLVM recurses over the code, and the program's own threads may have little stack.
const COMPILER_STACK: usize = 256 << 20;

/// Why a program cannot be built, as a line of its build log.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct BuildError(pub String);

pub struct Program {
    module: Module,
    settings: Settings,
    statics: Statics,
    compiled: Vec<Compiled>,
}

#[derive(Default)]
struct Compiled {
    local_bytes: u64,
    private_bytes: u64,
    linked: OnceLock<Result<Arc<Linked>, LaunchError>>,
    variants: Mutex<FxHashMap<Specialisation, Result<Arc<Variant>, LaunchError>>>,
    picoseconds_per_item: AtomicU64,
}

impl Program {
    /// Fails if a kernel needs a function or variable that nothing defines, or is recursive.
    pub fn new(module: Module, settings: Settings) -> Result<Program, BuildError> {
        let compiled = module.kernels.iter().map(|kernel| survey(&module, kernel)).collect::<Result<_, _>>()?;
        let statics = Statics::new(&module, &Statics::default())
            .map_err(|error| BuildError(format!("error: no memory for the program's variables: {error}")))?;
        Ok(Program { module, settings, statics, compiled })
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

    /// Runs a kernel to its end, on the calling thread and the pool. Any number of threads may do so at once.
    ///
    /// # Safety
    /// The arguments suit the kernel's parameters, and the memory that they name stays valid throughout.
    #[allow(unsafe_code)]
    pub unsafe fn launch(&self, kernel: usize, range: &Range, arguments: &[Argument]) -> Result<Outcome, LaunchError> {
        if range.global.contains(&0) {
            return Ok(Outcome::default());
        }
        let compiled = &self.compiled[kernel];
        let link = || compile::link(&self.module, &self.module.kernels[kernel], &self.statics).map(Arc::new);
        let linked = compiled.linked.get_or_init(|| on_compiler_thread(link)).as_ref().map_err(Clone::clone)?;
        let mut partition = Partition::new(range, linked.sees_groups, self.settings.width, thread_count());
        let variant = self.variant(compiled, linked, &mut partition, arguments)?;
        let launch = Launch { variant: &variant, range, partition, arguments };
        // SAFETY: as the caller promises.
        unsafe { launch.run(&compiled.picoseconds_per_item) }
    }

    fn variant(
        &self,
        compiled: &Compiled,
        linked: &Arc<Linked>,
        partition: &mut Partition,
        arguments: &[Argument],
    ) -> Result<Arc<Variant>, LaunchError> {
        let mut fixed = specialisation(partition, arguments);
        let mut variants = compiled.variants.lock();
        let differs_in_size = |other: &&Specialisation| other.arrangement.size.is_some() && other.modes == fixed.modes;
        if !variants.contains_key(&fixed) && variants.keys().filter(differs_in_size).count() >= MOST_EXACT_SIZES {
            partition.arrangement.size = None;
            fixed.arrangement.size = None;
        }
        let make = |fixed: &Specialisation| {
            on_compiler_thread(|| compile::specialise(linked, fixed, self.settings.checks).map(Arc::new))
        };
        variants.entry(fixed).or_insert_with_key(make).clone()
    }
}

fn specialisation(partition: &Partition, arguments: &[Argument]) -> Specialisation {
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
    Specialisation { arrangement: partition.arrangement, modes, pointer_align: pointer_align as u32 }
}

fn on_compiler_thread<T: Send>(work: impl FnOnce() -> Result<T, LaunchError> + Send) -> Result<T, LaunchError> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("clarify-compile".into()).stack_size(COMPILER_STACK);
        let work = || {
            let _mode = DefaultFloatMode::enter();
            work()
        };
        let thread = builder.spawn_scoped(scope, work).map_err(|e| LaunchError::OutOfResources(e.to_string()))?;
        thread.join().unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(LaunchError::Internal(format!("the kernel compiler failed: {}", message.unwrap_or_default())))
        })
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
        match &function.builtin {
            Some(builtin) if !library::supports(builtin) => {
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
