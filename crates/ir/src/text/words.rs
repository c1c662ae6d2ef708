//! Splits lines into words, and reads the small phrases that modules and functions share.

use std::collections::VecDeque;
use std::fmt;
use std::str::FromStr;

use cranelift_entity::EntityRef;

use crate::Loc;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

pub(super) type Parsed<T> = Result<T, ParseError>;

/// Displays users' text as a JSON string.
pub(super) struct Quoted<'t>(pub &'t str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        serde_json::Value::from(self.0).fmt(f)
    }
}

/// Displays a place after a space, or nothing.
pub(super) struct At(pub Loc);

impl fmt::Display for At {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0 != Loc::NONE {
            write!(f, " {}", self.0.position)?;
        }
        self.0.inlined_at().map_or(Ok(()), |call| write!(f, " in {call}"))
    }
}

/// Writes the name of each flag that is set, after a space.
pub(super) fn flags<const N: usize>(f: &mut fmt::Formatter, flags: [(&str, bool); N]) -> fmt::Result {
    flags.iter().filter(|(_, set)| *set).try_for_each(|(name, _)| write!(f, " {name}"))
}

/// The lines that are still to be read, without the empty ones.
pub(super) struct Lines<'t> {
    rest: VecDeque<Line<'t>>,
    last: usize,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str) -> Self {
        let lines = text.lines().zip(1..).map(|(rest, number)| Line { rest: rest.trim_start(), number });
        Lines { rest: lines.filter(|line| !line.is_done()).collect(), last: text.lines().count() }
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    /// The next line, which must exist.
    pub fn take(&mut self) -> Parsed<Line<'t>> {
        self.rest.pop_front().ok_or_else(|| ParseError { line: self.last, message: "the text ends too soon".into() })
    }

    /// Reads each line up to a closing brace.
    pub fn until_brace(&mut self, mut read: impl FnMut(&mut Line<'t>) -> Parsed<()>) -> Parsed<()> {
        loop {
            let mut line = self.take()?;
            if line.eat("}") {
                return line.finish();
            }
            read(&mut line)?;
            line.finish()?;
        }
    }
}

pub(super) struct Line<'t> {
    rest: &'t str,
    number: usize,
}

impl<'t> Line<'t> {
    pub fn error(&self, message: impl Into<String>) -> ParseError {
        ParseError { line: self.number, message: message.into() }
    }

    fn expected(&self, what: &str) -> ParseError {
        self.error(format!("expected {what}, found {}", Quoted(self.peek())))
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(';')
    }

    pub fn finish(&self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// The next word or mark of punctuation.
    pub fn peek(&self) -> &'t str {
        let end = self.rest.find(|c: char| c.is_whitespace() || "(){},:=*\";@".contains(c)).unwrap_or(self.rest.len());
        &self.rest[..if end == 0 { self.rest.len().min(1) } else { end }]
    }

    /// What follows the next word.
    pub fn peek_second(&self) -> &'t str {
        Line { rest: self.rest[self.peek().len()..].trim_start(), number: self.number }.peek()
    }

    pub fn word(&mut self) -> &'t str {
        let word = self.peek();
        self.rest = self.rest[word.len()..].trim_start();
        word
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.choose(|next| (next == word).then_some(())).is_some()
    }

    pub fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Takes the next word if `read` makes something of it.
    pub fn choose<T>(&mut self, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| _ = self.word())
    }

    pub fn try_parse<T: FromStr>(&mut self) -> Option<T> {
        self.choose(|word| word.parse().ok())
    }

    pub fn parse<T: FromStr>(&mut self, what: &str) -> Parsed<T> {
        self.try_parse().ok_or_else(|| self.expected(what))
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.parse("a number")
    }

    /// A keyword and its number, such as `size 4`.
    pub fn field<T: FromStr>(&mut self, name: &str) -> Parsed<T> {
        self.expect(name)?;
        self.number()
    }

    pub fn try_entity<E: EntityRef>(&mut self, prefix: &str) -> Option<E> {
        let index = |word: &str| word.strip_prefix(prefix)?.parse::<u32>().ok().filter(|&index| index < u32::MAX);
        self.choose(index).map(|index| E::new(index as usize))
    }

    pub fn entity<E: EntityRef>(&mut self, prefix: &str) -> Parsed<E> {
        self.try_entity(prefix).ok_or_else(|| self.expected(&format!("`{prefix}` and a number")))
    }

    /// Reads `g3 =` or the like, where the number must be the next that is free.
    pub fn definition(&mut self, next: impl fmt::Display) -> Parsed<()> {
        self.expect(&next.to_string())?;
        self.expect("=")
    }

    pub fn loc(&mut self) -> Parsed<Loc> {
        if !self.eat("@") {
            return Ok(Loc::NONE);
        }
        let loc = Loc::at(self.entity("")?);
        if self.eat("in") { self.entity("c").map(|call| loc.within(call)) } else { Ok(loc) }
    }

    pub fn string(&mut self) -> Parsed<String> {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
        let string = strings.next().and_then(Result::ok).ok_or_else(|| self.expected("a quoted name"))?;
        self.rest = self.rest[strings.byte_offset()..].trim_start();
        Ok(string)
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, which may be left out if it is empty.
    pub fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.eat("(") || self.eat(")") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")")?;
        Ok(items)
    }
}
