//! Merges the files of a run.

use std::path::{Path, PathBuf};
use std::{fs, io};

use indexmap::IndexMap;

use super::format::{Counter, EXTENSION, Entry, Line, SLOTS, TABLE_BYTES, TABLE_WORDS, THREAD_WORDS};
use super::sources::{self, Comments};
use super::{Interrupted, RunningKernel};
use crate::finding::{Finding, FindingKey};
use crate::text::{aside, counted};
use crate::{Baseline, Checks, Report, Rule, Severity};

/// All that the processes of a run recorded, in the order of first occurrence.
#[derive(Debug, Default)]
pub struct Outcome {
    findings: IndexMap<FindingKey, Finding>,
    /// Each reason, and how often it was given.
    pub not_checked: IndexMap<String, u64>,
    /// What else the summary says.
    pub remarks: IndexMap<String, u64>,
    /// Each of Clarify's own failures, and how often it happened.
    pub failures: IndexMap<String, u64>,
    pub interrupted: Vec<Interrupted>,
    /// How many findings were dropped because a baseline lists them.
    pub in_baseline: u64,
    pub programs: u64,
    pub launches: u64,
    pub replays: u64,
    pub partial_replays: u64,
    pub processes: u64,
}

impl Outcome {
    pub fn read(folder: &Path) -> io::Result<Self> {
        let paths = journals(folder)?;
        let mut outcome = Self::default();
        for path in paths {
            outcome.add_process(&fs::read(path)?);
        }
        outcome.drop_superseded();
        Ok(outcome)
    }

    /// The bytes of a run's files, which grow with each new entry.
    pub fn size(folder: &Path) -> u64 {
        journals(folder).unwrap_or_default().iter().flat_map(fs::metadata).map(|file| file.len()).sum()
    }

    pub fn of(finding: Finding) -> Self {
        Self { findings: [(finding.fault(), finding)].into(), ..Self::default() }
    }

    /// Findings that come to share a place become one.
    pub fn change_findings(&mut self, mut change: impl FnMut(&mut Finding)) {
        for mut finding in std::mem::take(&mut self.findings).into_values() {
            change(&mut finding);
            let times = finding.count;
            self.add(Entry::Finding(finding), times);
        }
        self.drop_superseded();
    }

    fn drop_superseded(&mut self) {
        for warning in self.findings().filter(|found| found.may_become_error()).cloned().collect::<Vec<_>>() {
            if let Some(error) =
                self.findings.get_mut(&Finding { severity: Severity::Error, ..warning.clone() }.fault())
            {
                error.count = error.count.max(warning.count);
                self.findings.shift_remove(&warning.fault());
            }
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values()
    }

    pub fn drop_findings(&mut self, mut is_allowed: impl FnMut(&Finding) -> bool) {
        self.findings.retain(|_, finding| !is_allowed(finding));
    }

    pub fn drop_listed(&mut self, baseline: &Baseline) {
        let before = self.findings.len();
        self.drop_findings(baseline.matcher());
        self.in_baseline += (before - self.findings.len()) as u64;
    }

    /// Drops the run-time findings that a comment allows at one of their locations. `run` is the run's folder.
    pub fn drop_commented(&mut self, run: &Path) {
        let mut comments = Comments::new(run);
        self.drop_findings(|found| comments.allow(found));
    }

    pub fn count(&self, severity: Severity) -> u64 {
        self.findings().filter(|finding| finding.severity == severity).count() as u64
    }

    /// The last line of a run.
    pub fn totals(&self, checks: Checks) -> String {
        let (listed, unchecked) =
            (aside(self.in_baseline, "in the baseline"), aside(self.not_checked.len() as u64, "not checked"));
        format!(
            "{}, {}{listed}{unchecked} in {}, {} and {} (checks: {checks})",
            counted(self.count(Severity::Error), "error", "errors"),
            counted(self.count(Severity::Warning), "warning", "warnings"),
            counted(self.programs, "program", "programs"),
            counted(self.launches, "launch", "launches"),
            counted(self.processes, "process", "processes"),
        )
    }

    /// Copies the programs that findings point into from the folder `run` to `lasting`, and points the findings there.
    pub fn save_sources(&mut self, run: &Path, lasting: &Path) -> io::Result<()> {
        let loops = self.interrupted.iter_mut().flat_map(|launch| &mut launch.in_loop);
        sources::save_sources(
            self.findings.values_mut().flat_map(|finding| &mut finding.locations).chain(loops),
            run,
            lasting,
        )
    }

    /// The user's own findings come first.
    pub fn report(&self, page: fn(Rule) -> Option<&'static str>, shows_all: bool) -> Report<'_> {
        let (not_checked, failures) = (self.not_checked.keys().collect(), self.failures.keys().collect());
        let mut findings: Vec<_> = self.findings().collect();
        findings.sort_by_key(|found| found.library.is_some());
        Report { findings, fixes: Vec::new(), not_checked, failures, page, shows_all }
    }

    fn add_process(&mut self, file: &[u8]) {
        let Some((table, lines)) = file.split_at_checked(TABLE_BYTES) else {
            return self.add(Entry::Failure("a process could not start its record".into()), 1);
        };
        let counter = |slot: usize| table.as_chunks().0.get(slot).copied().map_or(0, u64::from_ne_bytes);
        let is_replayer = counter(Counter::Replayers as usize) > 0;
        self.processes += u64::from(!is_replayer);
        self.replays += counter(Counter::Replays as usize);
        self.partial_replays += counter(Counter::PartialReplays as usize);
        self.programs += counter(Counter::Programs as usize);
        self.launches += counter(Counter::Launches as usize);
        let mut lost = counter(Counter::Lost as usize);
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            match serde_json::from_slice::<Line<Entry>>(line) {
                // A process can die between writing a line and counting it.
                Ok(Line::Counted { slot, entry }) => self.add(entry, counter(slot).max(1)),
                Ok(Line::Kernel { .. }) if is_replayer => {}
                Ok(Line::Kernel { number, kernel }) => {
                    let threads = (SLOTS..TABLE_WORDS).step_by(THREAD_WORDS).filter(|&word| counter(word) == number);
                    self.add_interrupted(kernel, threads.map(|word| counter(word + 1)).collect());
                }
                Err(_) => lost += 1,
            }
        }
        if lost > 0 {
            let message = "a finding was lost: a process had too many distinct ones, or could not write it down";
            self.add(Entry::Failure(message.into()), lost);
        }
    }

    /// `loops` has an entry for each thread that was running the kernel.
    fn add_interrupted(&mut self, kernel: RunningKernel, loops: Vec<u64>) {
        let in_loop = kernel.loops.into_iter().find(|(number, _)| loops.contains(number)).map(|(_, place)| place);
        let launch = Interrupted { kernel: kernel.name, in_loop };
        self.interrupted.extend((!loops.is_empty() && !self.interrupted.contains(&launch)).then_some(launch));
    }

    pub(super) fn has(&self, entry: &Entry) -> bool {
        match entry {
            Entry::Finding(finding) => self.findings.contains_key(&finding.fault()),
            Entry::NotChecked(reason) => self.not_checked.contains_key(reason),
            Entry::Remark(remark) => self.remarks.contains_key(remark),
            Entry::Failure(message) => self.failures.contains_key(message),
        }
    }

    pub(super) fn add(&mut self, entry: Entry, times: u64) {
        let count = match entry {
            Entry::Finding(new) => &mut self.findings.entry(new.fault()).or_insert(Finding { count: 0, ..new }).count,
            Entry::NotChecked(reason) => self.not_checked.entry(reason).or_default(),
            Entry::Remark(remark) => self.remarks.entry(remark).or_default(),
            Entry::Failure(message) => self.failures.entry(message).or_default(),
        };
        *count = count.saturating_add(times);
    }
}

/// In the order in which their processes began.
fn journals(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    paths.sort();
    Ok(paths)
}
