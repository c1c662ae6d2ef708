//! One source, judged for several profiles.

use std::ops::Range;

use clarify_front::{Diagnostic, Options, Profile, Resolver, Unit, compile};
use clarify_report::{Finding, Rule, Severity};

use crate::merge::Merger;
use crate::needs::Survey;
use crate::suppress::Suppressions;
use crate::{Fix, Needs, Verdict};

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// Its folder is searched first for `#include "..."`.
    pub name: &'a str,
    pub source: &'a [u8],
    pub options: &'a Options,
    pub profiles: &'a [Profile],
    /// Rules to leave out.
    pub allowed: &'a [Rule],
}

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// In the order of the source.
    pub findings: Vec<Judged>,
    /// One for each profile of the request. Allowing a rule does not change them.
    pub verdicts: Vec<Verdict>,
    pub needs: Needs,
}

#[derive(Clone, Debug)]
pub struct Judged {
    pub finding: Finding,
    pub fix: Option<Fix>,
    /// Where it is in the request's source, whatever `#line` says. For a finding in a header, the `#include`.
    pub bytes: Option<Range<usize>>,
}

pub fn judge(request: &Request, resolver: &mut dyn Resolver) -> Judgement {
    let (mut merger, mut survey, mut verdicts) = (Merger::default(), Survey::default(), Vec::new());
    for profile in request.profiles {
        let unit = request.compile(profile, resolver);
        let diagnostics: Vec<_> = unit.diagnostics.iter().filter(|it| is_finding(it)).cloned().collect();
        verdicts.push(Verdict::of(&diagnostics));
        let suppressions = Suppressions::new(&unit.sources, request.allowed);
        for diagnostic in diagnostics.iter().filter(|it| !suppressions.covers(it)) {
            merger.add(Judged::new(diagnostic, &unit.sources), &profile.name);
        }
        suppressions.mistakes().for_each(|mistake| merger.add(mistake, &profile.name));
        survey.add(&unit);
    }
    Judgement { findings: merger.finish(), verdicts, needs: survey.finish() }
}

impl Request<'_> {
    pub(crate) fn compile(&self, profile: &Profile, resolver: &mut dyn Resolver) -> Unit {
        compile(self.name, self.source, self.options, profile, resolver)
    }
}

/// `#warning` and its like belong in a build log only.
fn is_finding(diagnostic: &Diagnostic) -> bool {
    diagnostic.rule != Rule::InvalidSource || diagnostic.severity == Severity::Error
}
