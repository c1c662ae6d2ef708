//! The human report as it grows: each finding is written once, when it is first seen.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use crate::fold::{Entry, Kind, fold, kind, most_entries};
use crate::{Finding, FindingKey, human};

/// How many findings of a kind get a line, once it has had its full entries. The recapitulation has as many.
const MOST_LINES: usize = 20;
/// After so long, a finding may have scrolled away.
const FORGOTTEN: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Transcript {
    /// With the count that each had, and when that was.
    written: HashMap<FindingKey, (u64, Instant)>,
    /// How many entries and lines each kind has had.
    kinds: HashMap<Kind, (usize, usize)>,
}

impl Transcript {
    /// Leaves out those that it has written before.
    pub fn write(&mut self, findings: &[&Finding], shows_all: bool, out: &mut dyn Write) -> io::Result<()> {
        let new: Vec<_> = findings.iter().copied().filter(|found| !self.written.contains_key(&found.fault())).collect();
        self.written.extend(new.iter().map(|found| (found.fault(), (found.count, Instant::now()))));
        for entry in if shows_all { new.into_iter().map(Entry::alone).collect() } else { fold(&new) } {
            let kind = kind(entry.shown.finding);
            let (entries, lines) = self.kinds.entry(kind).or_default();
            if shows_all || *entries < most_entries(kind) {
                *entries += 1;
                human::write(&entry, shows_all, out)?;
                continue;
            }
            for found in entry.findings().take(MOST_LINES - *lines) {
                *lines += 1;
                writeln!(out, "{}", human::in_a_line(found))?;
            }
        }
        Ok(())
    }

    /// A line with the final count for each finding that was written long ago, or has happened again since.
    pub fn recapitulate(&self, findings: &[&Finding], out: &mut dyn Write) -> io::Result<()> {
        let is_stale = |found: &&&Finding| {
            self.written.get(&found.fault()).is_some_and(|&(count, at)| count < found.count || at.elapsed() > FORGOTTEN)
        };
        let stale: Vec<_> = findings.iter().filter(is_stale).collect();
        for found in stale.iter().take(MOST_LINES) {
            let times = crate::text::counted(found.count, "time", "times");
            writeln!(out, "clarify: {times} in all: {}", human::rule_and_place(found))?;
        }
        match stale.len().saturating_sub(MOST_LINES) {
            0 => Ok(()),
            more => writeln!(out, "clarify: and {more} more; `--format json` has every count"),
        }
    }

    /// A line for the summary, if fewer findings were shown in full than it counts.
    pub fn folding(&self) -> Option<String> {
        let (all, shown) = (self.written.len(), self.kinds.values().map(|&(entries, _)| entries).sum::<usize>());
        (shown < all).then(|| format!("{all} findings are shown as {shown}; `--show-all` shows each in full"))
    }
}
