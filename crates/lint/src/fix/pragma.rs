//! The fixes that write `#pragma OPENCL EXTENSION` lines. They are guarded, which is right on every device.

use clarify_front::{Extension, SourceFile, SourceMap, Span, State, TextKind};
use clarify_report::allow::{line_at, past_line_break};
use memchr::memmem;

use super::text::line_break;
use super::{Edit, Fix};
use crate::Request;

/// Whether one of the checked profiles reads the source as a language that needs the pragma.
pub fn is_needed(extension: Extension, request: &Request) -> bool {
    request.languages().any(|language| extension.state(language) == State::Pragma)
}

/// Enables an extension from the top of the source, unless the source would take that back.
pub fn insert(extension: Extension, sources: &SourceMap) -> Option<Fix> {
    if sources.files().iter().any(|file| disables(file, extension)) {
        return None;
    }
    let main = sources.files().iter().find(|file| file.origin == TextKind::Main)?;
    let text = format!("#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif\n");
    Some(Fix { title: format!("enable `{extension}`"), edits: vec![insertion(main, past_heading(&main.bytes), &text)] })
}

/// Puts the pragma at `span`, if there is one on a line to itself, under `#ifdef`.
pub fn guard(span: Span, sources: &SourceMap) -> Option<Fix> {
    let (file, bytes) = sources.bytes(span).filter(|(file, _)| file.origin != TextKind::Generated)?;
    let line = line_at(&file.bytes, bytes.start);
    let line = line.start.max(past_mark(&file.bytes))..line.end;
    let (name, _) = read_pragma(&file.bytes[line.clone()])?;
    let edits = vec![insertion(file, line.start, &format!("#ifdef {name}\n")), insertion(file, line.end, "\n#endif")];
    Some(Fix { title: format!("put the pragma under `#ifdef {name}`"), edits })
}

fn insertion(file: &SourceFile, at: usize, text: &str) -> Edit {
    Edit { file: file.name.clone(), bytes: at..at, replacement: text.replace('\n', line_break(&file.bytes)) }
}

/// The extension's name and whether it is enabled, if the line is such a pragma and does not run on into the next.
fn read_pragma(line: &[u8]) -> Option<(String, bool)> {
    let line = String::from_utf8_lossy(line);
    let runs_on = line.trim_end().ends_with('\\') || line.rfind("/*") > line.rfind("*/");
    let (head, behaviour) = line.trim_start().strip_prefix('#').filter(|_| !runs_on)?.split_once(':')?;
    match head.split_whitespace().collect::<Vec<_>>()[..] {
        ["pragma", "OPENCL", "EXTENSION", name] => Some((name.to_owned(), behaviour.trim().starts_with("enable"))),
        _ => None,
    }
}

fn disables(file: &SourceFile, extension: Extension) -> bool {
    let lines = memmem::find_iter(&file.bytes, b"disable").map(|at| &file.bytes[line_at(&file.bytes, at)]);
    lines.filter_map(read_pragma).any(|(name, enable)| !enable && (name == "all" || name == extension.name()))
}

fn past_mark(source: &[u8]) -> usize {
    source.strip_prefix("\u{feff}".as_bytes()).map_or(0, |rest| source.len() - rest.len())
}

/// The start of the first line after the opening comments, or of one that speaks of the line after it.
fn past_heading(source: &[u8]) -> usize {
    let mut start = past_mark(source);
    loop {
        let rest = source[start..].trim_ascii_start();
        let opening = source.len() - rest.len();
        let close = match rest {
            [b'/', b'/', ..] => Some(line_at(source, opening).end),
            [b'/', b'*', body @ ..] => memmem::find(body, b"*/").map(|at| opening + at + "/**/".len()),
            _ => None,
        };
        let Some(close) = close else { return start };
        let (comment, end) = (&source[opening..close], line_at(source, close).end);
        let is_tied = comment.ends_with(b"\\") || memmem::find(comment, b"clarify:").is_some();
        if is_tied || !source[close..end].trim_ascii().is_empty() {
            return start;
        }
        start = past_line_break(source, end);
    }
}
