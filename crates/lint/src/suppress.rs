//! What the user has asked not to hear of.

use clarify_front::{Diagnostic, SourceFile, SourceMap, Span, TextKind};
use clarify_report::Rule;
use clarify_report::allow::Allowances;
use rustc_hash::FxHashMap;

use crate::Judged;
use crate::merge::bytes_in_main;

pub struct Suppressions<'a> {
    sources: &'a SourceMap,
    allowed: &'a [Rule],
    comments: FxHashMap<&'a str, (&'a SourceFile, Allowances)>,
}

impl<'a> Suppressions<'a> {
    pub fn new(sources: &'a SourceMap, allowed: &'a [Rule]) -> Self {
        let mut comments = FxHashMap::default();
        for file in sources.files().iter().filter(|file| file.origin != TextKind::Generated) {
            comments.entry(&*file.name).or_insert_with(|| (file, Allowances::scan(&file.bytes)));
        }
        Self { sources, allowed, comments }
    }

    /// A comment counts where a macro is used and where it is defined.
    pub fn covers(&self, diagnostic: &Diagnostic) -> bool {
        let mut places = self.sources.uses(diagnostic.span).filter_map(|span| self.sources.bytes(span));
        self.allowed.contains(&diagnostic.rule)
            || places.any(|(file, bytes)| {
                self.comments.get(&*file.name).is_some_and(|(_, it)| it.covers(diagnostic.rule, bytes.start))
            })
    }

    /// A warning for each name in a comment that is no rule's.
    pub fn mistakes(&self) -> impl Iterator<Item = Judged> {
        self.comments.values().flat_map(move |(file, allowances)| {
            allowances.unknown.iter().map(move |(unknown, bytes)| {
                let warning = Diagnostic::warning(Rule::InvalidSource, Span::default(), unknown.to_string());
                let mut judged = Judged::new(&warning, self.sources);
                judged.finding.locations.push(file.locate(bytes.clone()));
                judged.bytes = match file.origin {
                    TextKind::Included(directive) => bytes_in_main(directive, self.sources),
                    _ => Some(bytes.clone()),
                };
                judged
            })
        })
    }
}
