//! Starts the host program under `clarify run`.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

/// So many kernels share the start of a process.
pub const BATCH: usize = 50;

#[derive(Clone, Copy, Debug)]
pub struct Way<'a> {
    /// Of `clarify run`.
    pub flags: &'a str,
    pub environment: &'a [(&'a str, &'a str)],
}

/// The built-in device, with no SIMD and no checks.
pub const ORACLE: Way = Way { flags: "--checks none", environment: &[("CLARIFY_WIDTH", "1")] };

pub struct Ended {
    pub lines: String,
    pub report: String,
    pub succeeded: bool,
}

impl Way<'_> {
    /// Fails if Clarify finds a fault in the kernels, or leaves one unchecked.
    pub fn run(&self, clarify: &Path, host_flags: &[&str], seeds: &[u64]) -> Result<Ended> {
        let mut command = Command::new(clarify);
        command.arg("run").args(self.flags.split(' ')).arg("--").arg(env::current_exe()?);
        command.arg("run").args(host_flags).args(seeds.iter().map(u64::to_string));
        let output = command.envs(self.environment.to_vec()).env("CLARIFY_CACHE", "off").output()?;
        let (lines, report) = (String::from_utf8(output.stdout)?, String::from_utf8_lossy(&output.stderr).into_owned());
        let is_clean = report.contains("clarify: 0 errors, 0 warnings") && !report.contains("not checked");
        ensure!(is_clean, "{self:?}, by {:?}: {report}", lines.lines().last());
        Ok(Ended { lines, report, succeeded: output.status.success() })
    }

    /// One for each seed.
    pub fn digests(&self, clarify: &Path, seeds: &[u64]) -> Result<Vec<String>> {
        let Ended { lines, report, succeeded } = self.run(clarify, &[], seeds)?;
        ensure!(succeeded, "{self:?}, by {:?}: {report}", lines.lines().last());
        Ok(lines.lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect())
    }
}
