//! Finds a statement of a program in one source: as it stands, or as a line of a template.

use std::ops::Range;
use std::sync::LazyLock;

use clarify_report::Location;
use memchr::memmem;
use regex::Regex;

use super::search::Source;
use super::squeezed::Squeezed;

/// No more of what surrounds a statement is compared, on each side.
const MOST_CONTEXT: usize = 4096;
/// A line that the host has joined from many counts as found with so much of it.
const LONG_ENOUGH: usize = 200;
/// What a template must spell out of a statement: so many bytes, and this share.
const LEAST_LITERAL: usize = 6;
const LITERAL_SHARE: usize = 3;

/// Those of Jinja, Mako, `str.format`, `string.Template`, `printf` and CMake.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{[^{};]*\}\}|\$?\{[^{};]*\}|\$\w+|%\(\w+\)\w|%[\d.]*[lz]*[sdiufgex]\b|@\w+@").expect("it is valid")
});

/// A place in a program. The ranges are of its squeezed text.
pub struct Wanted<'a> {
    pub program: &'a Squeezed,
    pub line: Range<usize>,
    pub statement: Range<usize>,
    pub mark: Range<usize>,
    /// The marked text as it is, and how many of its first bytes were squeezed out.
    pub marked: (&'a str, usize),
}

pub struct Match {
    /// How many bytes agree.
    pub score: usize,
    /// The source has the line that was built, and not only a part or a pattern of it.
    pub is_exact: bool,
    /// In the source's text.
    bytes: Range<usize>,
}

impl Wanted<'_> {
    pub fn literally_in(&self, source: &Source) -> Vec<Match> {
        let (ours, Squeezed { bytes: theirs, offsets }) = (&self.program.bytes, &source.squeezed);
        let Range { start, end } = self.statement;
        let found = |at: usize| {
            let agree = |(a, b): &(&u8, &u8)| a == b;
            let before =
                ours[..start].iter().rev().zip(theirs[..at].iter().rev()).take(MOST_CONTEXT).take_while(agree).count();
            let after =
                ours[end..].iter().zip(&theirs[at + end - start..]).take(MOST_CONTEXT).take_while(agree).count();
            let (score, (marked, lead)) = (before + end - start + after, self.marked);
            let [first, last] = [self.mark.start, self.mark.end - 1].map(|it| offsets[at + it - start] as usize);
            let verbatim =
                first.checked_sub(lead).filter(|&it| source.text.as_bytes()[it..].starts_with(marked.as_bytes()));
            Match {
                score,
                is_exact: start - before <= self.line.start && self.line.end <= end + after || score >= LONG_ENOUGH,
                bytes: verbatim.map_or(first..last + 1, |first| first..first + marked.len()),
            }
        };
        memmem::find_iter(theirs, &ours[start..end]).map(found).collect()
    }

    pub fn as_template_in(&self, source: &Source) -> Vec<Match> {
        let statement = &self.program.bytes[self.statement.clone()];
        let score = |pattern: &str| {
            let pattern = Squeezed::new(pattern).bytes;
            let pieces: Vec<_> = pattern.split(|&byte| byte == 0).collect();
            let [first, middle @ .., last] = &pieces[..] else { return None };
            let inside = statement.strip_prefix(*first)?.strip_suffix(*last)?;
            middle.iter().try_fold(inside, |rest, piece| Some(&rest[memmem::find(rest, piece)? + piece.len()..]))?;
            Some(pattern.len() + 1 - pieces.len())
                .filter(|&it| it >= LEAST_LITERAL.max(statement.len() / LITERAL_SHARE))
        };
        let found = |line: &str| {
            let best = PLACEHOLDER.replace_all(line, "\0").split([';', '{', '}', '"', '\'']).filter_map(score).max()?;
            let start = line.trim_start().as_ptr().addr() - source.text.as_ptr().addr();
            Some(Match { score: best, is_exact: false, bytes: start..start + line.trim().len() })
        };
        source.text.lines().filter(|line| line.contains(['{', '$', '%', '@'])).filter_map(found).collect()
    }
}

impl Match {
    pub fn location(&self, source: &Source) -> Location {
        let (text, Range { start, end }) = (source.text.as_bytes(), self.bytes.clone());
        let line = clarify_report::allow::line_at(text, start);
        let number = memchr::memchr_iter(b'\n', &text[..start]).count() as u32 + 1;
        let marked = start - line.start..end.min(line.end) - line.start;
        Location::of_bytes(&source.path.to_string_lossy(), number, &text[line], marked)
    }
}
