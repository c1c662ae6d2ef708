//! The build log.
//!
//! It holds what stops the build and the warnings that any compiler gives. Findings about portability stay out of it:
//! programs show a log that is not empty to their users, and `-Werror` must not fail a build that drivers accept.

use clarify_report::{Finding, Severity};

use crate::{Diagnostic, Options, SourceMap, Switches};

const MOST_ENTRIES: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildLog {
    pub text: String,
    pub failed: bool,
}

pub fn build_log(diagnostics: &[Diagnostic], sources: &SourceMap, options: &Options) -> BuildLog {
    let warns = |diagnostic: &Diagnostic| diagnostic.is_compiler_warning() && !options.has(Switches::NO_WARNINGS);
    let fails = |diagnostic: &Diagnostic| {
        diagnostic.stops_build || warns(diagnostic) && options.has(Switches::WARNINGS_ARE_ERRORS)
    };
    let mut entries: Vec<_> = diagnostics.iter().filter(|it| it.stops_build || warns(it)).collect();
    if entries.len() > MOST_ENTRIES {
        entries.sort_by_key(|diagnostic| !fails(diagnostic));
    }
    let mut text = String::new();
    for diagnostic in entries.iter().take(MOST_ENTRIES) {
        let severity = if fails(diagnostic) { Severity::Error } else { Severity::Warning };
        text += &format!("{}\n", Finding { severity, ..diagnostic.to_finding(sources) });
    }
    if entries.len() > MOST_ENTRIES {
        text += &format!("and {} more\n", entries.len() - MOST_ENTRIES);
    }
    BuildLog { text, failed: entries.into_iter().any(fails) }
}
