//! Runs random kernels in each way that Clarify can, and lists the seeds for which the results differ.

mod host;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, ops};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rayon::prelude::*;

/// So many kernels share the start of a process.
const BATCH: u64 = 25;

/// The flags of `clarify run`, and its environment.
const WAYS: [(&str, &[(&str, &str)]); 4] = [
    ("--checks none", &[("CLARIFY_WIDTH", "1")]),
    ("--checks none", &[]),
    ("--checks bounds,races,uninit", &[]),
    // Without proofs every launch goes to the rewritten source.
    ("--checks bounds --device system", &[("CLARIFY_PROOFS", "off")]),
];

#[derive(Parser)]
enum Task {
    /// Compare width 1, full width, all kernel checks, and the rewritten source on the first installed driver
    Compare { clarify: PathBuf, first: u64, end: u64 },
    /// Print what each kernel computes on the first device, one a line
    Run { first: u64, end: u64 },
    /// Print a kernel
    Show { seed: u64 },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Compare { clarify, first, end } => compare(&clarify, first..end),
        Task::Run { first, end } => host::run(first..end),
        Task::Show { seed } => {
            print!("{}", random_kernels::program(seed));
            Ok(())
        }
    }
}

fn compare(clarify: &Path, seeds: ops::Range<u64>) -> Result<()> {
    let batches: Vec<_> =
        seeds.clone().step_by(BATCH as usize).map(|first| first..seeds.end.min(first + BATCH)).collect();
    let fails = |seeds: &ops::Range<u64>| {
        compare_batch(clarify, seeds).inspect_err(|error| println!("seeds {seeds:?}: {error:#}")).is_err()
    };
    let failed = batches.into_par_iter().filter(fails).count();
    ensure!(failed == 0, "{failed} batches of kernels failed");
    println!("{} kernels agree", seeds.count());
    Ok(())
}

fn compare_batch(clarify: &Path, seeds: &ops::Range<u64>) -> Result<()> {
    let mut oracle = None;
    for way in WAYS {
        let results = results(clarify, way, seeds).with_context(|| format!("{way:?}"))?;
        let pairs = oracle.get_or_insert_with(|| results.clone()).lines().zip(results.lines());
        let differing: Vec<_> = seeds.clone().zip(pairs).filter(|(_, (a, b))| a != b).map(|(seed, _)| seed).collect();
        ensure!(differing.is_empty(), "{way:?} differs for {differing:?}");
    }
    Ok(())
}

fn results(clarify: &Path, (flags, environment): (&str, &[(&str, &str)]), seeds: &ops::Range<u64>) -> Result<String> {
    let mut command = Command::new(clarify);
    command.arg("run").args(flags.split(' ')).arg("--").arg(env::current_exe()?);
    command.args(["run", &seeds.start.to_string(), &seeds.end.to_string()]);
    let output = command.envs(environment.to_vec()).env("CLARIFY_CACHE", "off").output()?;
    let (results, report) = (String::from_utf8(output.stdout)?, String::from_utf8_lossy(&output.stderr));
    let is_clean = report.contains("clarify: 0 errors, 0 warnings") && !report.contains("not checked");
    ensure!(output.status.success() && is_clean, "after {} kernels: {report}", results.lines().count());
    Ok(results)
}
