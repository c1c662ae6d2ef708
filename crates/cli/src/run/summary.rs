//! The last lines of a run, and its exit status.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use clarify_report::journal::Outcome;
use clarify_report::text::printable_lines;
use clarify_report::{Checks, Severity};
use signal_hook::low_level::signal_name;

use super::FAILED;
use super::child::Ending;
use crate::explain;

/// How many distinct reasons of one kind are spelled out.
const SHOWN: usize = 20;

pub struct Summary<'a> {
    pub outcome: &'a Outcome,
    pub checks: Checks,
    pub ending: Ending,
}

impl Summary<'_> {
    pub fn status(&self) -> u8 {
        match self.ending {
            // How the program ended may only be a consequence.
            _ if !self.outcome.failures.is_empty() => FAILED,
            Ending::Killed(signal) => 128 + signal as u8,
            Ending::Exited(0) if self.outcome.processes == 0 => FAILED,
            Ending::Exited(0) => u8::from(self.outcome.count(Severity::Error) > 0),
            Ending::Exited(status) => status,
        }
    }

    fn remarks(&self) -> Vec<String> {
        let mut remarks = reasons("not checked", self.outcome.not_checked.iter());
        remarks.extend(reasons("Clarify itself failed", self.outcome.failures.iter()));
        let rules: BTreeSet<_> = self.outcome.findings().map(|finding| finding.rule).collect();
        let explained = rules.into_iter().filter(|&rule| explain::page(rule).is_some());
        remarks.extend(explained.map(|rule| format!("see `clarify explain {rule}`")));
        match self.ending {
            Ending::Exited(0) => {}
            Ending::Exited(status) => remarks.push(format!("the program exited with status {status}")),
            Ending::Killed(number) => {
                let name = signal_name(number).map_or_else(|| format!("signal {number}"), str::to_owned);
                remarks.push(format!("the program was ended by {name}"));
            }
        }
        remarks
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

fn reasons<'a>(kind: &str, reasons: impl ExactSizeIterator<Item = (&'a String, &'a u64)>) -> Vec<String> {
    let rest = (reasons.len() > SHOWN).then(|| format!("{kind}: {} more", reasons.len() - SHOWN));
    let shown = reasons.take(SHOWN).map(|(reason, &times)| {
        let repeats = if times > 1 { format!(" ({times} times)") } else { String::new() };
        format!("{kind}: {}{repeats}", printable_lines(reason).replace('\n', "\n    "))
    });
    shown.chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn verdicts_and_failures_are_counted_apart_from_findings() {
        let mut outcome = Outcome::default();
        (outcome.programs, outcome.launches, outcome.processes) = (1, 2, 1);
        outcome.not_checked.insert("kernel `\x1bk` uses assembly".into(), 2);
        let checks = Checks::BOUNDS;
        assert_eq!(Summary { outcome: &outcome, checks, ending: Ending::Exited(0) }.status(), 0);

        outcome.failures.insert("no LLVM\ninstall one".into(), 1);
        let summary = Summary { outcome: &outcome, checks, ending: Ending::Exited(3) };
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
