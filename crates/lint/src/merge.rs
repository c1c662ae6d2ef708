//! Makes one finding of all that a rule says about one place, on whichever profiles.

use std::ops::Range;

use clarify_front::{Diagnostic, SourceMap, Span, TextKind};
use clarify_report::{Finding, Location, Rule, Severity};
use indexmap::IndexMap;

use crate::citation::citation;
use crate::fix::{self, Fix};

/// Further messages for one finding beyond this many are left out.
const MOST_VARIANTS: usize = 3;

#[derive(Clone, Debug)]
pub struct Judged {
    pub finding: Finding,
    pub fix: Option<Fix>,
    /// Where it is in the request's source, whatever `#line` says. For a finding in a header, the `#include`.
    pub bytes: Option<Range<usize>>,
}

#[derive(Default)]
pub struct Merger {
    groups: IndexMap<(Rule, Severity, Option<Location>), Group>,
}

struct Group {
    judged: Judged,
    /// How often each profile has it.
    counts: IndexMap<String, u64>,
    /// The other messages, each with its profiles.
    variants: IndexMap<String, Vec<String>>,
    fixes: Vec<Fix>,
}

impl Merger {
    pub fn add(&mut self, judged: Judged, profile: &str) {
        let finding = &judged.finding;
        let key = (finding.rule, finding.severity, finding.locations.first().cloned());
        let new =
            || Group { judged: judged.clone(), counts: IndexMap::new(), variants: IndexMap::new(), fixes: Vec::new() };
        self.groups.entry(key).or_insert_with(new).add(judged, profile);
    }

    pub fn finish(self) -> Vec<Judged> {
        let mut findings: Vec<_> = self.groups.into_values().map(Group::finish).collect();
        findings.sort_by_key(|judged| judged.bytes.as_ref().map(|bytes| bytes.start));
        findings
    }
}

impl Group {
    fn add(&mut self, other: Judged, profile: &str) {
        *self.counts.entry(profile.to_owned()).or_default() += 1;
        if other.finding.message != self.judged.finding.message {
            let profiles = self.variants.entry(other.finding.message).or_default();
            if profiles.last().is_none_or(|last| last != profile) {
                profiles.push(profile.to_owned());
            }
        }
        self.fixes.extend(other.fix);
    }

    fn finish(mut self) -> Judged {
        let finding = &mut self.judged.finding;
        finding.count = self.counts.values().copied().max().unwrap_or(1);
        finding.profiles = self.counts.into_keys().collect();
        for (message, profiles) in self.variants.into_iter().take(MOST_VARIANTS) {
            let scope =
                if profiles == finding.profiles { "also".to_owned() } else { format!("on {}", profiles.join(", ")) };
            finding.notes.push(format!("{scope}, {message}"));
        }
        finding.notes.extend(citation(finding.rule));
        Judged { fix: fix::joined(&self.fixes), ..self.judged }
    }
}

impl Judged {
    pub(crate) fn new(diagnostic: &Diagnostic, sources: &SourceMap) -> Self {
        Self { finding: diagnostic.to_finding(sources), fix: None, bytes: bytes_in_main(diagnostic.span, sources) }
    }
}

pub fn bytes_in_main(mut span: Span, sources: &SourceMap) -> Option<Range<usize>> {
    loop {
        let (file, bytes) = sources.bytes(sources.outermost(span))?;
        match file.origin {
            TextKind::Main => return Some(bytes),
            TextKind::Included(directive) => span = directive,
            TextKind::Generated => return None,
        }
    }
}
