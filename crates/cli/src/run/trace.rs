//! `--trace`: the file that the timeline of a run goes to.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clarify_report::Checks;
use clarify_report::journal::trace;

pub struct Trace {
    file: File,
    began: u64,
}

impl Trace {
    /// Before the program starts, so that a bad path does not cost a long run.
    pub fn begin(path: &Path, run: &Path, checks: Checks) -> Result<Self> {
        ensure!(checks.contains(Checks::HOST), "--trace needs the host checks: add `host` to --checks");
        let file = File::create(path).with_context(|| format!("cannot write the trace to {}", path.display()))?;
        trace::switch_on(run).context("cannot make a folder for the trace")?;
        Ok(Self { file, began: trace::now() })
    }

    pub fn write(self, run: &Path) -> Result<()> {
        trace::write_timeline(run, self.began, self.file).context("cannot write the trace")
    }
}
