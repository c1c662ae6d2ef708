//! Programs, and the state of their latest build.

mod compiler;
pub mod expected;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use clarify_api::call_site::CallSite;
use clarify_api::sys::*;
use clarify_api::{Error, Handle, Result, ensure, error};
use clarify_binary::{Binary, Files, Specialisation, Unit};
use clarify_front::{Options, Switches};
use parking_lot::{Mutex, MutexGuard};

use crate::context::Context;

pub use compiler::{Attempt, build, compile, link};

pub struct Program {
    handle: Handle<Self>,
    pub context: Arc<Context>,
    pub ingredient: Ingredient,
    pub created_at: OnceLock<CallSite>,
    build: Mutex<Build>,
}

object!(Program, "program", CL_INVALID_PROGRAM);

pub enum Ingredient {
    Source(Vec<u8>),
    Spirv {
        module: Vec<u8>,
        /// The sizes of its specialisation constants. One that cannot be read has none, and fails when it is built.
        sizes: BTreeMap<u32, usize>,
        specialisation: Mutex<Specialisation>,
    },
    Binary(Arc<Binary>),
    Link,
}

#[derive(Default)]
pub struct Build {
    pub status: cl_build_status,
    pub options: Vec<u8>,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    code: Option<Arc<clarify_cpu::Program>>,
    /// The local size of a launch must divide its global size.
    uniform: bool,
    /// Each kernel object holds a clone.
    kernels: Arc<()>,
}

/// A kernel object's hold on its program, which forbids another build.
#[derive(Clone)]
pub struct Attachment {
    pub program: Arc<Program>,
    pub code: Arc<clarify_cpu::Program>,
    pub uniform: bool,
    _counted: Arc<()>,
}

impl Program {
    pub fn new(context: Arc<Context>, ingredient: Ingredient) -> Arc<Self> {
        let binary = if let Ingredient::Binary(binary) = &ingredient { Some(binary.clone()) } else { None };
        let build = Mutex::new(Build { status: CL_BUILD_NONE, binary, ..Build::default() });
        Arc::new(Self { handle: Handle::default(), context, ingredient, created_at: OnceLock::new(), build })
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let Ingredient::Source(source) = &self.ingredient { Some(source) } else { None }
    }

    /// What it is compiled from, unless it was made from a binary or by linking.
    pub fn unit(&self, options: &[u8], headers: Files) -> Option<Unit> {
        match &self.ingredient {
            Ingredient::Source(source) => Some(Unit::new(source, options, headers)),
            Ingredient::Spirv { module, specialisation, .. } => {
                Some(Unit::of_spirv(module, options, specialisation.lock().clone()))
            }
            Ingredient::Binary(_) | Ingredient::Link => None,
        }
    }

    pub fn build(&self) -> MutexGuard<'_, Build> {
        self.build.lock()
    }

    pub fn attach(self: &Arc<Self>) -> Result<Attachment> {
        let build = self.build();
        let code = build.code()?.clone();
        Ok(Attachment { program: self.clone(), code, uniform: build.uniform, _counted: build.kernels.clone() })
    }

    /// Replaces the latest build. Queries from other threads meanwhile see one in progress.
    pub fn rebuild(&self, options: &[u8], attempt: impl FnOnce() -> Attempt) -> Result<()> {
        let mut build = self.build();
        ensure!(build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "the program is already being built");
        ensure!(Arc::strong_count(&build.kernels) == 1, CL_INVALID_OPERATION, "the program has kernel objects");
        let begun = Build { status: CL_BUILD_IN_PROGRESS, options: options.to_vec(), ..Build::default() };
        let earlier = std::mem::replace(&mut *build, begun);

        let Attempt { log, outcome } = MutexGuard::unlocked(&mut build, attempt);
        // Bad options begin no build, so they take nothing away. The log is the only place to say what is wrong.
        if let Err(Error { code: CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS, .. }) = outcome
            && earlier.binary.is_some()
        {
            *build = Build { log, ..earlier };
            return outcome.map(drop);
        }
        build.log = log;
        build.status = if outcome.is_ok() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
        let product = outcome?;
        // A binary was compiled with options of its own, to which these can only add.
        let parsed = Options::parse(&String::from_utf8_lossy(options));
        build.uniform = parsed.is_ok_and(|options| options.has(Switches::UNIFORM_WORK_GROUP_SIZE))
            || !product.binary.allows_non_uniform_work_groups()
            || !self.context.device.profile.has_non_uniform_work_groups();
        (build.binary, build.code) = (Some(Arc::new(product.binary)), product.code.map(Arc::new));
        Ok(())
    }
}

impl Build {
    pub fn code(&self) -> Result<&Arc<clarify_cpu::Program>> {
        self.code.as_ref().ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built"))
    }
}
