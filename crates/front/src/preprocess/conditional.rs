//! `#if` and its relatives.

use super::{Preprocessor, expression};
use crate::{Enabled, Span, Symbol, Token, TokenKind, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    If(Test),
    Elif(Test),
    Else,
    Endif,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Test {
    Expression,
    Defined,
    Undefined,
}

impl Keyword {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "if" => Self::If(Test::Expression),
            "ifdef" => Self::If(Test::Defined),
            "ifndef" => Self::If(Test::Undefined),
            "elif" => Self::Elif(Test::Expression),
            "elifdef" => Self::Elif(Test::Defined),
            "elifndef" => Self::Elif(Test::Undefined),
            "else" => Self::Else,
            "endif" => Self::Endif,
            _ => return None,
        })
    }
}

pub(super) struct Conditional {
    pub(super) span: Span,
    /// One of its groups has been chosen.
    decided: bool,
    seen_else: bool,
    /// The macro of an `#ifndef` that opens its file, and so may be an include guard.
    guard: Option<Symbol>,
    /// The extensions that this or an outer conditional asks about.
    pub(super) tested: Enabled,
}

impl Preprocessor<'_> {
    pub(super) fn conditional(&mut self, keyword: Keyword, span: Span, line: &[Token]) {
        let mut live = self.enter_group(keyword, span, line);
        while !live && let Some((keyword, span)) = self.skip_group() {
            let line = self.rest_of_line();
            live = self.enter_group(keyword, span, &line);
        }
    }

    /// Returns whether the text after the directive is to be read.
    fn enter_group(&mut self, keyword: Keyword, span: Span, line: &[Token]) -> bool {
        let Some(file) = self.files.open.last() else { return true };
        let outer = file.outer_conditionals;
        if let Keyword::If(test) = keyword {
            let guard =
                line.first().filter(|_| test == Test::Undefined && file.lines_read == 1).map(|name| name.symbol);
            let tested = self.conditionals.last().map(|outer| outer.tested).unwrap_or_default();
            self.conditionals.push(Conditional { span, decided: false, seen_else: false, guard, tested });
            if self.conditionals.len() > limits::NESTING {
                self.abandon(span, format!("conditionals nest deeper than the limit of {}", limits::NESTING));
            }
            return self.try_group(test, span, line);
        }
        let Some(conditional) = self.conditionals[outer..].last_mut() else {
            self.error(span, "this has no `#if` before it");
            return true;
        };
        let guard = conditional.guard.take();
        match keyword {
            Keyword::Endif => {
                self.close_guards(span);
                self.end_conditional(guard);
                true
            }
            _ if conditional.seen_else => {
                self.error(span, "only `#endif` may follow `#else`");
                false
            }
            Keyword::Elif(test) => !conditional.decided && self.try_group(test, span, line),
            _ => {
                conditional.seen_else = true;
                !conditional.decided
            }
        }
    }

    fn end_conditional(&mut self, guard: Option<Symbol>) {
        self.conditionals.pop();
        if let Some(guard) = guard
            && self.files.open.last().is_some_and(|file| file.lexer.is_finished())
        {
            self.files.mark_guarded(guard);
        }
    }

    fn try_group(&mut self, test: Test, span: Span, line: &[Token]) -> bool {
        self.note_extension_tests(line);
        let chosen = match test {
            Test::Expression => self.evaluate_condition(span, line),
            Test::Defined | Test::Undefined => self
                .macro_name(span, line.first())
                .is_some_and(|name| self.macros.is_defined(name.symbol) == (test == Test::Defined)),
        };
        self.open_guards(span, line);
        if let Some(conditional) = self.conditionals.last_mut() {
            conditional.decided = chosen;
        }
        chosen
    }

    /// Moves past the name of the directive that ends the current group.
    fn skip_group(&mut self) -> Option<(Keyword, Span)> {
        let lexer = &mut self.files.open.last_mut()?.lexer;
        let symbols = &mut self.output.symbols;
        let mut depth = 0usize;
        while lexer.seek_line() {
            if let Some(hash) = lexer.take_hash()
                && let Some(name) = lexer.next_in_line(symbols)
            {
                match Keyword::named(name.spelling(symbols)) {
                    Some(Keyword::If(_)) => depth += 1,
                    Some(keyword) if depth == 0 => return Some((keyword, hash.to(name.span))),
                    Some(Keyword::Endif) => depth -= 1,
                    _ => {}
                }
            }
            lexer.skip_line();
        }
        None
    }

    fn evaluate_condition(&mut self, directive: Span, line: &[Token]) -> bool {
        let errors = self.errors;
        let tokens = self.expand_line_with(line, |this, token| {
            if token.symbol == this.words.defined { this.defined_operator(token) } else { token }
        });
        if self.errors > errors {
            return false;
        }
        expression::evaluate(&tokens, &self.output.symbols, directive).map(|value| value != 0).unwrap_or_else(|fault| {
            self.error(fault.span, fault.message);
            false
        })
    }

    fn defined_operator(&mut self, operator: Token) -> Token {
        let parenthesised = self.take_unexpanded(TokenKind::LParen).is_some();
        let name = self.take_unexpanded(TokenKind::Identifier);
        if name.is_none() || parenthesised && self.take_unexpanded(TokenKind::RParen).is_none() {
            self.error(operator.span, "`defined` needs the name of a macro");
        }
        self.note_extension_tests(name.as_slice());
        self.truth(name.is_some_and(|name| self.macros.is_defined(name.symbol)), operator)
    }
}
