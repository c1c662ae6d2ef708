//! Builds one macro's replacement from its body and arguments, with `#` and `##`.

use std::ops::Range;

use super::Preprocessor;
use super::define::{Piece, Role};
use super::directive::escape;
use super::expand::Call;
use crate::token::Flags;
use crate::{Span, Token, TokenKind, lexer};

impl Preprocessor<'_> {
    /// Appends the replacement to the pending tokens, in reading order. False if preprocessing has been abandoned.
    pub(super) fn substitute(&mut self, call: &Call) -> bool {
        let expansion = self.output.sources.add_expansion(call.name.span, call.definition.name);
        // Where the operand that a `##` would extend begins.
        let mut operand = self.expansion.pending.len();
        let mut pieces = call.definition.body.iter();
        let mut joins_optional = false;
        let mut owed_space = Flags::empty();
        while let Some(&Piece { mut token, role, pasted }) = pieces.next() {
            token.span.expansion = expansion;
            let start = self.expansion.pending.len();
            let pasted = pasted | std::mem::take(&mut joins_optional);
            if !pasted {
                operand = start;
                token.flags |= std::mem::take(&mut owed_space);
            }
            match role {
                Role::Literal => self.expansion.pending.push(token),
                Role::Optional(0) => {}
                Role::Optional(_) if !self.last_argument().is_empty() => joins_optional = pasted,
                Role::Optional(length) => _ = pieces.nth(length as usize - 1),
                _ => self.push_operand(call, token, role),
            }
            if start == self.expansion.pending.len() && !pasted {
                owed_space = token.flags & Flags::SPACE_BEFORE;
            } else if operand < start && start < self.expansion.pending.len() {
                self.paste(start, token.span);
            }
            if self.output.abandoned {
                self.expansion.discard();
                return false;
            }
        }
        true
    }

    /// The variable arguments of the call being replaced.
    fn last_argument(&self) -> Range<usize> {
        self.expansion.arguments.last().map_or(0..0, |argument| argument.expanded.clone())
    }

    fn push_operand(&mut self, call: &Call, token: Token, role: Role) {
        let argument = |index: u32| self.expansion.arguments[call.first_argument + index as usize].clone();
        match role {
            Role::Expanded(index) => self.push_argument(argument(index).expanded, token),
            Role::Raw(index) => self.push_argument(argument(index).raw, token),
            Role::Stringified(index) => self.push_string(argument(index).raw, token),
            Role::OptionalComma if self.last_argument().is_empty() => {}
            _ => self.expansion.pending.push(token),
        }
    }

    fn push_argument(&mut self, argument: Range<usize>, parameter: Token) {
        if argument.is_empty() || !self.afford(argument.len(), parameter.span) {
            return;
        }
        let pending = &mut self.expansion.pending;
        let start = pending.len();
        pending.extend_from_slice(&self.expansion.held[argument]);
        pending[start].flags.set(Flags::SPACE_BEFORE, parameter.flags.contains(Flags::SPACE_BEFORE));
    }

    fn push_string(&mut self, argument: Range<usize>, hash: Token) {
        let text = self.text_with(&self.expansion.held[argument], |kind, spelling, text| match kind {
            TokenKind::String | TokenKind::Char => text.push_str(&escape(spelling)),
            _ => text.push_str(spelling),
        });
        let text = format!("\"{text}\"");
        if !self.afford(text.len(), hash.span) {
            return;
        }
        match self.single_token(&text, hash) {
            Some(string) => self.expansion.pending.push(string),
            None => self.error(hash.span, "`#` does not give a valid string here"),
        }
    }

    /// Joins the pending token at `right` to the one before it.
    fn paste(&mut self, right: usize, operator: Span) {
        let (first, second) = (self.expansion.pending[right - 1], self.expansion.pending[right]);
        let text = [self.spelling(first), self.spelling(second)].concat();
        if !self.afford(text.len(), operator) {
            return;
        }
        // The result is spelled nowhere, so it stands for the operand in the macro's body.
        match self.single_token(&text, Token { span: operator, ..first }) {
            Some(joined) => {
                self.expansion.pending.remove(right);
                self.expansion.pending[right - 1] = joined;
            }
            None => self.error(operator, format!("`##` gives `{text}`, which is not one token")),
        }
    }

    /// The token that `text` spells, standing where `place` does.
    pub(super) fn single_token(&mut self, text: &str, place: Token) -> Option<Token> {
        let (kind, length) = lexer::scan(text.as_bytes());
        (length == text.len() && !matches!(kind, TokenKind::Unknown | TokenKind::Eof)).then(|| Token {
            kind,
            symbol: lexer::spell(kind, text.as_bytes(), &mut self.output.symbols),
            flags: place.flags & Flags::SPACE_BEFORE,
            span: place.span,
        })
    }
}
