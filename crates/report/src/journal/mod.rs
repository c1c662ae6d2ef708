//! How a checked process talks to `clarify run`.
//!
//! `clarify run` makes a folder, puts the [`Settings`] in it and names it in the environment. Each process that
//! makes an OpenCL call keeps one file there, written as things happen, so that forks and crashes lose nothing.
//! [`Outcome::read`] merges the files afterwards.
//!
//! A file is a table of counters, mapped into memory, followed by one line of JSON for each distinct entry. A repeat
//! only adds to its entry's counter, so it costs no system call, memory or disk.
//!
//! Outside `clarify run` no checks are on, nothing is recorded, and failures go to standard error, unless the layer
//! is asked to [`stand_alone`].

mod alone;
mod format;
mod outcome;
mod process;
mod questions;
mod running;
mod settings;
mod sources;
pub mod stats;
mod stop;
mod table;
pub mod trace;
mod writer;

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use alone::ALONE;
pub use alone::{conclude, stand_alone};
pub use format::RunningKernel;
use format::{Counter, Entry};
pub use outcome::Outcome;
pub use questions::{Question, Stopper};
pub use running::{Interrupted, KernelNote, Running};
pub use settings::{Replay, Settings, stay_out};
pub use sources::{name_source, note_header, read_source, save_sources, was_compiled};
pub use stop::stops_at;

use crate::{Checks, Finding};

static FAILED: AtomicBool = AtomicBool::new(false);

/// The checks that are switched on in this process.
pub fn checks() -> Checks {
    let Some(settings) = Settings::current() else { return Checks::empty() };
    settings.checks | if stop::debugs_kernels() { Checks::DEBUG } else { Checks::empty() }
}

/// Notes that an OpenCL call reached Clarify in this process. Cheap, and implied by every other record.
pub fn attach() {
    process::writer();
}

/// Counts a program that was built.
pub fn count_program() {
    count(Counter::Programs);
}

/// Counts a kernel launch.
pub fn count_launch() {
    count(Counter::Launches);
}

pub fn count_replay(is_partial: bool) {
    count(Counter::Replays);
    is_partial.then(|| count(Counter::PartialReplays));
}

/// Keeps this process from being counted among the program's.
pub fn attach_as_replayer() {
    stop::IS_REPLAYER.store(true, Ordering::Relaxed);
    count(Counter::Replayers);
}

/// Records a fault of the program. A repeat of an earlier one adds its `count` to that one's.
pub fn finding(found: Finding) {
    finding_in(found, &[], &[]);
}

/// As [`finding`], unless `clarify.toml` allows its rule for one of the kernels or calling libraries that take part.
pub fn finding_in(found: Finding, kernels: &[String], libraries: &[String]) {
    record_finding(found, kernels, libraries).then(stop::trap);
}

/// As [`finding_in`], but leaves it to the caller to trap, and says whether that is due.
pub fn record_finding(mut finding: Finding, kernels: &[String], libraries: &[String]) -> bool {
    if Settings::current().is_some_and(|settings| settings.exemptions.cover(finding.rule, kernels, libraries)) {
        return false;
    }
    finding.demangle();
    if finding.locations.iter().any(crate::Location::is_in_module) {
        finding.notes.push("the module has no debug information: compile it with `-g` to see source lines".to_owned());
    }
    let (times, error) = (finding.count, stops_at(&finding).then(|| finding.clone()));
    record(Entry::Finding(finding), times) && error.is_some_and(stop::consider)
}

/// Whether Clarify itself has failed in this process. A call's error may then be no fault of the program.
pub fn has_failed() -> bool {
    FAILED.load(Ordering::Relaxed)
}

/// Records that something could not be checked. Equal reasons are counted as repeats.
pub fn not_checked(reason: impl Into<String>) {
    let mut reason = reason.into();
    crate::demangle::demangle_quoted(&mut reason);
    record(Entry::NotChecked(reason), 1);
}

/// Adds a line to the summary.
pub fn remark(remark: impl Into<String>) {
    let mut remark = remark.into();
    crate::demangle::demangle_quoted(&mut remark);
    record(Entry::Remark(remark), 1);
}

/// Records a failure of Clarify's own.
pub fn failure(message: impl Into<String>) {
    let message = message.into();
    FAILED.store(true, Ordering::Relaxed);
    if process::writer().is_some() || ALONE.get().is_some() {
        record(Entry::Failure(message), 1);
    } else {
        complain(format_args!("{message}"));
    }
}

fn count(counter: Counter) {
    if let Some(writer) = process::writer() {
        writer.add(counter, 1);
    } else if let Some(alone) = ALONE.get() {
        alone.count(counter);
    }
}

/// Says whether it is the first of its repeats in a run's journal.
fn record(entry: Entry, times: u64) -> bool {
    if let Some(alone) = ALONE.get() {
        alone.record(entry, times);
        return false;
    }
    let recorded = process::writer().map_or(Ok(false), |writer| writer.record(&entry, times));
    recorded.inspect_err(|error| complain(format_args!("cannot record {entry:?}: {error}"))).unwrap_or(false)
}

fn complain(message: std::fmt::Arguments<'_>) {
    // Unlike `eprintln!` this does not panic when the program has closed its standard error.
    let _ = writeln!(std::io::stderr(), "clarify: {message}");
}

#[cfg(test)]
mod tests;
