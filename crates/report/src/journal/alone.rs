//! A process that has loaded the layer without `clarify run`. It reports to standard error, as things happen.

use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{env, io};

use super::format::{Counter, Entry};
use super::settings::run;
use super::sources::Comments;
use super::{Outcome, Settings, complain};
use crate::text::printable_lines;
use crate::{Checks, Config};

const CHECKS_VARIABLE: &str = "CLARIFY_CHECKS";

pub(super) static ALONE: OnceLock<Alone> = OnceLock::new();

pub(super) struct Alone {
    pub settings: Settings,
    config: Config,
    outcome: Mutex<Outcome>,
}

/// Has this process report for itself. The settings come from its environment and the nearest `clarify.toml`.
pub fn stand_alone() -> &'static Settings {
    &ALONE.get_or_init(Alone::new).settings
}

/// Writes the summary, if this process reports for itself.
pub fn conclude() {
    if let Some(alone) = ALONE.get() {
        complain(format_args!("{}", alone.outcome().totals(alone.settings.checks)));
    }
}

impl Settings {
    /// The settings of the run that this process is in, or those of a layer that stands alone.
    pub fn current() -> Option<&'static Self> {
        run().map(|run| &run.settings).or_else(|| ALONE.get().map(|alone| &alone.settings))
    }
}

impl Alone {
    fn new() -> Self {
        let config = Config::find(Path::new(".")).inspect_err(|error| complain(format_args!("{error}")));
        let config = config.unwrap_or_default();
        let checks = env::var(CHECKS_VARIABLE).map_or(Ok(Checks::all()), |list| list.parse());
        let checks = checks.inspect_err(|error| complain(format_args!("{CHECKS_VARIABLE}: {error}")));
        let settings = Settings {
            checks: checks.unwrap_or(Checks::all()) & Checks::WITHOUT_REPLAY,
            impersonated: None,
            profiles: Vec::new(),
            exemptions: config.exemptions(),
            replay: None,
            stops: false,
        };
        let mut outcome = Outcome::default();
        outcome.processes = 1;
        Self { settings, config, outcome: Mutex::new(outcome) }
    }

    fn outcome(&self) -> MutexGuard<'_, Outcome> {
        self.outcome.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count(&self, counter: Counter) {
        match counter {
            Counter::Programs => self.outcome().programs += 1,
            Counter::Launches => self.outcome().launches += 1,
            Counter::Lost | Counter::Replays | Counter::PartialReplays | Counter::Replayers => {}
        }
    }

    /// Only the first of an entry's repeats is shown.
    pub fn record(&self, entry: Entry, times: u64) {
        let mut outcome = self.outcome();
        match &entry {
            _ if outcome.has(&entry) => {}
            Entry::Finding(found) if self.config.allows(found) || Comments::new(Path::new("")).allow(found) => return,
            Entry::Finding(found) => _ = writeln!(io::stderr(), "{found}\n"),
            Entry::NotChecked(reason) => complain(format_args!("not checked: {}", printable_lines(reason))),
            Entry::Remark(remark) => complain(format_args!("{}", printable_lines(remark))),
            Entry::Failure(message) => complain(format_args!("Clarify itself failed: {}", printable_lines(message))),
        }
        outcome.add(entry, times);
    }
}
