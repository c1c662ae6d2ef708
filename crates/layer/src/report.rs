//! Puts a finding about the host's calls together.

use std::cell::Cell;

use clarify_report::{Finding, Rule, Severity, journal};

use crate::CallSite;
use crate::objects::Object;

thread_local! {
    /// How many errors this thread has reported.
    static ERRORS: Cell<u64> = const { Cell::new(0) };
}

/// Notes that a finding explains why this thread's current call fails, if it does.
pub(crate) fn count_error() {
    ERRORS.set(ERRORS.get() + 1);
}

/// Runs `call`, and tells whether a check reported an error in it.
pub(crate) fn watch_for_errors<T>(call: impl FnOnce() -> T) -> (T, bool) {
    let before = ERRORS.get();
    (call(), ERRORS.get() != before)
}

#[must_use = "a report does nothing until it is sent"]
pub struct Report {
    finding: Finding,
    kernels: Vec<String>,
    libraries: Vec<String>,
}

impl Report {
    pub fn new(rule: Rule, severity: Severity, message: impl Into<String>) -> Self {
        let (profiles, locations, notes) = Default::default();
        let finding = Finding {
            rule,
            severity,
            message: message.into(),
            count: 1,
            profiles,
            locations,
            notes,
            help: None,
            library: None,
        };
        Self { finding, kernels: Vec::new(), libraries: Vec::new() }
    }

    pub fn error(rule: Rule, message: impl Into<String>) -> Self {
        Self::new(rule, Severity::Error, message)
    }

    pub fn warning(rule: Rule, message: impl Into<String>) -> Self {
        Self::new(rule, Severity::Warning, message)
    }

    /// Points at a call. The first is the main one, by which repeats are counted.
    pub fn at(mut self, site: CallSite, label: impl Into<String>) -> Self {
        if self.finding.locations.is_empty() {
            self.libraries = site.libraries();
        }
        self.finding.locations.push(site.location(label));
        self
    }

    /// Points at the call that made `object`.
    pub fn created(self, object: &Object) -> Self {
        let how = if object.is_adopted() { "first seen" } else { "created" };
        self.at(object.created, format!("{object} was {how} here"))
    }

    /// Names a kernel that takes part, so that the rule can be allowed for it.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernels.push(name.into());
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.finding.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.finding.help = Some(help.into());
        self
    }

    pub fn rule(&self) -> Rule {
        self.finding.rule
    }

    pub fn times(mut self, count: u64) -> Self {
        self.finding.count = count;
        self
    }

    pub fn send(self) {
        if self.finding.severity == Severity::Error {
            count_error();
        }
        journal::finding_in(self.finding, &self.kernels, &self.libraries);
    }
}
