//! From sources to a program for the CPU. Objects and libraries hold typed trees; only an executable is lowered.

use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io, thread};

use clarify_api::sys::*;
use clarify_api::{Result, catch_panic, ensure, error};
use clarify_front::{Language, Options, Resolver, build_log};
use clarify_report::journal;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Binary, BinaryKind, Files, Unit};
use crate::device::Device;

/// The program's threads may have little stack to spare.
const STACK: usize = 256 << 20;

pub struct Attempt {
    pub log: String,
    pub outcome: Result<Product>,
}

pub struct Product {
    pub binary: Binary,
    /// Only an executable has it.
    pub code: Option<clarify_cpu::Program>,
}

/// One of the three calls, by the codes that it gives for bad options and for bad sources.
#[derive(Clone, Copy)]
struct Step {
    bad_options: cl_int,
    failure: cl_int,
}

/// `options` are checked, but each unit is compiled with its own.
pub fn build(units: Vec<Unit>, options: &[u8]) -> Attempt {
    let step = Step { bad_options: CL_INVALID_BUILD_OPTIONS, failure: CL_BUILD_PROGRAM_FAILURE };
    step.attempt(|log| {
        step.language(&String::from_utf8_lossy(options))?;
        step.produce(Binary { kind: BinaryKind::Executable, units }, log)
    })
}

pub fn compile(unit: Unit) -> Attempt {
    let step = Step { bad_options: CL_INVALID_COMPILER_OPTIONS, failure: CL_COMPILE_PROGRAM_FAILURE };
    step.attempt(|log| step.produce(Binary { kind: BinaryKind::Object, units: vec![unit] }, log))
}

pub fn link(units: Vec<Unit>, kind: BinaryKind) -> Attempt {
    let step = Step { bad_options: CL_LINK_PROGRAM_FAILURE, failure: CL_LINK_PROGRAM_FAILURE };
    step.attempt(|log| step.produce(Binary { kind, units }, log))
}

impl Step {
    fn attempt(self, job: impl FnOnce(&mut String) -> Result<Product> + Send) -> Attempt {
        let mut log = String::new();
        let outcome = on_large_stack(|| job(&mut log)).unwrap_or_else(|reason| {
            let message = format!("the compiler failed inside Clarify: {reason}");
            journal::failure(&message);
            Err(error!(self.failure, "{message}"))
        });
        if let Err(error) = &outcome {
            log += &format!("error: {}\n", error.reason);
        }
        Attempt { log, outcome }
    }

    fn language(self, options: &str) -> Result<Language> {
        let language =
            Options::parse(options).and_then(|options| Language::new(Device::get().profile.clone(), options));
        language.map_err(|error| error!(self.bad_options, "{error}"))
    }

    fn produce(self, mut binary: Binary, log: &mut String) -> Result<Product> {
        for unit in binary.units.iter_mut().filter(|unit| unit.tree.is_none()) {
            unit.tree = Some(Arc::new(self.parse(unit, log)?));
        }
        if binary.kind != BinaryKind::Executable {
            return Ok(Product { binary, code: None });
        }
        let lower = if binary.units.len() == 1 { clarify_ir::lower_kernels } else { clarify_ir::lower };
        let modules = binary.units.iter_mut().filter_map(|unit| unit.tree.take()).map(|tree| lower(&tree)).collect();
        let module = clarify_ir::link(modules).map_err(|error| error!(self.failure, "{error}"))?;
        let code = clarify_cpu::Program::new(module, Device::get().settings);
        let code = Some(code.map_err(|error| error!(self.failure, "{error}"))?);
        journal::count_program();
        Ok(Product { binary, code })
    }

    fn parse(self, unit: &mut Unit, log: &mut String) -> Result<clarify_front::Unit> {
        let language = self.language(&unit.options)?;
        let name = name_of(&unit.source);
        let from_disk = unit.includes.is_none();
        let mut files = Includes { headers: &unit.headers, read: unit.includes.get_or_insert_default(), from_disk };
        let tree = clarify_front::compile(&name, &unit.source, language.options(), language.profile(), &mut files);
        let messages = build_log(&tree.diagnostics, &tree.sources, language.options());
        *log += &messages.text;
        ensure!(!messages.failed, self.failure, "{name} does not compile");
        Ok(tree)
    }
}

fn on_large_stack<T: Send>(job: impl FnOnce() -> T + Send) -> std::result::Result<T, String> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("clarify-build".into()).stack_size(STACK);
        let compiler = builder.spawn_scoped(scope, || catch_panic(job)).map_err(|error| error.to_string())?;
        compiler.join().expect("the thread catches its panics")
    })
}

/// What messages call a source. One that is built again keeps its name, so that its findings count as repeats.
fn name_of(source: &[u8]) -> String {
    static NUMBERS: Mutex<FxHashMap<u64, usize>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let mut numbers = NUMBERS.lock();
    let next = numbers.len() + 1;
    format!("<program {}>", numbers.entry(FxBuildHasher.hash_one(source)).or_insert(next))
}

/// Records the files that a unit's first compilation reads, and gives later ones the same.
struct Includes<'a> {
    headers: &'a Files,
    read: &'a mut Files,
    from_disk: bool,
}

impl Resolver for Includes<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let name = path.as_os_str().as_bytes();
        if self.from_disk && !self.read.contains_key(name) {
            self.read.insert(name.to_vec(), fs::read(path)?);
        }
        self.read.get(name).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn embedded(&mut self, name: &str) -> Option<Vec<u8>> {
        self.headers.get(name.as_bytes()).cloned()
    }
}
