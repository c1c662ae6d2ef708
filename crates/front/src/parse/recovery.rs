//! Reporting a syntax error, and going on after it without a second report.

use super::{Keyword, Parsed, Parser, Stop};
use crate::{Diagnostic, Span, TokenKind};

impl Parser<'_, '_> {
    pub(super) fn expected(&mut self, what: &str) -> Stop {
        let token = self.peek();
        let (span, found) = match token.kind {
            TokenKind::Eof => (self.previous_span(), "the end of the file".to_owned()),
            _ => (token.span, format!("`{}`", token.spelling(self.sema.symbols))),
        };
        self.syntax_error(span, format!("expected {what}, found {found}"))
    }

    pub(super) fn syntax_error(&mut self, span: Span, message: impl Into<String>) -> Stop {
        if self.last_error_at.replace(self.position) != Some(self.position) {
            self.sema.report(Diagnostic::invalid(span, message));
        }
        Stop
    }

    /// A semicolon that is missing at the end of a line is reported there, and nothing is skipped for it.
    pub(super) fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        let previous = self.previous_span();
        if !self.at(TokenKind::RBrace) && !self.starts_line() {
            return Err(self.expected("`;`"));
        }
        self.syntax_error(previous, "expected `;` after this");
        Ok(())
    }

    fn starts_line(&self) -> bool {
        self.sources.locate(self.previous_span()).line != self.sources.locate(self.peek().span).line
    }

    /// Reads one statement, member or declaration, and skips the rest of it after a syntax error.
    pub(super) fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let start = self.position;
        let result = parse(self).ok();
        if result.is_none() {
            self.skip_rest(start);
            if self.position == start {
                self.bump();
            }
            self.excuse_since(start);
            if self.at(TokenKind::Eof) || self.at_kernel_definition() {
                self.last_error_at = Some(self.position);
            }
        }
        result
    }

    /// What was skipped may have declared any of its names.
    fn excuse_since(&mut self, start: usize) {
        for token in self.tokens[start..self.position].iter().filter(|token| token.kind == TokenKind::Identifier) {
            self.sema.excuse(token.symbol);
        }
    }

    /// Reads the parentheses before a body. After a syntax error in them it gives `None` and goes on at the body, if
    /// that can be found, so that the faults there are not hidden.
    pub(super) fn header<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let start = self.position;
        if let Ok(inside) = self.parenthesized(parse) {
            return Ok(Some(inside));
        }
        let body = self.body_after(start).filter(|&body| body >= self.position).ok_or(Stop)?;
        self.skip_to(body);
        self.excuse_since(start);
        Ok(None)
    }

    /// The position of the `{` that follows a header, whose parentheses need not balance.
    fn body_after(&self, start: usize) -> Option<usize> {
        let is_for = self.sema.symbols[self.tokens[start.checked_sub(1)?].symbol] == *"for";
        let mut parens = 0usize;
        for (position, token) in self.tokens.iter().enumerate().skip(start) {
            match token.kind {
                TokenKind::LParen => parens += 1,
                TokenKind::RParen => parens = parens.saturating_sub(1),
                TokenKind::LBrace => return Some(position),
                TokenKind::Semicolon if is_for && parens > 0 => {}
                TokenKind::Semicolon | TokenKind::RBrace => break,
                _ => {}
            }
        }
        None
    }

    /// The position of a `}` that closes nothing, if one comes before the next kernel.
    pub(super) fn orphaned_brace(&self) -> Option<usize> {
        let mut depth = 0usize;
        for distance in 0.. {
            match self.ahead(distance).kind {
                TokenKind::RBrace if depth == 0 => return Some(self.position + distance),
                TokenKind::RBrace => depth -= 1,
                TokenKind::LBrace => depth += 1,
                TokenKind::Eof => break,
                _ if self.keyword_ahead(distance) == Some(Keyword::Kernel) => break,
                _ => {}
            }
        }
        None
    }

    /// After an error at program scope, passes over the rest of a body that was closed too early.
    pub(super) fn skip_orphaned_body(&mut self) {
        if let Some(brace) = self.orphaned_brace() {
            self.skip_to(brace + 1);
        }
    }

    fn skip_to(&mut self, position: usize) {
        (self.position..position).for_each(|_| _ = self.bump());
    }

    /// No kernel is defined inside anything, so whatever is open at one has lost its `}`.
    pub(super) fn at_kernel_definition(&self) -> bool {
        let is_kernel = |distance| self.keyword_ahead(distance) == Some(Keyword::Kernel);
        let decides = |&distance: &usize| {
            is_kernel(distance)
                || matches!(self.ahead(distance).kind, TokenKind::LBrace | TokenKind::Semicolon | TokenKind::Eof)
        };
        is_kernel(0) && (1..).find(decides).is_some_and(|distance| self.ahead(distance).kind == TokenKind::LBrace)
    }

    fn skip_rest(&mut self, start: usize) {
        let depth_of = |open, close| {
            let read = self.tokens[start..self.position].iter();
            read.fold(0usize, |depth, token| {
                (depth + usize::from(token.kind == open)).saturating_sub(usize::from(token.kind == close))
            })
        };
        let mut braces = depth_of(TokenKind::LBrace, TokenKind::RBrace);
        let mut parens = depth_of(TokenKind::LParen, TokenKind::RParen);
        let is_for = self.sema.symbols[self.tokens[start].symbol] == *"for";
        loop {
            match self.peek().kind {
                TokenKind::Eof => return,
                TokenKind::Identifier if self.position > start && self.at_kernel_definition() => return,
                TokenKind::RBrace if braces == 0 => return,
                TokenKind::RBrace => braces -= 1,
                TokenKind::LBrace => (braces, parens) = (braces + 1, 0),
                TokenKind::LParen => parens += 1,
                TokenKind::RParen => parens = parens.saturating_sub(1),
                _ => {}
            }
            let ends = match self.bump().kind {
                TokenKind::Semicolon => !(is_for && parens > 0),
                TokenKind::RBrace => {
                    !matches!(self.peek().kind, TokenKind::Semicolon | TokenKind::Comma | TokenKind::RParen)
                }
                _ => false,
            };
            if ends && braces == 0 && self.keyword() != Some(Keyword::Else) {
                return;
            }
        }
    }

    /// Passes over a parenthesised run of any tokens.
    pub(super) fn skip_parenthesized(&mut self) -> Parsed<()> {
        self.skip_enclosed(TokenKind::LParen, TokenKind::RParen)
    }

    pub(super) fn skip_enclosed(&mut self, open: TokenKind, close: TokenKind) -> Parsed<()> {
        self.expect(open)?;
        let mut depth = 1;
        while depth > 0 {
            match self.bump().kind {
                kind if kind == open => depth += 1,
                kind if kind == close => depth -= 1,
                TokenKind::Eof => return self.expect(close).map(drop),
                _ => {}
            }
        }
        Ok(())
    }
}
