//! Where text came from.
//!
//! Every inclusion of a file takes the next free range of one 32-bit offset space, so a [`Span`] is three integers:
//! the bytes where it is spelled, and the macro expansion that brought it to the parser. A macro's arguments keep
//! the spans they were written with. Lines are only counted when somebody asks for a [`Location`].

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use clarify_report::Location;
use clarify_report::columns::Columns;

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// A stretch of source text. The default is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// One more than an index into [`SourceMap::expansions`]; zero outside macros.
    pub(crate) expansion: u32,
}

impl Span {
    pub fn is_nowhere(self) -> bool {
        self.start == 0
    }

    /// Whether this is spelled in the body of a macro.
    pub fn is_from_macro(self) -> bool {
        self.expansion != 0
    }

    /// From the start of this to the end of `last`, or just this if the two are not spelled in one text.
    pub fn to(self, last: Span) -> Span {
        if self.is_nowhere() {
            last
        } else if self.expansion == last.expansion && self.end <= last.end {
            Span { end: last.end, ..self }
        } else {
            self
        }
    }

    /// With one more byte at each end.
    pub fn widened(self) -> Span {
        Span { start: self.start.saturating_sub(1), end: self.end + 1, ..self }
    }

    /// These bytes of it.
    pub fn part(self, bytes: Range<usize>) -> Span {
        Span { start: self.start + bytes.start as u32, end: self.start + bytes.end as u32, ..self }
    }

    pub fn last_byte(self) -> Span {
        Span { start: self.start.max(self.end.saturating_sub(1)), ..self }
    }

    /// The empty span just before this one.
    pub fn before(self) -> Span {
        Span { end: self.start, ..self }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Span {
        Span { start: self.end, ..self }
    }
}

/// What a text is to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    Main,
    /// Brought in by the `#include` at this span.
    Included(Span),
    /// The predefined macros, or those of the build options.
    Generated,
}

/// One inclusion of a file.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    /// Exactly as the file holds them.
    pub bytes: Arc<[u8]>,
    pub origin: TextKind,
    base: u32,
    line_starts: OnceLock<Vec<u32>>,
    columns: OnceLock<Columns>,
    renumberings: Vec<Renumbering>,
}

/// A `#line` directive: the line with index `from` and those after it go by other numbers.
#[derive(Clone, Debug)]
struct Renumbering {
    from: usize,
    line: u32,
    name: String,
}

#[derive(Clone, Copy, Debug)]
struct Expansion {
    used_at: Span,
    /// The offset of the name in the macro's `#define`.
    defined_at: u32,
}

/// One macro that a span passed through.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MacroStep {
    pub name: String,
    /// The place in the macro's body.
    pub location: Location,
}

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
    expansions: Vec<Expansion>,
}

impl SourceMap {
    /// The place to show the user: for text from a macro's body, where the outermost macro is used. Honours `#line`.
    pub fn locate(&self, span: Span) -> Location {
        self.spelling(self.outermost(span))
    }

    /// Where the outermost macro that gave this span is used; the span itself outside macros.
    pub fn outermost(&self, span: Span) -> Span {
        self.uses(span).last().unwrap_or(span)
    }

    /// The macros that a span came through, the outermost first.
    pub fn macro_chain(&self, span: Span) -> Vec<MacroStep> {
        let step = |span| Some(MacroStep { name: self.macro_name(span)?, location: self.spelling(span) });
        let mut chain: Vec<_> = self.uses(span).filter_map(step).collect();
        chain.reverse();
        chain
    }

    /// The name of the macro in whose body the span is spelled.
    pub fn macro_name(&self, span: Span) -> Option<String> {
        let offset = self.expansion(span)?.defined_at;
        let file = self.file_at(offset)?;
        let rest = &file.bytes[(offset - file.base) as usize..];
        let name = rest.split(|&byte| !is_identifier_byte(byte)).next()?;
        Some(String::from_utf8_lossy(name).into_owned())
    }

    /// The file in which a span is spelled and its bytes there, whatever `#line` says: what a fix must edit.
    pub fn bytes(&self, span: Span) -> Option<(&SourceFile, Range<usize>)> {
        let file = self.file_at(span.start)?;
        let end = ((span.end - file.base) as usize).min(file.bytes.len());
        Some((file, (span.start - file.base) as usize..end))
    }

    /// The text of a span that is not from a macro.
    pub fn plain_text(&self, span: Span) -> Option<&[u8]> {
        self.bytes(span).filter(|_| !span.is_from_macro()).map(|(file, range)| &file.bytes[range])
    }

    /// Every inclusion, in order.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// Where the span is spelled, which may be in a macro's body.
    pub fn spelling(&self, span: Span) -> Location {
        self.bytes(span).map(|(file, range)| file.locate(range)).unwrap_or_default()
    }

    /// The span, and then where each macro that it came through is used, the innermost first.
    pub fn uses(&self, span: Span) -> impl Iterator<Item = Span> {
        std::iter::successors(Some(span), |&span| Some(self.expansion(span)?.used_at))
    }

    fn expansion(&self, span: Span) -> Option<&Expansion> {
        self.expansions.get((span.expansion as usize).checked_sub(1)?)
    }

    fn file_index(&self, offset: u32) -> Option<usize> {
        self.files.partition_point(|file| file.base <= offset).checked_sub(1)
    }

    fn file_at(&self, offset: u32) -> Option<&SourceFile> {
        Some(&self.files[self.file_index(offset)?])
    }

    /// Returns the offset of the file's first byte. The caller keeps the total within the limit on source size.
    pub(crate) fn add_file(&mut self, name: String, bytes: Arc<[u8]>, origin: TextKind) -> u32 {
        let base = self.files.last().map_or(1, |last| last.base + last.bytes.len() as u32 + 1);
        let (line_starts, columns, renumberings) = Default::default();
        self.files.push(SourceFile { name, bytes, origin, base, line_starts, columns, renumberings });
        base
    }

    /// Returns the value for [`Span::expansion`].
    pub(crate) fn add_expansion(&mut self, used_at: Span, defined_at: Span) -> u32 {
        self.expansions.push(Expansion { used_at, defined_at: defined_at.start });
        self.expansions.len() as u32
    }

    /// Gives the line after the one in which `directive` ends the number `line`.
    pub(crate) fn renumber(&mut self, directive: Span, line: u32, name: Option<String>) {
        let Some(index) = self.file_index(directive.start) else { return };
        let file = &mut self.files[index];
        let from = file.line_index((directive.end - file.base) as usize) + 1;
        let name = name.unwrap_or_else(|| file.presumed(from).0.to_owned());
        file.renumberings.push(Renumbering { from, line, name });
    }

    /// The values of `__FILE__` and `__LINE__`.
    pub(crate) fn file_and_line(&self, span: Span) -> (&str, u32) {
        self.bytes(self.outermost(span)).map_or(("", 0), |(file, range)| file.presumed(file.line_index(range.start)))
    }
}

impl SourceFile {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = &*self.bytes;
            let first = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(first).chain(ends.map(|at| at + 1)).map(|at| at as u32).collect()
        })
    }

    fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset).saturating_sub(1)
    }

    fn presumed(&self, index: usize) -> (&str, u32) {
        match self.renumberings[..self.renumberings.partition_point(|change| change.from <= index)].last() {
            Some(change) => (&change.name, change.line.saturating_add((index - change.from) as u32)),
            None => (&self.name, index as u32 + 1),
        }
    }

    /// The place of some of its bytes. Honours `#line`.
    pub fn locate(&self, range: Range<usize>) -> Location {
        let index = self.line_index(range.start);
        let start = self.line_starts()[index] as usize;
        let next = self.line_starts().get(index + 1).map_or(self.bytes.len(), |&next| next as usize);
        let line = &self.bytes[start..next];
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let columns = self.columns.get_or_init(|| Columns::new(&self.bytes));
        let column = |offset: usize| columns.extent(&self.bytes, start..start + offset).characters as u32 + 1;
        let [from, to] = [range.start, range.end].map(|offset| offset.saturating_sub(start).min(line.len()));
        let ((file, number), quoted) = (self.presumed(index), Location::quoted(line, from));
        Location {
            file: file.to_owned(),
            line: number,
            column: column(from),
            length: column(to).saturating_sub(column(from)),
            text_column: (quoted.len() < line.len()).then(|| column(quoted.start)),
            text: String::from_utf8_lossy(&line[quoted]).into_owned(),
            ..Location::default()
        }
    }
}

pub(crate) fn is_identifier_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}
