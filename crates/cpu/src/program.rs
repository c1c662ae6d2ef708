//! A linked program, whose kernels are compiled at their first launch.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use clarify_front::Limits;
use clarify_ir::analysis::{ArgumentUses, CallGraph};
use clarify_ir::{Kernel, Linkage, Loc, Module, Space, source_name};
use clarify_launch::{Argument, Contents, Launch, Range};
use parking_lot::Mutex;

use crate::chooser::{Choice, Chooser, Request};
use crate::compile::{self, Linked};
use crate::layout::statics::Statics;
use crate::run::{Execution, skip_zeros};
use crate::tuner::Timing;
use crate::{LaunchError, Outcome, Portion, ProvideShadow, Settings, compiler_thread, is_gang_width};

/// Choosing a variant runs the solver on the calling thread, which may be the program's and have little stack.
const PROVING_STACK: usize = 512 << 10;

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

#[derive(Default)]
struct Compiled {
    local_bytes: u64,
    private_bytes: u64,
    linked: OnceLock<Result<Arc<Linked>, LaunchError>>,
    chooser: Mutex<Chooser>,
    uses: OnceLock<ArgumentUses>,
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

    pub fn module(&self) -> &Module {
        &self.module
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

    pub fn sub_group_size(&self, kernel: usize) -> u32 {
        self.module.kernels[kernel].required_sub_group_size.map_or(self.sub_group_size, |size| size as u32)
    }

    /// What a kernel may do to each of its arguments.
    pub fn argument_uses(&self, kernel: usize) -> &ArgumentUses {
        self.compiled[kernel].uses.get_or_init(|| ArgumentUses::new(&self.module, &self.module.kernels[kernel]))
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
        // SAFETY: as the caller promises.
        unsafe { self.launch_portion(kernel, launch, Portion::default(), footprint, provide_shadow) }
    }

    /// # Safety
    /// As for [`Program::launch`].
    #[allow(unsafe_code)]
    pub unsafe fn launch_portion(
        &self,
        kernel: usize,
        launch: Launch,
        portion: Portion,
        footprint: bool,
        provide_shadow: ProvideShadow,
    ) -> Result<Outcome, LaunchError> {
        let (range, mut arguments) = (&launch.range, launch.arguments);
        if range.global.contains(&0) {
            return Ok(Outcome::default());
        }
        let Choice { variant, partition, trial } = loop {
            // SAFETY: the arguments' shadows stay valid, as the caller promises.
            let is_clear = &|bits: std::ops::Range<usize>| unsafe { skip_zeros(bits.clone()) } == bits.end;
            let choice = self.choose(kernel, Request { range, arguments: &arguments, is_clear, footprint })?;
            let untagged =
                choice.variant.needs_tags.iter().filter(|&&index| arguments[index].contents() < Contents::Tagged);
            let provided: Vec<_> = untagged.filter_map(|&index| Some((index, provide_shadow(index)?))).collect();
            if provided.is_empty() {
                break choice;
            }
            provided.into_iter().for_each(|(index, shadow)| arguments.to_mut()[index].set_shadow(shadow));
        };
        let execution = Execution { variant: &variant, range, partition, arguments: &arguments, provide_shadow };
        // SAFETY: as the caller promises.
        let run = || unsafe { execution.run(portion, &self.compiled[kernel].picoseconds_per_item) };
        let outcome = stacker::maybe_grow(variant.code.stack_bytes(), 2 * variant.code.stack_bytes(), run)?;
        if let Some((class, used)) = trial.filter(|_| !outcome.is_partial) {
            let timing =
                Timing { work_items: range.work_items(), ran: outcome.took, compiled: variant.code.compile_time() };
            let _compiling = compiler_thread::hold_off_forks();
            self.compiled[kernel].chooser.lock().tuner.record(class, used, timing);
        }
        Ok(outcome)
    }

    /// Says whether this is the first that the program hears of a launch of the kernel, which will then have to compile.
    pub fn announce(&self, kernel: usize) -> bool {
        !self.compiled[kernel].is_announced.swap(true, Ordering::Relaxed)
    }

    /// Compiles what such a launch will need. A failure is kept for that launch.
    pub fn prepare(&self, kernel: usize, range: &Range, arguments: &[Argument], footprint: bool) {
        _ = self.choose(kernel, Request { range, arguments, is_clear: &|_| false, footprint });
    }

    fn choose(&self, kernel: usize, request: Request) -> Result<Choice, LaunchError> {
        let _compiling = compiler_thread::hold_off_forks();
        let compiled = &self.compiled[kernel];
        let (kernel, sub_group_size) = (&self.module.kernels[kernel], self.sub_group_size(kernel));
        let link =
            || compile::link(&self.module, kernel, &self.statics, sub_group_size, self.settings.checks).map(Arc::new);
        let linked = compiled.linked.get_or_init(|| compiler_thread::run(&kernel.name, link));
        let linked = linked.as_ref().map_err(Clone::clone)?;
        let choose = || compiled.chooser.lock().choose(linked, request, self.settings);
        stacker::maybe_grow(PROVING_STACK, 2 * PROVING_STACK, choose)
    }
}

/// Makes sure that the kernel can be compiled, and sums up its memory.
fn survey(module: &Module, kernel: &Kernel) -> Result<Compiled, BuildError> {
    let refuse = |loc: Loc, problem: String| {
        let place = module.locate(loc).map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column));
        Err(BuildError(format!("{}error: kernel `{}` {problem}", place.unwrap_or_default(), kernel.name)))
    };
    if let Some(size) = kernel.required_sub_group_size.filter(|&size| !size.try_into().is_ok_and(is_gang_width)) {
        return refuse(kernel.loc, format!("requires sub-groups of {size}, which is no power of two up to 64"));
    }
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
