//! Runs random kernels in each way that Clarify can, and lists the seeds for which the results differ.

mod host;
mod twins;
mod way;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use rayon::prelude::*;
use way::{BATCH, ORACLE, Way};

const KERNEL_CHECKS: &str = "--checks bounds,races,uninit";
/// Left to itself, the device gives such short launches cheap code.
const WAYS: [Way; 5] = [
    Way { flags: "--checks none", environment: &[] },
    Way { flags: KERNEL_CHECKS, environment: &[] },
    Way { flags: "--checks none", environment: &[("CLARIFY_WIDTH", "8")] },
    Way { flags: "--checks none", environment: &[("CLARIFY_WIDTH", "32")] },
    Way { flags: KERNEL_CHECKS, environment: &[("CLARIFY_WIDTH", "16")] },
];

#[derive(Parser)]
enum Task {
    /// Compare every way to vectorise, with and without checks, on the built-in device
    Compare { clarify: PathBuf, first: u64, end: u64 },
    /// Print what each kernel and its twin compute on the first installed driver, for `judge` to read
    Twins { clarify: PathBuf, first: u64, end: u64 },
    /// Read what `twins` printed, and have the built-in device say who is wrong where the two differ
    Judge {
        clarify: PathBuf,
        pairs: PathBuf,
        /// Also judge the kernels that agree with their twins
        #[arg(long)]
        all: bool,
    },
    /// Print a digest of what each kernel computes on the first device
    Run {
        seeds: Vec<u64>,
        #[arg(long, hide = true)]
        pairs: bool,
    },
    /// Print a kernel
    Show { seed: u64 },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Compare { clarify, first, end } => compare(&clarify, &Vec::from_iter(first..end)),
        Task::Twins { clarify, first, end } => twins::survey(&clarify, &Vec::from_iter(first..end)),
        Task::Judge { clarify, pairs, all } => twins::judge(&clarify, &pairs, all),
        Task::Run { seeds, pairs } => host::run(&seeds, pairs),
        Task::Show { seed } => {
            print!("{}", random_kernels::program(seed));
            Ok(())
        }
    }
}

fn compare(clarify: &Path, seeds: &[u64]) -> Result<()> {
    let fails = |seeds: &&[u64]| compare_batch(clarify, seeds).inspect_err(|error| println!("{error:#}")).is_err();
    let failed = seeds.par_chunks(BATCH).filter(fails).count();
    ensure!(failed == 0, "{failed} batches of kernels failed");
    println!("{} kernels agree", seeds.len());
    Ok(())
}

fn compare_batch(clarify: &Path, seeds: &[u64]) -> Result<()> {
    let right = ORACLE.digests(clarify, seeds)?;
    for way in WAYS {
        let digests = way.digests(clarify, seeds)?;
        let differing: Vec<_> = (0..seeds.len()).filter(|&at| digests[at] != right[at]).map(|at| seeds[at]).collect();
        ensure!(differing.is_empty(), "{way:?} differs for {differing:?}");
    }
    Ok(())
}
