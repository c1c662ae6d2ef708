//! `--trace`: the file that the timeline of a run goes to.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clarify_report::Checks;
use clarify_report::journal::trace;

use crate::destination::Destination;
use crate::inputs::Inputs;

pub struct Trace {
    pub file: Destination,
    began: u64,
}

impl Trace {
    /// Before the program starts, so that a bad path does not cost a long run.
    pub fn begin(path: &Path, run: &Path, checks: Checks, inputs: &Inputs) -> Result<Self> {
        ensure!(checks.contains(Checks::HOST), "--trace needs the host checks: add `host` to --checks");
        let file = Destination::open(path, "trace", inputs)?;
        trace::switch_on(run).context("cannot make a folder for the trace")?;
        Ok(Self { file, began: trace::now() })
    }

    pub fn write(&self, run: &Path) -> Result<()> {
        self.file.write(|file| trace::write_timeline(run, self.began, file))
    }
}
