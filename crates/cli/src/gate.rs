//! Which findings fail a command: all errors, unless the user denies more or has a baseline.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use clarify_report::text::{counted, decode};
use clarify_report::{Baseline, Finding, Severity};

use crate::destination::Destination;
use crate::inputs::Inputs;

#[derive(Args)]
pub struct Gate {
    /// Exit with 1 for warnings too
    #[arg(long, value_enum, value_name = "WHAT")]
    deny: Option<Deny>,

    /// Only count the findings that FILE lists: do not show them, or fail for them
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Rewrite the baseline from this run's findings
    #[arg(long, requires = "baseline")]
    pub update_baseline: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Deny {
    Warnings,
}

impl Gate {
    pub fn fails(&self, finding: &Finding) -> bool {
        finding.severity >= self.deny.map_or(Severity::Error, |Deny::Warnings| Severity::Warning)
    }

    /// Also for an update, which must replace nothing but a baseline, and had better fail before a long run than after.
    pub fn read(&self) -> Result<Baseline> {
        let Some(path) = &self.baseline else { return Ok(Baseline::default()) };
        let failure = || format!("cannot use the baseline {}", path.display());
        self.update_baseline.then(|| Destination::open(path, "baseline", &Inputs::default())).transpose()?;
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.update_baseline => Ok(Vec::new()),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(anyhow::anyhow!("{error}; `--update-baseline` makes it"))
            }
            other => other.map_err(Into::into),
        };
        Baseline::parse(&decode(&bytes.with_context(failure)?)).with_context(failure)
    }

    pub fn protect(&self, inputs: &mut Inputs) {
        inputs.add("the baseline", &self.baseline);
    }

    /// If asked to, and `is_complete`, replaces `baseline` and its file. Gives a line for the summary.
    pub fn update<'a>(
        &self,
        baseline: &mut Baseline,
        findings: impl Iterator<Item = &'a Finding>,
        is_complete: bool,
    ) -> Result<Option<String>> {
        let Some(path) = self.baseline.as_ref().filter(|_| self.update_baseline) else { return Ok(None) };
        if !is_complete {
            return Ok(Some(format!("{} is kept as it was, since not all was checked", path.display())));
        }
        *baseline = Baseline::of(findings);
        let file = Destination::open(path, "baseline", &Inputs::default())?;
        file.write(|mut file| file.write_all(baseline.to_string().as_bytes()))?;
        Ok(Some(format!("{} now lists {}", path.display(), counted(baseline.count(), "finding", "findings"))))
    }
}
