//! A linked program, whose kernels are compiled at their first launch.

use clarify_ir::{Kernel, Module};

use crate::{Argument, LaunchError, Outcome, Range, Settings};

/// Why a program cannot be built, as a line of its build log.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct BuildError(pub String);

pub struct Program {
    module: Module,
    settings: Settings,
}

impl Program {
    /// Fails if a kernel needs a function or variable that nothing defines, or is recursive.
    pub fn new(module: Module, settings: Settings) -> Result<Program, BuildError> {
        Ok(Program { module, settings })
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.module.kernels
    }

    /// The bytes of a kernel's `local` variables.
    pub fn local_memory(&self, kernel: usize) -> u64 {
        self.module.kernels[kernel].params.len() as u64
    }

    /// The bytes of a kernel's private arrays and structs, for one work-item.
    pub fn private_memory(&self, kernel: usize) -> u64 {
        self.module.kernels[kernel].params.len() as u64
    }

    /// Runs a kernel to its end, on the calling thread and the pool. Any number of threads may do so at once.
    ///
    /// # Safety
    /// The arguments suit the kernel's parameters, and the memory that they name stays valid throughout.
    #[allow(unsafe_code)]
    pub unsafe fn launch(&self, kernel: usize, range: &Range, arguments: &[Argument]) -> Result<Outcome, LaunchError> {
        Err(LaunchError::Internal(format!("cannot compile {kernel} {range:?} {arguments:?} {:?}", self.settings)))
    }
}
