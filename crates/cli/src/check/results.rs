//! Judges the files in parallel, and joins what was found in their order.

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use clarify_lint::{Judged, Judgement, Needs, Verdict, judge};
use clarify_report::{Baseline, Finding, Fix, Location, Rule, Severity};
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::Failures;
use super::files::{File, identity};

/// Files for each thread between two joins. Until a join, every file holds its own copy of its headers' findings.
const BATCH: usize = 32;

#[derive(Default)]
pub struct Results<'f> {
    pub files: Vec<Checked<'f>>,
    /// Those that the files included.
    pub headers: HashSet<PathBuf>,
    /// How many findings were dropped because a baseline lists them.
    pub in_baseline: u64,
    findings: IndexMap<HeaderFinding, Judged>,
    identities: HashMap<String, PathBuf>,
}

pub struct Checked<'f> {
    pub file: &'f File,
    /// One for each of the file's profiles.
    pub verdicts: Vec<Verdict>,
    pub needs: Needs,
    pub has_fixes: bool,
}

/// What the findings that several files have in one header share.
#[derive(PartialEq, Eq, Hash)]
struct HeaderFinding {
    rule: Rule,
    severity: Severity,
    file: PathBuf,
    /// Without the file's name.
    place: Location,
}

impl<'f> Results<'f> {
    pub(super) fn of(files: &'f [File], failures: &mut Failures) -> Self {
        let progress = Progress::new(files.len());
        let mut results = Self::default();
        for batch in files.chunks(BATCH * rayon::current_num_threads()) {
            let judgements = batch.par_iter().with_max_len(1).map(|file| file.submit(judge));
            let judgements: Vec<_> = judgements.inspect(|_| progress.advance()).collect();
            for (file, judgement) in batch.iter().zip(judgements) {
                if let Some((judgement, headers)) = failures.note(judgement) {
                    results.headers.extend(headers);
                    results.add(file, judgement);
                }
            }
        }
        results
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values().map(|judged| &judged.finding)
    }

    pub fn drop_listed(&mut self, baseline: &Baseline) {
        let (before, mut is_listed) = (self.findings.len(), baseline.matcher());
        self.findings.retain(|_, judged| !is_listed(&judged.finding));
        self.in_baseline = (before - self.findings.len()) as u64;
    }

    /// One for each finding.
    pub fn fixes(&self) -> impl Iterator<Item = Option<&Fix>> {
        self.findings.values().map(|judged| judged.fix.as_ref())
    }

    pub fn fixable(&self) -> u64 {
        self.fixes().flatten().count() as u64
    }

    /// The names of the profiles that some file was judged for.
    pub fn profiles(&self) -> IndexSet<&str> {
        self.files.iter().flat_map(|checked| &checked.file.setup.profiles).map(|profile| &*profile.name).collect()
    }

    fn add(&mut self, file: &'f File, Judgement { findings, verdicts, needs, .. }: Judgement) {
        let has_fixes = findings.iter().any(|judged| judged.fix.is_some());
        self.files.push(Checked { file, verdicts, needs, has_fixes });
        for mut judged in findings {
            if judged.finding.locations.is_empty() {
                judged.finding.locations.push(Location { file: file.name.clone(), ..Location::default() });
            }
            let (fault, profiles) = (self.fault(&judged.finding), judged.finding.profiles.clone());
            let known = &mut self.findings.entry(fault).or_insert(judged).finding.profiles;
            for profile in profiles {
                if !known.contains(&profile) {
                    known.push(profile);
                }
            }
        }
    }

    fn fault(&mut self, finding: &Finding) -> HeaderFinding {
        let mut place = finding.locations[0].clone();
        let name = std::mem::take(&mut place.file);
        let file = self.identities.entry(name).or_insert_with_key(|name| identity(Path::new(name))).clone();
        HeaderFinding { rule: finding.rule, severity: finding.severity, file, place }
    }
}

/// One line on a terminal, which is wiped at the end.
struct Progress {
    done: AtomicUsize,
    total: usize,
    is_shown: bool,
}

impl Progress {
    fn new(total: usize) -> Self {
        Self { done: AtomicUsize::new(0), total, is_shown: total > 1 && io::stderr().is_terminal() }
    }

    fn advance(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        self.show(&format!("checked {done} of {} files", self.total));
    }

    fn show(&self, text: &str) {
        if self.is_shown {
            // The check goes on without its progress.
            let _ = write!(io::stderr(), "\r{text}\x1b[K");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.show("");
    }
}
