//! Reads the open files, and obeys their directives.

use clarify_report::Rule;

use super::Preprocessor;
use crate::token::Flags;
use crate::{Diagnostic, Span, Symbol, Token, TokenKind};

impl Preprocessor<'_> {
    /// The next token of the text that is not skipped. A pragma may be one.
    pub(super) fn next_from_file(&mut self) -> Token {
        let mut end = Span::default();
        while let Some(file) = self.files.open.last_mut() {
            if file.lines_read > 0
                && let Some(token) = file.lexer.next_in_line(&mut self.output.symbols)
            {
                return token;
            }
            if !file.lexer.seek_line() {
                end = file.lexer.here();
                self.close_file();
                continue;
            }
            file.lines_read += 1;
            if let Some(hash) = file.lexer.take_hash()
                && let Some(pragma) = self.directive(hash)
            {
                return pragma;
            }
        }
        Token::new(TokenKind::Eof, Symbol::default(), end)
    }

    fn close_file(&mut self) {
        let Some(file) = self.files.open.pop() else { return };
        let unclosed = self.conditionals.split_off(file.outer_conditionals);
        if let Some(comment) = file.lexer.unclosed_comment {
            self.error(comment, "this comment is never closed");
        } else if let Some(conditional) = unclosed.last() {
            self.error(conditional.span, "this conditional has no `#endif`");
        }
    }

    pub(super) fn next_in_line(&mut self) -> Option<Token> {
        self.files.open.last_mut()?.lexer.next_in_line(&mut self.output.symbols)
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| self.next_in_line()).collect()
    }

    fn directive(&mut self, hash: Span) -> Option<Token> {
        let name = self.next_in_line()?;
        let span = hash.to(name.span);
        let line = self.rest_of_line();
        if let Some(keyword) = super::conditional::Keyword::named(self.spelling(name)) {
            self.conditional(keyword, span, &line);
            return None;
        }
        match self.spelling(name) {
            "define" => self.define(span, &line),
            "undef" => self.undefine(span, &line),
            word @ ("include" | "include_next") => self.include(span, &line, word == "include_next"),
            "pragma" => return self.pragma(line.last().map_or(span, |last| span.to(last.span)), &line),
            "error" => self.error(span, format!("#error {}", self.text_of(&line))),
            "warning" => {
                let message = format!("#warning {}", self.text_of(&line));
                self.report(Diagnostic::warning(Rule::InvalidSource, span, message));
            }
            "line" => {
                let line = self.expand_line(&line);
                self.renumber(span, line.first(), line.get(1));
            }
            // The line markers that other preprocessors write.
            _ if name.kind == TokenKind::Number => self.renumber(span, Some(&name), line.first()),
            "ident" => {}
            unknown => self.error(span, format!("`#{unknown}` is not a directive")),
        }
        None
    }

    fn renumber(&mut self, directive: Span, number: Option<&Token>, name: Option<&Token>) {
        let Some(number) = number.and_then(|&number| self.spelling(number).parse().ok()) else {
            return self.error(directive, "`#line` needs a line number");
        };
        if name.is_some_and(|name| name.kind != TokenKind::String) {
            return self.error(directive, "the file name of `#line` must be a string");
        }
        let name = name.map(|&name| self.unquote(name));
        if let Some(file) = self.files.open.last_mut() {
            self.output.sources.renumber(file.lexer.here(), number, name);
        }
    }

    /// The tokens as they were written, with one space for any blanks between them.
    pub(super) fn text_of(&self, tokens: &[Token]) -> String {
        self.text_with(tokens, |_, spelling, text| text.push_str(spelling))
    }

    pub(super) fn text_with(&self, tokens: &[Token], write: impl Fn(TokenKind, &str, &mut String)) -> String {
        let mut text = String::new();
        // Stopping here keeps the memory bounded; the caller's own count then refuses the text.
        for &token in tokens {
            if text.len() > crate::limits::SOURCE_BYTES {
                break;
            }
            if !text.is_empty() && token.flags.contains(Flags::SPACE_BEFORE) {
                text.push(' ');
            }
            write(token.kind, self.spelling(token), &mut text);
        }
        text
    }

    /// The contents of a string, with `\"` and `\\` undone (C99 6.10.9).
    pub(super) fn unquote(&self, string: Token) -> String {
        let spelling = self.spelling(string).trim_start_matches('L');
        let mut characters = spelling[1..spelling.len() - 1].chars().peekable();
        std::iter::from_fn(|| match characters.next()? {
            '\\' => characters.next_if(|next| matches!(next, '"' | '\\')).or(Some('\\')),
            other => Some(other),
        })
        .collect()
    }
}

/// The reverse of [`Preprocessor::unquote`], without the outer quotes.
pub(super) fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
