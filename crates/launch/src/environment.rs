//! The variables that change how kernels are compiled and run. They are read once.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

pub struct Environment {
    /// Whether checks that cannot fail are left out.
    pub proofs: bool,
    pub width: Option<u32>,
    pub threads: Option<u32>,
    dump: Option<PathBuf>,
}

pub static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let number = |variable| env::var(variable).ok()?.parse().ok();
    Environment {
        proofs: env::var_os("CLARIFY_PROOFS").is_none_or(|proofs| proofs != "off"),
        width: number("CLARIFY_WIDTH"),
        threads: number("CLARIFY_THREADS"),
        dump: env::var_os("CLARIFY_DUMP").map(PathBuf::from),
    }
});

impl Environment {
    /// Writes a stage of a compilation to the folder that `CLARIFY_DUMP` names, if it names one.
    pub fn dump<T: AsRef<[u8]>>(&self, name: &str, content: impl FnOnce() -> T) {
        if let Some(path) = self.dump.as_ref().map(|folder| folder.join(name))
            && let Err(error) = std::fs::write(&path, content())
        {
            eprintln!("clarify: CLARIFY_DUMP: cannot write {}: {error}", path.display());
        }
    }
}
