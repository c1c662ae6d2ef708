//! The grammar, by recursive descent.
//!
//! C cannot be parsed without knowing which names are types, so the parser calls [`Sema`] for each construct as it
//! ends, and gets back a node of the typed tree. It judges nothing but syntax. A syntax error unwinds, as [`Stop`], to
//! the nearest statement, member or declaration, which [`recovery`] skips.

mod attribute;
mod declaration;
mod declarator;
mod expression;
mod keyword;
mod primary;
mod recovery;
mod specifiers;
mod statement;
mod tagged;

use keyword::Keyword;

use crate::sema::Sema;
use crate::syntax::Name;
use crate::tree::Unroll;
use crate::{Diagnostic, Pragma, SourceMap, Span, Token, TokenKind, limits, with_stack};

/// A syntax error, already reported.
struct Stop;

type Parsed<T> = Result<T, Stop>;

struct Parser<'p, 'a> {
    sema: &'p mut Sema<'a>,
    sources: &'p SourceMap,
    /// Ends with `Eof`, which is never passed.
    tokens: Vec<Token>,
    position: usize,
    /// Each with the position of the token after it; the next one last.
    pragmas: Vec<(usize, Pragma)>,
    /// The last unroll pragma, and the position of the token after it.
    unroll: (usize, Unroll),
    /// By symbol.
    keywords: Vec<Option<Keyword>>,
    nesting: usize,
    /// Operators so far in the current full expression.
    operators: usize,
    /// Prefix operators and casts whose operand is being read.
    prefixes: usize,
    last_error_at: Option<usize>,
}

pub fn translation_unit(mut tokens: Vec<Token>, pragmas: &[Pragma], sources: &SourceMap, sema: &mut Sema) {
    let pragmas = take_pragmas(&mut tokens, pragmas);
    let keywords = sema.symbols.iter().map(|(_, word)| Keyword::from_word(word)).collect();
    let mut parser = Parser {
        sema,
        sources,
        tokens,
        position: 0,
        pragmas,
        unroll: (0, Unroll::Unspecified),
        keywords,
        nesting: 0,
        operators: 0,
        prefixes: 0,
        last_error_at: None,
    };
    while !parser.at(TokenKind::Eof) && !parser.sema.is_abandoned() {
        if parser.recovering(Parser::external_declaration).is_none() {
            parser.skip_orphaned_body();
        }
    }
}

pub fn is_keyword(word: &str) -> bool {
    Keyword::from_word(word).is_some()
}

/// Pragmas can stand between any two tokens, so they are kept out of the grammar's way.
fn take_pragmas(tokens: &mut Vec<Token>, pragmas: &[Pragma]) -> Vec<(usize, Pragma)> {
    if pragmas.is_empty() {
        return Vec::new();
    }
    let (mut positions, mut kept) = (Vec::new(), 0);
    tokens.retain(|token| {
        match token.kind {
            TokenKind::Pragma => positions.push(kept),
            _ => kept += 1,
        }
        token.kind != TokenKind::Pragma
    });
    positions.into_iter().zip(pragmas.iter().copied()).rev().collect()
}

impl Parser<'_, '_> {
    fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    fn ahead(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn at(&self, kind: TokenKind) -> bool {
        self.tokens[self.position].kind == kind
    }

    fn bump(&mut self) -> Token {
        while let Some(&(position, pragma)) = self.pragmas.last()
            && position <= self.position
        {
            self.pragmas.pop();
            match pragma {
                Pragma::Unroll(count) => self.unroll = (position, count.map_or(Unroll::Full, |n| Unroll::By(n.max(1)))),
                _ => self.sema.obey(pragma),
            }
        }
        let token = self.peek();
        self.position += usize::from(token.kind != TokenKind::Eof);
        token
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, kind: TokenKind) -> Parsed<Span> {
        if self.at(kind) {
            return Ok(self.bump().span);
        }
        Err(self.expected(&format!("`{}`", kind.punctuator().unwrap_or_default())))
    }

    fn at_name(&self) -> bool {
        self.at(TokenKind::Identifier) && self.keyword().is_none()
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.at_name() { self.word() } else { Err(self.expected("a name")) }
    }

    /// A name or a keyword.
    fn word(&mut self) -> Parsed<Name> {
        if !self.at(TokenKind::Identifier) {
            return Err(self.expected("a name"));
        }
        let Token { symbol, span, .. } = self.bump();
        Ok(Name { symbol, span })
    }

    fn previous_span(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].span
    }

    /// From `start` to the last token read.
    fn since(&self, start: Span) -> Span {
        start.to(self.previous_span())
    }

    /// Reads something one level deeper.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting > limits::NESTING {
            return Err(self.refuse(format!("this is nested more than {} levels deep, the limit", limits::NESTING)));
        }
        self.nesting += 1;
        let result = with_stack(|| parse(self));
        self.nesting -= 1;
        result
    }

    fn enclosed<T>(
        &mut self,
        open: TokenKind,
        close: TokenKind,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(open)?;
        let inside = self.nested(parse)?;
        self.expect(close)?;
        Ok(inside)
    }

    fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.enclosed(TokenKind::LParen, TokenKind::RParen, parse)
    }

    /// Reads something whose declarations end with it.
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.sema.scopes.open();
        let result = parse(self);
        self.sema.scopes.close();
        result
    }

    /// Gives up on the whole input.
    fn refuse(&mut self, message: String) -> Stop {
        self.sema.abandon(Diagnostic::invalid(self.peek().span, message));
        self.position = self.tokens.len() - 1;
        Stop
    }
}
