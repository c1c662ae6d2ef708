//! Bytes to preprocessing tokens, a line at a time. A source need not be UTF-8 inside its comments and literals.

mod scan;
mod text;

use std::rc::Rc;

pub(crate) use scan::scan;
pub(crate) use text::Text;

use crate::token::Flags;
use crate::{Interner, Span, Symbol, Token, TokenKind};

#[derive(Clone)]
pub(crate) struct Lexer {
    text: Rc<Text>,
    at: usize,
    /// The file's first offset in the source map.
    base: u32,
    /// How many of the text's shifts lie behind.
    shifts_passed: usize,
    space_before: bool,
    /// Where a comment began that ran to the end of the file.
    pub(crate) unclosed_comment: Option<Span>,
}

impl Lexer {
    pub(crate) fn new(text: Rc<Text>, base: u32) -> Self {
        Self { text, at: 0, base, shifts_passed: 0, space_before: false, unclosed_comment: None }
    }

    /// The next token, unless the line has ended.
    #[inline]
    pub(crate) fn next_in_line(&mut self, symbols: &mut Interner) -> Option<Token> {
        self.skip_blanks();
        if matches!(self.rest(), [] | [b'\n' | b'\r', ..]) {
            return None;
        }
        let (kind, length) = scan(self.rest());
        let symbol = spell(kind, &self.rest()[..length], symbols);
        let mut token = Token::new(kind, symbol, self.advance(length));
        token.flags.set(Flags::SPACE_BEFORE, std::mem::take(&mut self.space_before));
        Some(token)
    }

    /// From the start or end of a line, moves to the next token. False at the end of the file.
    pub(crate) fn seek_line(&mut self) -> bool {
        self.space_before = true;
        loop {
            self.skip_blanks();
            match self.rest() {
                [] => return false,
                [b'\n' | b'\r', ..] => self.at += 1,
                _ => return true,
            }
        }
    }

    /// At the end of a line, whether no token follows.
    pub(crate) fn is_finished(&self) -> bool {
        !self.clone().seek_line()
    }

    /// Takes the `#` that starts a directive, if that comes next.
    pub(crate) fn take_hash(&mut self) -> Option<Span> {
        if !matches!(self.rest(), [b'#' | b'%', ..]) {
            return None;
        }
        let (kind, length) = scan(self.rest());
        (kind == TokenKind::Hash).then(|| self.advance(length))
    }

    /// Moves to the end of the line without making tokens.
    pub(crate) fn skip_line(&mut self) {
        loop {
            let rest = self.rest();
            let plain = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r' | b'/' | b'"' | b'\''));
            self.at += plain.unwrap_or(rest.len());
            match self.rest() {
                [] | [b'\n' | b'\r', ..] => return,
                [b'/', b'/' | b'*', ..] => self.skip_blanks(),
                [b'/', ..] => self.at += 1,
                literal => self.at += scan::quoted(literal, 0).1,
            }
        }
    }

    /// The empty span at the reading position.
    pub(crate) fn here(&mut self) -> Span {
        let offset = self.file_offset(self.at);
        Span { start: offset, end: offset, expansion: 0 }
    }

    fn rest(&self) -> &[u8] {
        &self.text.bytes[self.at..]
    }

    fn advance(&mut self, length: usize) -> Span {
        let start = self.file_offset(self.at);
        self.at += length;
        Span { start, end: self.file_offset(self.at - 1) + 1, expansion: 0 }
    }

    /// Must be asked in ascending order.
    fn file_offset(&mut self, at: usize) -> u32 {
        let shifts = &self.text.shifts;
        while shifts.get(self.shifts_passed).is_some_and(|&(from, _)| from as usize <= at) {
            self.shifts_passed += 1;
        }
        self.base + at as u32 + shifts[..self.shifts_passed].last().map_or(0, |&(_, behind)| behind)
    }

    /// Skips comments too, but no line end outside one.
    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            let rest = self.rest();
            self.at += match rest {
                // Programs often count a string's terminator into its length.
                [b' ' | b'\t' | b'\x0B' | b'\x0C' | b'\0', ..] => 1,
                [b'/', b'/', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', inside @ ..] => match comment_length(inside) {
                    Some(length) => 2 + length,
                    None => {
                        let length = inside.len();
                        self.unclosed_comment = Some(self.advance(2));
                        length
                    }
                },
                // Files that were joined together have byte-order marks in the middle.
                [0x80..=0xFF, ..] => match scan::first_char(rest) {
                    Some(blank) if blank.is_whitespace() || blank == '\u{FEFF}' => blank.len_utf8(),
                    _ => return,
                },
                _ => return,
            };
            self.space_before = true;
        }
    }
}

fn comment_length(inside: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'/', inside).find(|&slash| inside[..slash].ends_with(b"*")).map(|slash| slash + 1)
}

/// A punctuator has a symbol only if it is a digraph.
#[inline]
pub(crate) fn spell(kind: TokenKind, bytes: &[u8], symbols: &mut Interner) -> Symbol {
    if kind.punctuator().is_some_and(|usual| usual.len() == bytes.len()) {
        return Symbol::default();
    }
    if let Ok(text) = str::from_utf8(bytes) {
        return symbols.intern(text);
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    symbols.intern(&text)
}
