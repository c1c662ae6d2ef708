//! Applies fixes until none is left, so that a second run changes nothing.
//!
//! One rule's fixes are tried at a time, and taken back if some profile then has more errors than before.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use clarify_front::{Profile, Resolver};
use clarify_report::{Rule, Severity};

use crate::{Judgement, Request, apply_fixes, judge};

/// A fix can uncover another, but no real source has a chain this long.
const MOST_ROUNDS: usize = 64;

/// A source after every safe fix.
#[derive(Clone, Debug, Default)]
pub struct Mended {
    /// The new contents of the files that changed, named as in an [`Edit`].
    pub files: BTreeMap<String, Vec<u8>>,
    /// What is left.
    pub judgement: Judgement,
}

/// Mends the source and its headers.
pub fn mend(request: &Request, resolver: &mut dyn Resolver) -> Mended {
    let mut mended = Mended { files: BTreeMap::new(), judgement: judge(request, resolver) };
    let mut harmful = BTreeSet::new();
    for _ in 0..MOST_ROUNDS {
        let fixable = mended.judgement.findings.iter().filter(|judged| judged.fix.is_some());
        let Some(rule) = fixable.map(|judged| judged.finding.rule).find(|rule| !harmful.contains(rule)) else { break };
        let next = mended.after_fixing(rule, request, resolver);
        let is_worse = |profile: &Profile| next.errors(profile) > mended.errors(profile);
        if next.files == mended.files || request.profiles.iter().any(is_worse) {
            harmful.insert(rule);
        } else {
            mended = next;
            harmful.clear();
        }
    }
    mended
}

impl Mended {
    fn after_fixing(&self, rule: Rule, request: &Request, resolver: &mut dyn Resolver) -> Self {
        let of_rule = self.judgement.findings.iter().filter(|judged| judged.finding.rule == rule);
        let fixes: Vec<_> = of_rule.filter_map(|judged| judged.fix.as_ref()).collect();
        let names: BTreeSet<_> = fixes.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.file).collect();
        let mut overlay = Overlay { files: self.files.clone(), beneath: resolver };
        for name in names {
            let is_untouched_source = name == request.name && !self.files.contains_key(name);
            let old = if is_untouched_source { Ok(request.source.to_vec()) } else { overlay.read(Path::new(name)) };
            overlay.files.extend(old.map(|old| (name.clone(), apply_fixes(name, &old, fixes.iter().copied()))));
        }
        let source = overlay.files.get(request.name).map_or(request.source, Vec::as_slice).to_vec();
        let judgement = judge(&Request { source: &source, ..*request }, &mut overlay);
        Self { files: overlay.files, judgement }
    }

    fn errors(&self, profile: &Profile) -> usize {
        let findings = self.judgement.findings.iter().map(|judged| &judged.finding);
        findings.filter(|it| it.severity == Severity::Error && it.profiles.contains(&profile.name)).count()
    }
}

/// The files as the fixes so far have left them.
struct Overlay<'a> {
    files: BTreeMap<String, Vec<u8>>,
    beneath: &'a mut dyn Resolver,
}

impl Resolver for Overlay<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(&*path.to_string_lossy()).cloned().map_or_else(|| self.beneath.read(path), Ok)
    }

    fn embedded(&mut self, name: &str) -> Option<Vec<u8>> {
        self.beneath.embedded(name)
    }
}
