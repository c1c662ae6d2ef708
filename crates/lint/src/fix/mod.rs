//! Safe fixes, as edits to the bytes of the user's files.

mod mend;
mod pragma;
mod text;

use std::collections::{BTreeSet, HashMap};

use clarify_front::{Diagnostic, Extension, SourceMap, TextKind};
use clarify_report::Rule;
pub use mend::{Mended, mend};

use crate::Request;
pub use clarify_report::{Edit, Fix};

/// Makes the fixes for one translation unit.
pub(crate) struct Fixer<'a> {
    sources: &'a SourceMap,
    request: &'a Request<'a>,
    /// Every use of an extension asks for the same pragma, which takes a search of the whole source.
    pragmas: HashMap<Extension, Option<Fix>>,
}

impl<'a> Fixer<'a> {
    pub fn new(sources: &'a SourceMap, request: &'a Request) -> Self {
        Self { sources, request, pragmas: HashMap::new() }
    }

    pub fn fix(&mut self, diagnostic: &Diagnostic) -> Option<Fix> {
        let sources = self.sources;
        match (diagnostic.rule, diagnostic.extension) {
            (Rule::MissingPragma, Some(extension)) => {
                self.pragmas.entry(extension).or_insert_with(|| pragma::insert(extension, sources)).clone()
            }
            (Rule::MissingExtension, _) => pragma::guard(diagnostic.span, sources),
            (Rule::NeedlessPragma, Some(extension)) if pragma::is_needed(extension, self.request) => {
                pragma::guard(diagnostic.span, sources)
            }
            _ => as_suggested(diagnostic, sources),
        }
    }
}

fn as_suggested(diagnostic: &Diagnostic, sources: &SourceMap) -> Option<Fix> {
    let edit = |edit: &clarify_front::Edit| {
        let (file, bytes) = sources.bytes(edit.span).filter(|(file, _)| file.origin != TextKind::Generated)?;
        let bytes = if edit.replacement.is_empty() { text::with_spacing(&file.bytes, bytes) } else { bytes };
        let fits = text::fits(&file.bytes, &bytes, &edit.replacement);
        fits.then(|| Edit { file: file.name.clone(), bytes, replacement: edit.replacement.clone() })
    };
    let edits: Vec<_> = diagnostic.fix.iter().map(edit).collect::<Option<_>>()?;
    let title = match &edits[..] {
        [] => return None,
        [only] if only.replacement.is_empty() => "delete it".to_owned(),
        _ => diagnostic.help.clone().unwrap_or_else(|| format!("fix `{}`", diagnostic.rule)),
    };
    Some(Fix { title, edits })
}

/// The first fix, with each edit of the others that collides with none before it.
pub(crate) fn joined(fixes: &[Fix]) -> Option<Fix> {
    let mut edits = Edits::default();
    for edit in fixes.iter().flat_map(|fix| &fix.edits) {
        if edits.has_room_for(edit) {
            edits.add(edit);
        }
    }
    Some(Fix { title: fixes.first()?.title.clone(), edits: edits.in_order.into_iter().cloned().collect() })
}

/// Distinct edits, of which no two overlap.
#[derive(Default)]
struct Edits<'e> {
    in_order: Vec<&'e Edit>,
    /// The file, start, end and replacement of each.
    by_place: BTreeSet<(&'e str, usize, usize, &'e str)>,
}

impl<'e> Edits<'e> {
    /// Whether it is one of them or overlaps none.
    fn has_room_for(&self, Edit { file, bytes, replacement }: &'e Edit) -> bool {
        let last_before_end = self.by_place.range((&**file, 0, 0, "")..(&**file, bytes.end, 0, "")).next_back();
        self.by_place.contains(&(file, bytes.start, bytes.end, replacement))
            || last_before_end.is_none_or(|&(_, _, end, _)| end <= bytes.start)
    }

    fn add(&mut self, edit: &'e Edit) {
        if self.by_place.insert((&edit.file, edit.bytes.start, edit.bytes.end, &edit.replacement)) {
            self.in_order.push(edit);
        }
    }
}

/// The file `name` with the fixes applied. An edit that several share is made once, and a fix that collides with an
/// earlier one is left out whole.
pub fn apply_fixes<'f>(name: &str, source: &[u8], fixes: impl IntoIterator<Item = &'f Fix>) -> Vec<u8> {
    let mut accepted = Edits::default();
    for fix in fixes {
        let own = || fix.edits.iter().filter(|edit| edit.file == name);
        if own().all(|edit| source.get(edit.bytes.clone()).is_some() && accepted.has_room_for(edit)) {
            own().for_each(|edit| accepted.add(edit));
        }
    }
    let mut edits = accepted.in_order;
    edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
    let (mut fixed, mut done) = (Vec::with_capacity(source.len()), 0);
    for edit in edits {
        fixed.extend(&source[done..edit.bytes.start.max(done)]);
        fixed.extend(edit.replacement.as_bytes());
        done = edit.bytes.end.max(done);
    }
    fixed.extend(&source[done..]);
    fixed
}
