//! The build log, in the form that tools expect of a C compiler.
//!
//! It holds what stops the build and the warnings that any compiler gives. Findings about portability stay out of it:
//! programs show a log that is not empty to their users, and `-Werror` must not fail a build that drivers accept.

use clarify_report::{Location, Rule, Severity};

use crate::{Diagnostic, Options, SourceMap, Switches};

const MOST_ENTRIES: usize = 50;
/// Generated sources can have very long lines. This many characters are shown on each side of the caret.
const CONTEXT: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildLog {
    pub text: String,
    pub failed: bool,
}

pub fn build_log(diagnostics: &[Diagnostic], sources: &SourceMap, options: &Options) -> BuildLog {
    let warns = |diagnostic: &Diagnostic| {
        (diagnostic.rule, diagnostic.severity) == (Rule::InvalidSource, Severity::Warning)
            && !options.has(Switches::NO_WARNINGS)
    };
    let fails = |diagnostic: &Diagnostic| {
        diagnostic.stops_build || warns(diagnostic) && options.has(Switches::WARNINGS_ARE_ERRORS)
    };
    let mut entries: Vec<_> = diagnostics.iter().filter(|it| it.stops_build || warns(it)).collect();
    if entries.len() > MOST_ENTRIES {
        entries.sort_by_key(|diagnostic| !fails(diagnostic));
    }
    let mut text = String::new();
    for diagnostic in entries.iter().take(MOST_ENTRIES) {
        write_entry(&mut text, diagnostic, if fails(diagnostic) { "error" } else { "warning" }, sources);
    }
    if entries.len() > MOST_ENTRIES {
        text += &format!("and {} more\n", entries.len() - MOST_ENTRIES);
    }
    BuildLog { text, failed: entries.into_iter().any(fails) }
}

fn write_entry(text: &mut String, diagnostic: &Diagnostic, level: &str, sources: &SourceMap) {
    let finding = diagnostic.to_finding(sources);
    let mut locations = finding.locations.iter();
    let main = if diagnostic.span.is_nowhere() { None } else { locations.next() };
    write_message(text, main, level, &finding.message);
    locations.for_each(|location| write_message(text, Some(location), "note", &location.label));
    finding.notes.iter().for_each(|note| write_message(text, None, "note", note));
    finding.help.iter().for_each(|help| write_message(text, None, "help", help));
}

fn write_message(text: &mut String, location: Option<&Location>, level: &str, message: &str) {
    let place = location.map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column)).unwrap_or_default();
    text.extend(format!("{place}{level}: {message}").chars().map(printable));
    text.push('\n');
    let Some(Location { line, column, length, text: source, .. }) = location else { return };
    let before = *column as usize - 1;
    let hidden = before.saturating_sub(CONTEXT);
    let shown: String = source.chars().skip(hidden).take(2 * CONTEXT).map(printable).collect();
    let indent = " ".repeat(before - hidden);
    let underline = "~".repeat((*length as usize).clamp(1, CONTEXT) - 1);
    *text += &format!("{line:>5} | {shown}\n      | {indent}^{underline}\n");
}

/// Keeps the log one C string, and the caret under its character.
fn printable(character: char) -> char {
    if character.is_control() { ' ' } else { character }
}
