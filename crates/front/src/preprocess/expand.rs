//! Macro replacement and rescanning (C99 6.10.3), without recursion.
//!
//! A replacement is pushed on one stack of pending tokens, and its macro is busy until the stack has sunk below it.
//! The name of a busy macro is painted as it is read, and so is never replaced. To expand an argument or a directive's
//! line on its own, it is pushed on top of an end-of-input token, beyond which nothing reads.

use std::ops::Range;
use std::rc::Rc;

use clarify_report::Rule;

use super::Preprocessor;
use super::define::Macro;
use crate::token::Flags;
use crate::{Diagnostic, Span, Symbol, Token, TokenKind, limits};

/// Macros can take any time without giving a token, so what they copy on the way is limited too.
const MOST_WORK: usize = 12 * limits::EXPANDED_TOKENS;
/// What one replacement costs, in copied tokens. This bounds the source map's record of them.
const REPLACEMENT_WORK: usize = 12;

#[derive(Default)]
pub(super) struct Expansion {
    /// The next token is last.
    pub(super) pending: Vec<Token>,
    /// Each busy macro, and the height of `pending` below its replacement.
    busy: Vec<(Symbol, usize)>,
    /// Calls whose arguments are being expanded, the innermost last.
    calls: Vec<Call>,
    pub(super) arguments: Vec<Argument>,
    /// The tokens of `arguments`.
    pub(super) held: Vec<Token>,
    /// A macro with a space before it gave nothing.
    owed_space: bool,
    work: usize,
    pub(super) counter: u32,
}

#[derive(Clone)]
pub(super) struct Argument {
    pub(super) raw: Range<usize>,
    pub(super) expanded: Range<usize>,
}

pub(super) struct Call {
    pub(super) name: Token,
    pub(super) definition: Rc<Macro>,
    /// Where its part of `arguments` starts.
    pub(super) first_argument: usize,
    first_held: usize,
    /// How many of its arguments have been expanded, or need not be.
    done: usize,
}

impl Expansion {
    pub(super) fn discard(&mut self) {
        self.pending.clear();
        self.calls.clear();
    }

    fn push_end(&mut self) {
        self.pending.push(Token::new(TokenKind::Eof, Symbol::default(), Span::default()));
    }

    fn release(&mut self, call: &Call) {
        self.arguments.truncate(call.first_argument);
        self.held.truncate(call.first_held);
    }
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn next_unexpanded(&mut self) -> Token {
        let expansion = &mut self.expansion;
        while let Some(&(name, floor)) = expansion.busy.last()
            && floor >= expansion.pending.len()
        {
            expansion.busy.pop();
            self.macros.set_busy(name, false);
        }
        let mut token = match expansion.pending.pop() {
            Some(token) => token,
            None => self.next_from_file(),
        };
        if self.macros.is_busy(token.symbol) {
            token.flags |= Flags::PAINTED;
        }
        if std::mem::take(&mut self.expansion.owed_space) {
            token.flags |= Flags::SPACE_BEFORE;
        }
        token
    }

    pub(super) fn take_unexpanded(&mut self, kind: TokenKind) -> Option<Token> {
        let token = self.next_unexpanded();
        if token.kind != kind {
            self.expansion.pending.push(token);
        }
        (token.kind == kind).then_some(token)
    }

    #[inline]
    pub(super) fn next_expanded(&mut self) -> Token {
        let outer_calls = self.expansion.calls.len();
        loop {
            let mut token = self.next_unexpanded();
            if let Some(definition) = self.macros.get(token.symbol).filter(|_| !token.flags.contains(Flags::PAINTED)) {
                match self.invoke(token, definition.clone()) {
                    Some(result) => token = result,
                    None => continue,
                }
            }
            if self.expansion.calls.len() <= outer_calls {
                return token;
            } else if token.kind == TokenKind::Eof {
                self.finish_argument();
            } else {
                self.expansion.held.push(token);
            }
        }
    }

    pub(super) fn expand_line(&mut self, line: &[Token]) -> Vec<Token> {
        self.expand_line_with(line, |_, token| token)
    }

    /// `operator` sees each resulting token, and may read on from there to replace it.
    pub(super) fn expand_line_with(&mut self, line: &[Token], operator: fn(&mut Self, Token) -> Token) -> Vec<Token> {
        self.expansion.push_end();
        self.expansion.pending.extend(line.iter().rev());
        let mut result = Vec::with_capacity(line.len());
        loop {
            match self.next_expanded() {
                Token { kind: TokenKind::Eof, .. } => return result,
                token if result.len() >= limits::EXPANDED_TOKENS => self.refuse_expansion(token.span),
                token => result.push(operator(self, token)),
            }
        }
    }

    /// Starts replacing a macro's name. Returns a token only if that stands in its place as it is.
    fn invoke(&mut self, name: Token, definition: Rc<Macro>) -> Option<Token> {
        if let Some(dynamic) = definition.dynamic {
            return Some(self.dynamic_value(dynamic, name));
        }
        if definition.function_like && self.take_unexpanded(TokenKind::LParen).is_none() {
            return Some(name);
        }
        if let Some(version) = definition.premature {
            let message = format!("`{}` is not predefined before OpenCL C {version}", self.spelling(name));
            let help = format!("define it yourself, or build with `-cl-std=CL{version}`");
            self.report(Diagnostic::warning(Rule::LanguageVersion, name.span, message).with_help(help).pedantic());
        }
        let Expansion { arguments, held, .. } = &self.expansion;
        let call = Call { name, definition, first_argument: arguments.len(), first_held: held.len(), done: 0 };
        if !call.definition.function_like || self.collect_arguments(&call) && self.match_parameters(&call) {
            self.advance_call(call);
        } else {
            self.expansion.release(&call);
        }
        None
    }

    /// Reads up to the closing parenthesis, and returns whether there was one.
    fn collect_arguments(&mut self, call: &Call) -> bool {
        let Macro { variadic, expands, .. } = &*call.definition;
        let commas_end_at = if *variadic { call.first_argument + expands.len() - 1 } else { usize::MAX };
        let mut start = call.first_held;
        let mut depth = 0usize;
        loop {
            let token = self.next_unexpanded();
            let Expansion { arguments, held, pending, .. } = &mut self.expansion;
            let closes = depth == 0 && token.kind == TokenKind::RParen;
            if closes || depth == 0 && token.kind == TokenKind::Comma && arguments.len() < commas_end_at {
                arguments.push(Argument { raw: start..held.len(), expanded: start..held.len() });
                start = held.len();
                if closes {
                    return self.afford(start - call.first_held, call.name.span);
                }
                continue;
            }
            match token.kind {
                TokenKind::LParen => depth += 1,
                TokenKind::RParen => depth -= 1,
                TokenKind::Eof => {
                    pending.push(token);
                    self.error(call.name.span, format!("the arguments of `{}` have no `)`", self.spelling(call.name)));
                    return false;
                }
                _ if held.len() > limits::EXPANDED_TOKENS => return self.afford(0, call.name.span),
                _ => {}
            }
            held.push(token);
        }
    }

    fn match_parameters(&mut self, call: &Call) -> bool {
        let arguments = &mut self.expansion.arguments;
        let wanted = call.definition.expands.len();
        let given = arguments.len() - call.first_argument;
        if call.definition.variadic && given + 1 == wanted {
            arguments.push(Argument { raw: 0..0, expanded: 0..0 });
        } else if given != wanted && !(wanted == 0 && given == 1 && arguments[call.first_argument].raw.is_empty()) {
            let least = if call.definition.variadic { "at least " } else { "" };
            let wanted = wanted - usize::from(call.definition.variadic);
            let plural = if wanted == 1 { "" } else { "s" };
            let name = self.spelling(call.name);
            let message = format!("the macro `{name}` takes {least}{wanted} argument{plural}, not {given}");
            self.report(Diagnostic::invalid(call.name.span, message).with_note(call.definition.name, "defined here"));
            return false;
        }
        true
    }

    fn finish_argument(&mut self) {
        if let Some(mut call) = self.expansion.calls.pop() {
            self.expansion.arguments[call.first_argument + call.done].expanded.end = self.expansion.held.len();
            call.done += 1;
            self.advance_call(call);
        }
    }

    /// Starts on the next argument that has macros to replace, or after the last one replaces the call.
    fn advance_call(&mut self, mut call: Call) {
        let expansion = &mut self.expansion;
        while let Some(&expands) = call.definition.expands.get(call.done) {
            let argument = &mut expansion.arguments[call.first_argument + call.done];
            let raw = argument.raw.clone();
            if expands && expansion.held[raw.clone()].iter().any(|token| self.macros.get(token.symbol).is_some()) {
                if expansion.calls.len() >= limits::NESTING {
                    let message = format!("macro calls nest deeper than the limit of {}", limits::NESTING);
                    return self.abandon(call.name.span, message);
                }
                argument.expanded.start = expansion.held.len();
                expansion.push_end();
                expansion.pending.extend(expansion.held[raw].iter().rev());
                return expansion.calls.push(call);
            }
            call.done += 1;
        }
        self.replace(&call);
        self.expansion.release(&call);
    }

    fn replace(&mut self, call: &Call) {
        let floor = self.expansion.pending.len();
        if !self.afford(REPLACEMENT_WORK + call.definition.body.len(), call.name.span) || !self.substitute(call) {
            return;
        }
        let space = call.name.flags.contains(Flags::SPACE_BEFORE);
        let replacement = &mut self.expansion.pending[floor..];
        match replacement.first_mut() {
            Some(first) => first.flags.set(Flags::SPACE_BEFORE, space),
            None => self.expansion.owed_space = space,
        }
        replacement.reverse();
        self.expansion.busy.push((call.name.symbol, floor));
        self.macros.set_busy(call.name.symbol, true);
    }

    /// Accounts for copying so many tokens or bytes. False if preprocessing has been abandoned.
    pub(super) fn afford(&mut self, amount: usize, span: Span) -> bool {
        let Expansion { work, pending, held, .. } = &mut self.expansion;
        *work += amount;
        if *work > MOST_WORK || pending.len() + held.len() > limits::EXPANDED_TOKENS {
            self.refuse_expansion(span);
        }
        !self.output.abandoned
    }

    #[cold]
    pub(super) fn refuse_expansion(&mut self, span: Span) {
        let millions = limits::EXPANDED_TOKENS / 1_000_000;
        self.abandon(span, format!("the source expands to more than the limit of {millions} million tokens"));
    }
}
