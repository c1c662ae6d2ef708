//! Names the stages of one compilation for `CLARIFY_DUMP`.

use std::sync::atomic::{AtomicU32, Ordering};

use clarify_ir::{Function, Kernel};
use clarify_launch::ENVIRONMENT;

pub struct Dump(String);

impl Dump {
    pub fn new(kernel: &Kernel) -> Dump {
        static COMPILATIONS: AtomicU32 = AtomicU32::new(0);
        Dump(format!("{}-{}", kernel.name, COMPILATIONS.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn functions<'a>(&self, stage: &str, functions: impl Iterator<Item = &'a Function>) {
        self.file(stage, || functions.map(|function| format!("{function}\n")).collect::<String>());
    }

    pub fn file<T: AsRef<[u8]>>(&self, extension: &str, content: impl FnOnce() -> T) {
        ENVIRONMENT.dump(&format!("{}.{extension}", self.0), content);
    }
}
