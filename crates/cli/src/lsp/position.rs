//! Between our paths and byte offsets and the protocol's URIs and positions, whose columns count UTF-16 units.

use std::ffi::OsString;
use std::fs;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use clarify_report::Location;
use clarify_report::columns::Columns;
use lsp_types::{Position, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const MARK: &[u8] = "\u{feff}".as_bytes();

/// The one name of the document's file. A buffer that has no file goes by its URI.
pub fn path_of(uri: &Uri) -> PathBuf {
    if !uri.scheme().is_some_and(|scheme| scheme.eq_lowercase("file")) {
        return uri.as_str().into();
    }
    resolved(Path::new(&OsString::from_vec(percent_decode_str(uri.path().as_str()).collect())))
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED)).parse().ok()
}

/// The path without `..` and links in its folder. The file itself may not be saved yet.
pub fn resolved(path: &Path) -> PathBuf {
    let in_real_folder = || Some(fs::canonicalize(Path::new(".").join(path.parent()?)).ok()?.join(path.file_name()?));
    in_real_folder().unwrap_or_else(|| path.to_owned())
}

/// A text and where its lines start.
pub struct Lines<'a> {
    text: &'a [u8],
    starts: Vec<usize>,
    columns: Columns,
}

impl<'a> Lines<'a> {
    /// Of a text that the editor sent, in which every character counts.
    pub fn of_buffer(text: &'a [u8]) -> Self {
        let ends = (0..text.len()).filter(|&at| matches!(text[at], b'\n' | b'\r') && !text[at..].starts_with(b"\r\n"));
        Self { text, starts: [0].into_iter().chain(ends.map(|end| end + 1)).collect(), columns: Columns::new(text) }
    }

    /// Of a file that the editor has yet to open, and whose byte-order mark it will hide.
    pub fn of_file(text: &'a [u8]) -> Self {
        let mut lines = Self::of_buffer(text);
        lines.starts[0] = if text.starts_with(MARK) { MARK.len() } else { 0 };
        lines
    }

    pub fn range(&self, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset).saturating_sub(1);
        Position::new(line as u32, self.columns.extent(self.text, self.starts[line]..offset).utf16_units as u32)
    }

    /// Fails if `#line` has given the location a number that is not its line's.
    pub fn locate(&self, location: &Location) -> Option<lsp_types::Range> {
        let start = *self.starts.get(location.line.checked_sub(1)? as usize)?;
        let start = if start == 0 && self.text.starts_with(MARK) { MARK.len() } else { start };
        let at = |column: u32| self.columns.advance(self.text, start, column.saturating_sub(1) as usize);
        let first = location.text_column.unwrap_or(1);
        let quoted = at(first)..at(first + location.text.chars().count() as u32);
        let ends_line = self.text.get(quoted.end).is_none_or(|byte| matches!(byte, b'\n' | b'\r'));
        let is_there = String::from_utf8_lossy(&self.text[quoted]) == location.text;
        (is_there && (ends_line || location.text_column.is_some()))
            .then(|| self.range(at(location.column)..at(location.column + location.length)))
    }

    /// A column past the end of its line means that end.
    pub fn offset(&self, position: Position) -> Option<usize> {
        let line = str::from_utf8(self.line(position.line)?).ok()?;
        let before = char::decode_utf16(line.encode_utf16().take(position.character as usize));
        Some(self.starts[position.line as usize] + before.flatten().map(char::len_utf8).sum::<usize>())
    }

    fn line(&self, index: u32) -> Option<&'a [u8]> {
        self.text[*self.starts.get(index as usize)?..].split(|byte| matches!(byte, b'\n' | b'\r')).next()
    }
}
