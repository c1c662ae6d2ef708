//! Writes each stage of a compilation to the folder that `CLARIFY_DUMP` names, for those who work on the compiler.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use clarify_ir::{Function, Kernel};

pub struct Dump(Option<PathBuf>);

impl Dump {
    pub fn new(kernel: &Kernel) -> Dump {
        static COMPILATIONS: AtomicU32 = AtomicU32::new(0);
        Dump(std::env::var_os("CLARIFY_DUMP").map(|folder| {
            PathBuf::from(folder).join(format!("{}-{}", kernel.name, COMPILATIONS.fetch_add(1, Ordering::Relaxed)))
        }))
    }

    pub fn functions<'a>(&self, stage: &str, functions: impl Iterator<Item = &'a Function>) {
        if self.0.is_some() {
            self.file(stage, functions.map(|function| format!("{function}\n")).collect::<String>().as_bytes());
        }
    }

    pub fn file(&self, extension: &str, content: &[u8]) {
        if let Some(path) = self.0.as_ref().map(|stem| stem.with_extension(extension))
            && let Err(error) = std::fs::write(&path, content)
        {
            eprintln!("clarify: CLARIFY_DUMP: cannot write {}: {error}", path.display());
        }
    }
}
