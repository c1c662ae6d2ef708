//! Safe fixes, as edits to the bytes of the user's files.

mod mend;
mod pragma;
mod text;

use std::ops::Range;

use clarify_front::{Diagnostic, Origin, SourceMap};
use clarify_report::Rule;
pub use mend::{Mended, mend};

use crate::Request;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// What it does, for a menu.
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// The request's name, or the path that the resolver was asked for.
    pub file: String,
    pub bytes: Range<usize>,
    pub replacement: String,
}

impl Fix {
    pub(crate) fn of(diagnostic: &Diagnostic, sources: &SourceMap, request: &Request) -> Option<Self> {
        match (diagnostic.rule, diagnostic.extension) {
            (Rule::MissingPragma, Some(extension)) => pragma::insert(extension, sources),
            (Rule::MissingExtension, _) => pragma::guard(diagnostic.span, sources),
            (Rule::NeedlessPragma, Some(extension)) if pragma::is_needed(extension, request) => {
                pragma::guard(diagnostic.span, sources)
            }
            _ => Self::as_suggested(diagnostic, sources),
        }
    }

    fn as_suggested(diagnostic: &Diagnostic, sources: &SourceMap) -> Option<Self> {
        let edit = |edit: &clarify_front::Edit| {
            let (file, bytes) = sources.bytes(edit.span).filter(|(file, _)| file.origin != Origin::Generated)?;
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
        Some(Self { title, edits })
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        for edit in other.edits {
            if !self.edits.iter().any(|own| *own == edit || own.collides_with(&edit)) {
                self.edits.push(edit);
            }
        }
    }
}

impl Edit {
    fn collides_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.bytes, &other.bytes);
        self != other && self.file == other.file && ours.start < theirs.end && theirs.start < ours.end
    }
}

/// The file `name` with the fixes applied. An edit that several share is made once, and a fix that collides with an
/// earlier one is left out whole.
pub fn apply_fixes<'f>(name: &str, source: &[u8], fixes: impl IntoIterator<Item = &'f Fix>) -> Vec<u8> {
    let mut edits: Vec<&Edit> = Vec::new();
    for fix in fixes {
        let is_applicable =
            |edit: &Edit| source.get(edit.bytes.clone()).is_some() && !edits.iter().any(|it| it.collides_with(edit));
        let new: Vec<_> = fix.edits.iter().filter(|edit| edit.file == name && !edits.contains(edit)).collect();
        if new.iter().copied().all(is_applicable) {
            edits.extend(new);
        }
    }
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
