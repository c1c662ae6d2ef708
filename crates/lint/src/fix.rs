//! Safe fixes, as edits to the bytes of the user's files.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::Path;

use clarify_front::{Diagnostic, Origin, Resolver, SourceMap};
use clarify_report::allow::{line_at, past_line_break};

use crate::{Judgement, Request, judge};

/// A fix can uncover another, but no real source has a chain this long.
const MOST_ROUNDS: usize = 8;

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

/// A source after every safe fix.
#[derive(Clone, Debug, Default)]
pub struct Mended {
    /// The new contents of the files that changed, named as in an [`Edit`].
    pub files: BTreeMap<String, Vec<u8>>,
    /// What is left.
    pub judgement: Judgement,
}

impl Fix {
    pub(crate) fn of(diagnostic: &Diagnostic, sources: &SourceMap) -> Option<Self> {
        let edit = |edit: &clarify_front::Edit| {
            let (file, bytes) = sources.bytes(edit.span).filter(|(file, _)| file.origin != Origin::Generated)?;
            let bytes = if edit.replacement.is_empty() { with_spacing(&file.bytes, bytes) } else { bytes };
            let replacement = edit.replacement.replace('\n', line_break(&file.bytes));
            Some(Edit { file: file.name.clone(), bytes, replacement })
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

/// What to delete with some bytes: their line if they are alone on it, or else the blanks that would be doubled.
fn with_spacing(source: &[u8], bytes: Range<usize>) -> Range<usize> {
    let (start, end) = (line_at(source, bytes.start).start, line_at(source, bytes.end).end);
    let (before, after) = (&source[start..bytes.start], &source[bytes.end..end]);
    let is_continued = source[..start].trim_ascii_end().ends_with(b"\\");
    if before.trim_ascii().is_empty() && after.trim_ascii().is_empty() && !is_continued {
        start..past_line_break(source, end)
    } else if before.last().is_none_or(|byte| b" \t(,".contains(byte)) {
        bytes.start..end - after.trim_ascii_start().len()
    } else {
        bytes
    }
}

fn line_break(source: &[u8]) -> &'static str {
    match source[line_at(source, 0).end..] {
        [b'\r', b'\n', ..] => "\r\n",
        [b'\r', ..] => "\r",
        _ => "\n",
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

/// Applies fixes to the source and its headers until none is left, so that a second run changes nothing.
pub fn mend(request: &Request, resolver: &mut dyn Resolver) -> Mended {
    let mut overlay = Overlay { files: BTreeMap::new(), beneath: resolver };
    let mut rounds = 0;
    loop {
        let source = overlay.files.get(request.name).map_or(request.source, Vec::as_slice).to_vec();
        let judgement = judge(&Request { source: &source, ..*request }, &mut overlay);
        let fixes: Vec<_> = judgement.findings.iter().filter_map(|judged| judged.fix.as_ref()).collect();
        if fixes.is_empty() || rounds == MOST_ROUNDS {
            return Mended { files: overlay.files, judgement };
        }
        let mut names: Vec<_> = fixes.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.file).collect();
        names.sort();
        names.dedup();
        for name in names {
            let old = if name == request.name { Ok(source.clone()) } else { overlay.read(Path::new(name)) };
            overlay.files.extend(old.map(|old| (name.clone(), apply_fixes(name, &old, fixes.iter().copied()))));
        }
        rounds += 1;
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
