//! Compares twins with their originals on a vendor's driver, and has the built-in device say which is wrong.
//!
//! The two steps are apart, since the machine with the driver need not have LLVM. Between them goes a line for each
//! kernel: its seed, the original's outcome and the twin's. An outcome is a digest, `crashed` or `hung`. The twin's is
//! missing if the original did not end.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::sync::Once;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::host::NO_TWIN;
use crate::way::{BATCH, Ended, ORACLE, Way};

pub fn survey(clarify: &Path, seeds: &[u64]) -> Result<()> {
    let named_device = Once::new();
    let fails = |seeds: &&[u64]| {
        survey_batch(clarify, seeds, &named_device).inspect_err(|error| eprintln!("{error:#}")).is_err()
    };
    let failed = seeds.chunks(BATCH).par_bridge().filter(fails).count();
    ensure!(failed == 0, "{failed} batches of kernels failed");
    Ok(())
}

fn survey_batch(clarify: &Path, mut seeds: &[u64], named_device: &Once) -> Result<()> {
    let dumps = tempfile::tempdir()?;
    // Without proofs every launch goes to a twin, and the host looks for each twin's dump.
    let environment = [("CLARIFY_PROOFS", "off"), ("CLARIFY_DUMP", &*dumps.path().to_string_lossy())];
    let way = Way { flags: "--checks bounds --device system", environment: &environment };
    while !seeds.is_empty() {
        let Ended { mut lines, report, .. } = way.run(clarify, &["--pairs"], seeds)?;
        ensure!(!lines.is_empty(), "no kernel ran: {report}");
        named_device.call_once(|| eprintln!("{}", report.lines().find(|it| it.starts_with("on ")).unwrap_or_default()));
        if !lines.ends_with('\n') {
            eprint!("{report}");
            lines += " crashed\n";
        }
        print!("{lines}");
        seeds = &seeds[lines.lines().count()..];
    }
    Ok(())
}

struct Pair<'a> {
    seed: u64,
    original: &'a str,
    twin: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Agree,
    NoTwin,
    OriginalDidNotEnd,
    OriginalWrong,
    BothWrong,
    TwinWrong,
}

impl Pair<'_> {
    fn parse(line: &str) -> Option<Pair<'_>> {
        let mut words = line.split(' ');
        Some(Pair { seed: words.next()?.parse().ok()?, original: words.next()?, twin: words.next() })
    }

    /// `right` is known for every pair that differs.
    fn verdict(&self, right: Option<&str>) -> Verdict {
        let is_right = |outcome| right.is_none_or(|right| right == outcome);
        match self.twin.map(|twin| (is_right(self.original), is_right(twin))) {
            None => Verdict::OriginalDidNotEnd,
            _ if self.twin == Some(NO_TWIN) => Verdict::NoTwin,
            Some((true, true)) => Verdict::Agree,
            Some((false, true)) => Verdict::OriginalWrong,
            Some((false, false)) => Verdict::BothWrong,
            Some((true, false)) => Verdict::TwinWrong,
        }
    }
}

/// Only with `all` does it find kernels whose original and twin are wrong alike.
pub fn judge(clarify: &Path, pairs: &Path, all: bool) -> Result<()> {
    let text = fs::read_to_string(pairs).with_context(|| format!("cannot read {}", pairs.display()))?;
    let parse = |line| Pair::parse(line).with_context(|| format!("`twins` did not write this line: {line}"));
    let pairs = text.lines().map(parse).collect::<Result<Vec<_>>>()?;
    ensure!(!pairs.is_empty(), "there is nothing to judge");

    let is_doubtful = |pair: &&Pair| pair.twin.is_some_and(|twin| all || twin != pair.original);
    let doubtful: Vec<u64> = pairs.iter().filter(is_doubtful).map(|pair| pair.seed).collect();
    let digests = doubtful.par_chunks(BATCH).map(|seeds| ORACLE.digests(clarify, seeds)).collect::<Result<Vec<_>>>()?;
    let right: HashMap<u64, String> = doubtful.into_iter().zip(digests.concat()).collect();

    let mut verdicts = BTreeMap::<Verdict, Vec<u64>>::new();
    for pair in &pairs {
        verdicts.entry(pair.verdict(right.get(&pair.seed).map(String::as_str))).or_default().push(pair.seed);
    }
    for (verdict, seeds) in &mut verdicts {
        seeds.sort_unstable();
        let count = seeds.len();
        match verdict {
            Verdict::Agree => println!("{count} twins agree with their originals"),
            Verdict::NoTwin => println!("{count} have no access to check, and so no twin: {seeds:?}"),
            Verdict::OriginalDidNotEnd => println!("{count} originals crash or hang the driver: {seeds:?}"),
            Verdict::OriginalWrong => println!("{count} are wrong as written, and right as twins: {seeds:?}"),
            Verdict::BothWrong => println!("{count} are wrong as written and as twins: {seeds:?}"),
            Verdict::TwinWrong => println!("{count} are right as written, but wrong as twins: {seeds:?}"),
        }
    }
    ensure!(!verdicts.contains_key(&Verdict::TwinWrong), "a check has changed an answer");
    Ok(())
}
