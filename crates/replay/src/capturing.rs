//! Saves the first launch behind each finding.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use clarify_capture::{Capture, StoredProgram};
use clarify_report::journal::{self, Replay};
use clarify_report::{Finding, Location, Rule};
use rustc_hash::FxHashSet;

use crate::ledger::Unwritten;
use crate::replayer::Job;

const LONGEST_NAME: usize = 100;

pub struct Capturing<'a> {
    replay: &'a Replay,
    /// The rule and the place of each finding that has its capture.
    findings: FxHashSet<(Rule, Option<Location>)>,
    kernels: FxHashSet<String>,
}

impl<'a> Capturing<'a> {
    pub fn new(replay: &'a Replay) -> Self {
        Self { replay, findings: FxHashSet::default(), kernels: FxHashSet::default() }
    }

    /// `unwritten` is as it was before the launch.
    pub fn consider<'f>(&mut self, job: Job, unwritten: &[Unwritten], findings: impl Iterator<Item = &'f Finding>) {
        let (Some(folder), kernel) = (&self.replay.captures, &job.snapshot.kernel) else { return };
        let place = |at: &Location| Location { label: String::new(), ..at.clone() };
        let key = |found: &Finding| (found.rule, found.locations.first().map(place));
        let new: Vec<_> = findings.filter(|found| self.findings.insert(key(found))).map(|found| found.rule).collect();
        let is_named = self.replay.captured_kernels.contains(kernel) && self.kernels.insert(kernel.clone());
        if new.is_empty() && !is_named {
            return;
        }
        let mut snapshot = job.snapshot.clone();
        for (store, unwritten) in snapshot.stores.iter_mut().zip(unwritten) {
            store.unwritten = unwritten.within(&(0..store.size)).map(|(run, _)| run).collect();
        }
        // A module may give a kernel any name.
        let plain = kernel.chars().filter(|&it| it.is_ascii_alphanumeric() || it == '_').take(LONGEST_NAME);
        let name = plain.collect::<String>() + &new.first().map(|rule| format!("-{rule}")).unwrap_or_default();
        match save(
            &Capture { snapshot, program: StoredProgram(job.program.stored.0.clone()), data: job.data },
            folder,
            &name,
        ) {
            Ok(path) => journal::remark(format!("captured a launch of kernel `{kernel}` in {}", path.display())),
            Err(error) => journal::failure(format!("cannot write a capture in {}: {error}", folder.display())),
        }
    }
}

/// It replaces no file.
fn save(capture: &Capture, folder: &Path, name: &str) -> io::Result<PathBuf> {
    let mut number = 0;
    loop {
        number += 1;
        let path = folder.join(format!("{name}-{number}.capture"));
        match File::create_new(&path) {
            Ok(file) => return capture.write(file).inspect_err(|_| _ = fs::remove_file(&path)).map(|()| path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    }
}
