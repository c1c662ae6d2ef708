//! `#pragma` and `_Pragma`. A pragma that is not known is ignored.

use std::rc::Rc;

use clarify_report::Rule;
use rustc_hash::FxHashMap;

use super::define::Macro;
use super::{Preprocessor, expression};
use crate::lexer::{Lexer, Text};
use crate::{Diagnostic, Pragma, Span, Symbol, Token, TokenKind};

#[derive(Default)]
pub(super) struct Pragmas {
    /// What each pragma token says. One in a macro's argument may reach the parser any number of times.
    meanings: FxHashMap<Span, Pragma>,
    pack: Option<u32>,
    pushed_packs: Vec<Option<u32>>,
    pushed_macros: FxHashMap<Symbol, Vec<Option<Rc<Macro>>>>,
}

impl Preprocessor<'_> {
    /// Obeys a pragma, and returns a token if the parser must hear of it.
    pub(super) fn pragma(&mut self, span: Span, line: &[Token]) -> Option<Token> {
        let pragma = self.read_pragma(span, line)?;
        self.pragmas.meanings.insert(span, pragma);
        Some(Token::new(TokenKind::Pragma, Symbol::default(), span))
    }

    pub(super) fn emit_pragma(&mut self, token: Token) {
        self.output.pragmas.push(self.pragmas.meanings[&token.span]);
        self.output.tokens.push(token);
    }

    pub(super) fn pragma_operator(&mut self, operator: Token) {
        let mut expect = |kind| Some(self.next_expanded()).filter(|token| token.kind == kind);
        let string = expect(TokenKind::LParen).and_then(|_| expect(TokenKind::String));
        let Some((string, close)) = string.and_then(|string| Some((string, expect(TokenKind::RParen)?))) else {
            return self.error(operator.span, "`_Pragma` needs one string in parentheses");
        };
        let span = operator.span.to(close.span);
        let text = self.unquote(string);
        if !self.afford(text.len(), span) {
            return;
        }
        let mut lexer = Lexer::new(Rc::new(Text::new(&text.as_bytes().into())), 0);
        let line = std::iter::from_fn(|| Some(Token { span, ..lexer.next_in_line(&mut self.output.symbols)? }));
        let line: Vec<_> = line.collect();
        if let Some(token) = self.pragma(span, &line) {
            self.emit_pragma(token);
        }
    }

    fn read_pragma(&mut self, span: Span, line: &[Token]) -> Option<Pragma> {
        let word = |index: usize| line.get(index).map_or("", |&token| self.spelling(token));
        match [word(0), word(1), word(2)] {
            ["OPENCL", "EXTENSION", _] => return self.extension_pragma(span, &line[2..]),
            ["OPENCL" | "STDC", "FP_CONTRACT", "ON" | "DEFAULT"] => return Some(Pragma::FpContract(true)),
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] => return Some(Pragma::FpContract(false)),
            ["OPENCL", "FP_CONTRACT", _] => self.ignore_pragma(span, "`FP_CONTRACT` takes `ON`, `OFF` or `DEFAULT`"),
            ["unroll", ..] => {
                let count = self.expand_line(&line[1..]);
                return Some(Pragma::Unroll(self.plain_count(&count)));
            }
            ["nounroll", ..] => return Some(Pragma::Unroll(Some(1))),
            ["pack", ..] => {
                let operands = self.expand_line(&line[1..]);
                if self.pack(&operands).is_some() {
                    return Some(Pragma::Pack(self.pragmas.pack));
                }
                self.ignore_pragma(span, "`pack` takes `push`, `pop`, or one of 1, 2, 4, 8 and 16, in parentheses");
            }
            ["once", ..] => self.files.mark_once(),
            [action @ ("push_macro" | "pop_macro"), "(", _] if line.len() > 2 => {
                self.save_or_restore_macro(action == "push_macro", line[2]);
            }
            _ => {}
        }
        None
    }

    pub(super) fn ignore_pragma(&mut self, span: Span, reason: &str) {
        self.report(Diagnostic::warning(Rule::InvalidSource, span, format!("this pragma is ignored: {reason}")));
    }

    /// The value of an expression without names in it.
    fn plain_count(&self, tokens: &[Token]) -> Option<u32> {
        if tokens.iter().any(|token| token.kind == TokenKind::Identifier) {
            return None;
        }
        expression::evaluate(tokens, &self.output.symbols, Span::default()).ok()?.try_into().ok()
    }

    fn pack(&mut self, operands: &[Token]) -> Option<()> {
        let [Token { kind: TokenKind::LParen, .. }, inside @ .., Token { kind: TokenKind::RParen, .. }] = operands
        else {
            return None;
        };
        let alignment = match inside {
            [.., last] if last.kind == TokenKind::Number => {
                Some(self.plain_count(&[*last]).filter(|&bytes| bytes == 0 || bytes.is_power_of_two() && bytes <= 16)?)
            }
            _ => None,
        };
        let pragmas = &mut self.pragmas;
        match inside.first().map(|first| first.spelling(&self.output.symbols)) {
            Some("push") => pragmas.pushed_packs.push(pragmas.pack),
            Some("pop") => pragmas.pack = pragmas.pushed_packs.pop().unwrap_or(pragmas.pack),
            Some(_) if alignment.is_none() => return None,
            _ => pragmas.pack = None,
        }
        if let Some(bytes) = alignment {
            pragmas.pack = (bytes != 0).then_some(bytes);
        }
        Some(())
    }

    fn save_or_restore_macro(&mut self, save: bool, string: Token) {
        if string.kind != TokenKind::String {
            return;
        }
        let name = self.unquote(string);
        let name = self.output.symbols.intern(&name);
        let saved = self.pragmas.pushed_macros.entry(name).or_default();
        if save {
            saved.push(self.macros.get(name).cloned());
        } else if let Some(definition) = saved.pop() {
            self.macros.set(name, definition);
        }
    }
}
