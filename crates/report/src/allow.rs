//! `// clarify: allow(RULE, ...)` comments. One covers its own line or, if it stands alone, the next.

use std::collections::BTreeSet;
use std::ops::Range;

use memchr::{memchr2, memmem, memrchr2};

use crate::{Rule, UnknownRule};

const MARK: &[u8] = b"clarify:";

/// The rules that the comments of one file allow.
#[derive(Clone, Debug, Default)]
pub struct Allowances {
    /// Each with the start and the end of a line that it is allowed in.
    rules: BTreeSet<(Rule, usize, usize)>,
    /// With the bytes that spell each name.
    pub unknown: Vec<(UnknownRule, Range<usize>)>,
}

impl Allowances {
    pub fn scan(source: &[u8]) -> Self {
        let mut allowances = Self::default();
        for mark in memmem::find_iter(source, MARK) {
            allowances.read_comment(source, mark);
        }
        allowances
    }

    /// Whether a finding at this byte of the file is allowed.
    pub fn covers(&self, rule: Rule, offset: usize) -> bool {
        self.rules.range((rule, 0, 0)..=(rule, offset, usize::MAX)).next_back().is_some_and(|&(.., end)| offset <= end)
    }

    fn read_comment(&mut self, source: &[u8], mark: usize) -> Option<()> {
        let line = line_at(source, mark);
        let before = source[line.start..mark].trim_ascii_end();
        let code = before.strip_suffix(b"//").or_else(|| before.strip_suffix(b"/*"))?;
        let rest = source[mark + MARK.len()..line.end].trim_ascii_start().strip_prefix(b"allow(")?;
        let names = &rest[..memchr::memchr(b')', rest)?];
        let code_follows = before.ends_with(b"/*") && !rest.trim_ascii_end().ends_with(b"*/");
        // A byte-order mark is no code.
        let covered = if code_follows || code.iter().any(u8::is_ascii_graphic) {
            line.clone()
        } else {
            line_at(source, past_line_break(source, line.end))
        };
        let mut start = line.end - rest.len();
        for name in names.split(|&byte| byte == b',') {
            match Rule::named(&String::from_utf8_lossy(name.trim_ascii())) {
                Ok(rule) => _ = self.rules.insert((rule, covered.start, covered.end)),
                Err(unknown) => {
                    let start = start + name.len() - name.trim_ascii_start().len();
                    self.unknown.push((unknown, start..start + name.trim_ascii().len()));
                }
            }
            start += name.len() + 1;
        }
        Some(())
    }
}

/// The bytes of the line that holds `offset`, without its line break.
pub fn line_at(source: &[u8], offset: usize) -> Range<usize> {
    let start = memrchr2(b'\n', b'\r', &source[..offset]).map_or(0, |at| at + 1);
    start..memchr2(b'\n', b'\r', &source[offset..]).map_or(source.len(), |at| offset + at)
}

/// Where the line after the one that ends at `end` starts.
pub fn past_line_break(source: &[u8], end: usize) -> usize {
    (end + if source[end..].starts_with(b"\r\n") { 2 } else { 1 }).min(source.len())
}
