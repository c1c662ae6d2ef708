//! The findings that a project has accepted for now.
//!
//! An entry has no line number, folder or address in it that counts, so it survives edits elsewhere and another checkout.

use std::collections::HashMap;
use std::fmt;

use crate::text::{printable, wording};
use crate::{Finding, Location, Severity, paths};

const HEADING: &str = "clarify-baseline ";
const VERSION: u32 = 1;
const SEPARATOR: &str = " | ";
const PROGRAM: &str = "<program>";

/// One line for each finding, sorted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline(Vec<String>);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BaselineError {
    #[error("it is no baseline: those start with `{HEADING}{VERSION}`")]
    Foreign,
    #[error("it has format {0}, and this Clarify reads {VERSION}: use a newer one")]
    Newer(u32),
    #[error("line {0} is no entry; is a merge unfinished?")]
    Entry(usize),
}

impl Baseline {
    /// Whether the text claims to be one, of any format.
    pub(crate) fn is_one(text: &str) -> bool {
        text.trim_start().starts_with(HEADING)
    }

    pub fn of<'a>(findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut entries: Vec<_> = findings.map(|found| (entry(found, found.severity), is_countable(found))).collect();
        entries.sort();
        entries.dedup_by(|next, kept| next == kept && !kept.1);
        Self(entries.into_iter().map(|(entry, _)| entry).collect())
    }

    pub fn parse(text: &str) -> Result<Self, BaselineError> {
        let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
        let version = lines.next().map(|(_, line)| line.strip_prefix(HEADING)?.parse().ok());
        match version {
            None | Some(Some(VERSION)) => {}
            Some(Some(other)) => return Err(BaselineError::Newer(other)),
            Some(None) => return Err(BaselineError::Foreign),
        }
        let read = |(number, line): (_, &str)| {
            (line.matches(SEPARATOR).count() >= 3).then(|| line.to_owned()).ok_or(BaselineError::Entry(number))
        };
        let mut entries = lines.map(read).collect::<Result<Vec<_>, _>>()?;
        entries.sort();
        Ok(Self(entries))
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    /// Says of each finding in turn whether it is listed. An entry stands for one, so a copy of a faulty line is new.
    pub fn matcher(&self) -> impl FnMut(&Finding) -> bool + use<> {
        let mut left = HashMap::<_, usize>::new();
        self.0.iter().for_each(|entry| *left.entry(key(entry)).or_default() += 1);
        move |found| {
            let mut take = |severity| {
                let count = left.get_mut(&key(&entry(found, severity))).filter(|count| **count > 0);
                count.map(|count| *count -= usize::from(is_countable(found))).is_some()
            };
            take(found.severity) || found.may_become_error() && take(Severity::Error)
        }
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADING}{VERSION}")?;
        self.0.iter().try_for_each(|entry| writeln!(f, "{entry}"))
    }
}

/// How many programs are made from a template, or how many calls a compiler makes of one, depends on the machine.
fn is_countable(finding: &Finding) -> bool {
    finding.locations.first().is_some_and(|main| main.line > 0 && !main.is_in_program())
}

/// The file, the rule, the severity, and the marked text with its statement.
pub(crate) fn entry(finding: &Finding, severity: Severity) -> String {
    let main = finding.locations.first();
    let what = match main.filter(|main| !main.text.trim().is_empty()) {
        Some(main) => match [main.marked(&main.text), main.statement()].map(|bytes| main.text[bytes].trim()) {
            [marked, statement] if marked == statement || marked.is_empty() => statement.to_owned(),
            [marked, statement] => format!("{marked}{SEPARATOR}{statement}"),
        },
        None => wording(&finding.message),
    };
    let what = what.split_whitespace().collect::<Vec<_>>().join(" ");
    let (file, severity) = (main.map_or("-".to_owned(), file_of), format!("{severity:?}").to_lowercase());
    printable(
        &[file.as_str(), finding.rule.into(), &severity, if what.is_empty() { "-" } else { &what }].join(SEPARATOR),
    )
}

fn file_of(place: &Location) -> String {
    match place.file.split_once("+0x").filter(|_| place.line == 0) {
        _ if place.is_in_program() || place.is_in_module() => PROGRAM.to_owned(),
        Some((binary, rest)) => {
            binary.split(".so").take(1).chain([rest.trim_start_matches(|c: char| c.is_ascii_hexdigit())]).collect()
        }
        None => paths::from_root(&place.file).unwrap_or_else(|| name_of(&place.file).to_owned()),
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn key(entry: &str) -> String {
    let (file, rest) = entry.split_once(SEPARATOR).unwrap_or_default();
    name_of(file).chars().chain(['|']).chain(rest.chars()).filter(|it| !it.is_whitespace()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rule;

    fn at(file: &str, line: u32, text: &str) -> Finding {
        let marked = text.find("a[").map_or(0..0, |start| start..text.find(']').unwrap() + 1);
        Finding {
            rule: Rule::OutOfBounds,
            severity: Severity::Error,
            message: format!("work-item {line} reads `a`"),
            count: 1,
            profiles: vec![],
            locations: vec![Location::of_bytes(file, line, text.as_bytes(), marked)],
            notes: vec![],
            help: None,
            library: None,
        }
    }

    #[test]
    fn an_entry_outlasts_all_but_a_change_to_its_statement() {
        let old = [at("/old/k.cl", 3, "x = a[i];"), at("<program 1>", 5, "y = a[j];"), at("app+0x1f in main", 0, "")];
        let saved = Baseline::of(old.iter()).to_string();
        let lines = [
            "<program> | out-of-bounds | error | a[j] | y = a[j]",
            "app in main | out-of-bounds | error | work-item reads",
        ];
        assert_eq!(
            saved,
            format!("clarify-baseline 1\n{}\nk.cl | out-of-bounds | error | a[i] | x = a[i]\n", lines.join("\n"))
        );

        let mut is_listed = Baseline::parse(&saved.replace('\n', "\r\n")).unwrap().matcher();
        for (found, expected) in [
            (at("/new/k.cl", 3, "x = a[i + 1];"), false),
            (at("/new/other.cl", 3, "x = a[i];"), false),
            (at("/new/k.cl", 9, "\tz++; x=a[i]; // moved"), true),
            (at("/new/k.cl", 10, "x = a[i];"), false),
            (at("<program 2>", 1, "y = a[j];"), true),
            (at("<program 3>", 2, "y = a[j];"), true),
            (at("app+0x2e0 in main", 0, ""), true),
        ] {
            assert_eq!(is_listed(&found), expected, "{found}");
        }
    }

    #[test]
    fn other_files_are_refused() {
        let errors = ["notes", "clarify-baseline 2", "clarify-baseline 1\n<<<<<<< HEAD"].map(Baseline::parse);
        assert_eq!(errors, [BaselineError::Foreign, BaselineError::Newer(2), BaselineError::Entry(2)].map(Err));
    }
}
