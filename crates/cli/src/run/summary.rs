//! The last lines of a run, and its exit status.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use clarify_report::journal::Outcome;
use clarify_report::text::{counted, printable_lines, wording};
use clarify_report::{Checks, Severity};
use indexmap::IndexMap;
use signal_hook::low_level::signal_name;

use super::FAILED;
use super::child::Ending;
use crate::explain;

/// How many differently worded reasons of one kind are spelled out.
const SHOWN: usize = 8;

pub struct Summary<'a> {
    pub outcome: &'a Outcome,
    pub checks: Checks,
    pub ending: Ending,
    /// Some finding is grave enough to fail the run.
    pub fails: bool,
    /// What the report says of the findings that it did not show in full.
    pub folding: Option<String>,
    pub shows_all: bool,
    pub tells_replays: bool,
}

impl Summary<'_> {
    pub fn status(&self) -> u8 {
        match self.ending {
            // How the program ended may only be a consequence.
            _ if !self.outcome.failures.is_empty() => FAILED,
            Ending::Killed(signal) => 128 + signal as u8,
            Ending::Exited(0) if self.outcome.processes == 0 => FAILED,
            Ending::Exited(0) => self.fails.into(),
            Ending::Stopped => 1,
            Ending::Exited(status) => status,
        }
    }

    fn remarks(&self) -> Vec<String> {
        let mut remarks = self.reasons("not checked", &self.outcome.not_checked);
        remarks.extend(self.reasons("Clarify itself failed", &self.outcome.failures));
        remarks.extend(self.folding.clone());
        let rules: BTreeSet<_> = self.outcome.findings().map(|finding| finding.rule).collect();
        let explained = rules.into_iter().filter(|&rule| explain::page(rule).is_some());
        remarks.extend(explained.map(|rule| format!("see `clarify explain {rule}`")));
        remarks.extend(self.outcome.remarks.keys().map(|remark| printable_lines(remark)));
        remarks.extend(self.replays());
        remarks.extend(self.idleness());
        remarks.extend(
            self.outcome.interrupted.iter().filter(|_| self.ending != Ending::Exited(0)).map(ToString::to_string),
        );
        match self.ending {
            Ending::Exited(0) => {}
            Ending::Stopped => remarks.push("the program was stopped at its first error".to_owned()),
            Ending::Exited(status) => remarks.push(format!("the program exited with status {status}")),
            Ending::Killed(number) => {
                let name = signal_name(number).map_or_else(|| format!("signal {number}"), str::to_owned);
                remarks.push(format!("the program was ended by {name}"));
            }
        }
        remarks
    }

    /// Reasons that differ only in their names and numbers share a line.
    fn reasons(&self, kind: &str, reasons: &IndexMap<String, u64>) -> Vec<String> {
        let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
        for reason in reasons.keys() {
            groups.entry(if self.shows_all { reason.clone() } else { wording(reason) }).or_default().push(reason);
        }
        let shown = if self.shows_all { groups.len() } else { groups.len().min(SHOWN) };
        let line = |alike: &Vec<&String>| {
            let repeats = match (reasons[alike[0]], alike.len() - 1) {
                (1, 0) => String::new(),
                (times, 0) => format!(" ({times} times)"),
                (_, others) => format!(" (and {others} more like this; `--show-all` lists them)"),
            };
            format!("{kind}: {}{repeats}", printable_lines(alike[0]).replace('\n', "\n    "))
        };
        let rest: usize = groups.values().skip(shown).map(Vec::len).sum();
        let rest = (rest > 0).then(|| format!("{kind}: {rest} more; `--show-all` lists them"));
        groups.values().take(shown).map(line).chain(rest).collect()
    }

    fn replays(&self) -> Option<String> {
        let Outcome { launches, replays, partial_replays, .. } = *self.outcome;
        let partly = if partial_replays > 0 { format!(", {partial_replays} of them in part") } else { String::new() };
        let all = counted(launches, "launch", "launches");
        (self.tells_replays && launches > 0)
            .then(|| format!("replayed {replays} of {all} on the built-in device{partly}"))
    }

    /// "0 errors" must not pass for a verdict on kernels that never ran.
    fn idleness(&self) -> Option<String> {
        let Outcome { processes, launches, programs, .. } = *self.outcome;
        let watches_kernels = self.checks.intersects(Checks::IN_KERNELS);
        let advice = match self.ending {
            _ if !watches_kernels || processes == 0 || launches > 0 => return None,
            // A launch is counted once it has ended.
            Ending::Killed(_) | Ending::Stopped => return None,
            // An error is the likelier cause.
            _ if self.outcome.count(Severity::Error) > 0 => "",
            Ending::Exited(0) if programs == 0 => {
                "\n    if it fell back to host code, turn on its own switch for OpenCL;\
                 \n    if it picks devices by vendor or type, try `--as` with a GPU's profile, such as `--as nvidia-h200`"
            }
            Ending::Exited(0) => {
                "\n    if it fell back to host code, turn on its own switch for OpenCL, or give it a larger input"
            }
            _ => "",
        };
        Some(format!("no kernel was checked: the program launched none{advice}"))
    }

    fn totals(&self) -> String {
        if self.outcome.processes == 0 {
            return "nothing was checked: no OpenCL call reached Clarify (does the command use OpenCL, \
                    and does it keep its environment?)"
                .into();
        }
        self.outcome.totals(self.checks)
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.remarks().iter().chain([&self.totals()]).try_for_each(|line| writeln!(f, "clarify: {line}"))
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    fn summary(outcome: &Outcome, status: u8) -> Summary<'_> {
        Summary {
            outcome,
            checks: Checks::BOUNDS,
            ending: Ending::Exited(status),
            fails: false,
            folding: None,
            shows_all: false,
            tells_replays: false,
        }
    }

    #[test]
    fn reasons_that_differ_in_a_name_share_a_line() {
        let mut outcome = Outcome::default();
        (outcome.programs, outcome.launches, outcome.processes) = (1, 2, 1);
        outcome.not_checked.extend((0..30).map(|n| (format!("kernel `k{n}` is recursive"), 1)));
        outcome.not_checked.insert("kernel `k0` uses assembly".into(), 1);
        expect![[r#"
            clarify: not checked: kernel `k0` is recursive (and 29 more like this; `--show-all` lists them)
            clarify: not checked: kernel `k0` uses assembly
            clarify: 0 errors, 0 warnings, 31 not checked in 1 program, 2 launches and 1 process (checks: bounds)
        "#]]
        .assert_eq(&summary(&outcome, 0).to_string());
        assert_eq!(Summary { shows_all: true, ..summary(&outcome, 0) }.to_string().lines().count(), 32);
    }

    #[test]
    fn a_run_without_a_launch_says_so_if_kernels_were_to_be_checked() {
        let mut outcome = Outcome::default();
        outcome.processes = 1;
        let said = summary(&outcome, 0).to_string();
        assert!(said.starts_with("clarify: no kernel was checked") && said.contains("`--as"), "{said}");
        assert!(Summary { checks: Checks::HOST, ..summary(&outcome, 0) }.to_string().starts_with("clarify: 0 errors"));
    }

    #[test]
    fn verdicts_and_failures_are_counted_apart_from_findings() {
        let mut outcome = Outcome::default();
        (outcome.programs, outcome.launches, outcome.processes) = (1, 2, 1);
        outcome.not_checked.insert("kernel `\x1bk` uses assembly".into(), 2);
        assert_eq!(summary(&outcome, 0).status(), 0);

        outcome.failures.insert("no LLVM\ninstall one".into(), 1);
        let summary = summary(&outcome, 3);
        assert_eq!(summary.status(), FAILED);
        expect![[r#"
            clarify: not checked: kernel `␛k` uses assembly (2 times)
            clarify: Clarify itself failed: no LLVM
                install one
            clarify: the program exited with status 3
            clarify: 0 errors, 0 warnings, 1 not checked in 1 program, 2 launches and 1 process (checks: bounds)
        "#]]
        .assert_eq(&summary.to_string());
    }
}
