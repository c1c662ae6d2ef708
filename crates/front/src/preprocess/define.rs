//! `#define` and `#undef`. A macro's body is sorted into [`Piece`]s once, so that using it is mostly copying.

use std::rc::Rc;

use clarify_report::Rule;
use rustc_hash::FxHashMap;

use super::{Preprocessor, predefined};
use crate::token::Flags;
use crate::{Diagnostic, Span, Symbol, TextKind, Token, TokenKind, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Literal,
    /// The argument with this index, after its macros have been replaced.
    Expanded(u32),
    /// The argument as written: an operand of `##`.
    Raw(u32),
    Stringified(u32),
    /// The comma of `, ## __VA_ARGS__`, which goes if there are no such arguments.
    OptionalComma,
    /// `__VA_OPT__`, which governs this many pieces after it.
    Optional(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub(super) token: Token,
    pub(super) role: Role,
    /// Follows `##`.
    pub(super) pasted: bool,
}

/// A macro whose value is computed where it is used.
#[derive(Clone, Copy, Debug)]
pub(super) enum Dynamic {
    File,
    Line,
    Counter,
    HasInclude,
    HasBuiltin,
    /// Asks whether the compiler knows a name.
    Has(fn(&str) -> bool),
}

#[derive(Debug, Default)]
pub(super) struct Macro {
    pub(super) name: Span,
    pub(super) function_like: bool,
    /// The last parameter takes all further arguments.
    pub(super) variadic: bool,
    /// For each parameter, whether its argument's macros must be replaced.
    pub(super) expands: Vec<bool>,
    pub(super) body: Vec<Piece>,
    pub(super) dynamic: Option<Dynamic>,
    pub(super) predefined: bool,
    /// Belongs to this later version. It counts as undefined, yet is replaced as other compilers would.
    pub(super) premature: Option<Version>,
}

impl Macro {
    fn is_same_as(&self, other: &Macro) -> bool {
        let shape = |it: &Macro| (it.function_like, it.variadic, it.expands.len(), it.body.len());
        let key = |piece: &Piece| (piece.token.kind, piece.token.symbol, piece.role, piece.pasted);
        shape(self) == shape(other) && self.body.iter().map(key).eq(other.body.iter().map(key))
    }
}

#[derive(Clone, Default)]
struct Entry {
    definition: Option<Rc<Macro>>,
    /// Its replacement is being read.
    busy: bool,
    ever_defined: bool,
}

/// Indexed by symbol.
#[derive(Default)]
pub(super) struct Macros(Vec<Entry>);

impl Macros {
    pub(super) fn get(&self, name: Symbol) -> Option<&Rc<Macro>> {
        self.0.get(name.index())?.definition.as_ref()
    }

    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        self.get(name).is_some_and(|definition| definition.premature.is_none())
    }

    pub(super) fn was_ever_defined(&self, name: Symbol) -> bool {
        self.0.get(name.index()).is_some_and(|entry| entry.ever_defined)
    }

    pub(super) fn is_busy(&self, name: Symbol) -> bool {
        self.0.get(name.index()).is_some_and(|entry| entry.busy)
    }

    pub(super) fn set_busy(&mut self, name: Symbol, busy: bool) {
        self.0[name.index()].busy = busy;
    }

    pub(super) fn set(&mut self, name: Symbol, definition: Option<Rc<Macro>>) {
        if self.0.len() <= name.index() {
            self.0.resize(name.index() + 1, Entry::default());
        }
        let entry = &mut self.0[name.index()];
        entry.ever_defined |= definition.is_some();
        entry.definition = definition;
    }
}

type Parameters = FxHashMap<Symbol, u32>;
type DefinitionError = (Span, &'static str);

impl Preprocessor<'_> {
    pub(super) fn macro_name(&mut self, directive: Span, name: Option<&Token>) -> Option<Token> {
        let valid = name.filter(|name| name.kind == TokenKind::Identifier && name.symbol != self.words.defined);
        if valid.is_none() {
            self.error(name.map_or(directive, |name| name.span), "expected the name of a macro");
        }
        valid.copied()
    }

    pub(super) fn undefine(&mut self, directive: Span, line: &[Token]) {
        if let Some(name) = self.macro_name(directive, line.first()) {
            self.macros.set(name.symbol, None);
        }
    }

    pub(super) fn define(&mut self, directive: Span, line: &[Token]) {
        let Some(name) = self.macro_name(directive, line.first()) else { return };
        let mut definition = match self.read_macro(name, &line[1..]) {
            Ok(definition) => definition,
            Err((span, message)) => return self.error(span, message),
        };
        if self.files.open.last().is_some_and(|file| file.origin == TextKind::Generated) {
            definition.predefined = true;
            definition.premature = predefined::premature(self.spelling(name), self.language)
                .filter(|_| self.output.sources.file_and_line(name.span).0 == predefined::FILE_NAME);
        }
        self.judge_definition(name, &definition);
        self.macros.set(name.symbol, Some(Rc::new(definition)));
    }

    fn judge_definition(&mut self, name: Token, definition: &Macro) {
        if definition.variadic && self.language.version() < Version::V3_0 {
            let message = "macros with `...` are not part of OpenCL C before 3.0";
            let help = "give the macro a fixed number of parameters, or build with `-cl-std=CL3.0`";
            self.report(Diagnostic::warning(Rule::VariadicMacro, name.span, message).with_help(help).pedantic());
        }
        if let Some(earlier) = self.macros.get(name.symbol).filter(|it| !it.predefined && !it.is_same_as(definition)) {
            let message = format!("the macro `{}` is defined again, differently", self.spelling(name));
            let warning = Diagnostic::warning(Rule::InvalidSource, name.span, message);
            self.report(warning.with_note(earlier.name, "the earlier definition"));
        }
    }

    fn read_macro(&self, name: Token, mut rest: &[Token]) -> Result<Macro, DefinitionError> {
        let mut definition = Macro { name: name.span, ..Macro::default() };
        let mut parameters = Parameters::default();
        if let [open, after @ ..] = rest
            && open.kind == TokenKind::LParen
            && !open.flags.contains(Flags::SPACE_BEFORE)
        {
            let close = after.iter().position(|token| token.kind == TokenKind::RParen);
            let close = close.ok_or((open.span, "the macro's parameters have no `)`"))?;
            definition.function_like = true;
            definition.variadic = self.read_parameters(open.span, &after[..close], &mut parameters)?;
            definition.expands = vec![false; parameters.len()];
            rest = &after[close + 1..];
        }
        self.read_body(rest, &parameters, &mut definition)?;
        for piece in &definition.body {
            match piece.role {
                Role::Expanded(index) => definition.expands[index as usize] = true,
                Role::Optional(_) => definition.expands[parameters.len() - 1] = true,
                _ => {}
            }
        }
        Ok(definition)
    }

    /// Returns whether the list ends in `...`.
    fn read_parameters(
        &self,
        open: Span,
        list: &[Token],
        parameters: &mut Parameters,
    ) -> Result<bool, DefinitionError> {
        use TokenKind::{Comma, Ellipsis, Identifier};
        let mut variadic = false;
        for item in list.split(|token| token.kind == Comma).filter(|_| !list.is_empty()) {
            let span = item.first().map_or(open, |first| first.span);
            let name = match item {
                _ if variadic => return Err((span, "`...` must be the last parameter")),
                [Token { kind: Ellipsis, .. }] => self.words.va_args,
                [name @ Token { kind: Identifier, .. }] => name.symbol,
                [name @ Token { kind: Identifier, .. }, Token { kind: Ellipsis, .. }] => name.symbol,
                _ => return Err((span, "expected the names of parameters, separated by commas")),
            };
            variadic = item.last().is_some_and(|last| last.kind == Ellipsis);
            if parameters.insert(name, parameters.len() as u32).is_some() {
                return Err((span, "the macro has two parameters of this name"));
            }
        }
        Ok(variadic)
    }

    fn read_body(
        &self,
        tokens: &[Token],
        parameters: &Parameters,
        definition: &mut Macro,
    ) -> Result<(), DefinitionError> {
        if let Some(end) =
            [tokens.first(), tokens.last()].into_iter().flatten().find(|end| end.kind == TokenKind::HashHash)
        {
            return Err((end.span, "`##` needs a token on each side"));
        }
        let parameter = |token: &Token| parameters.get(&token.symbol).copied();
        let body = &mut definition.body;
        body.reserve_exact(tokens.len());
        let mut pasted = false;
        // The index of an open `__VA_OPT__` among the pieces, and that of its `)` among the tokens.
        let mut optional: Option<(usize, usize)> = None;
        let mut rest = tokens.iter().enumerate();
        while let Some((at, &token)) = rest.next() {
            if let Some((start, _)) = optional.take_if(|&mut (_, close)| close == at) {
                body[start].role = Role::Optional((body.len() - start - 1) as u32);
                continue;
            }
            let role = match token.kind {
                TokenKind::HashHash => {
                    pasted = true;
                    continue;
                }
                TokenKind::Hash if definition.function_like => {
                    let index = rest.next().and_then(|(_, next)| parameter(next));
                    Role::Stringified(index.ok_or((token.span, "`#` must be followed by a parameter of the macro"))?)
                }
                _ if definition.variadic && token.symbol == self.words.va_opt => {
                    let length = bracketed_length(&tokens[at + 1..]).filter(|_| optional.is_none());
                    optional = Some((body.len(), at + length.ok_or((token.span, "malformed `__VA_OPT__`"))?));
                    rest.next();
                    Role::Optional(0)
                }
                _ => match parameter(&token) {
                    None => Role::Literal,
                    Some(index)
                        if pasted || tokens.get(at + 1).is_some_and(|next| next.kind == TokenKind::HashHash) =>
                    {
                        Role::Raw(index)
                    }
                    Some(index) => Role::Expanded(index),
                },
            };
            let is_rest = definition.variadic && role == Role::Raw(parameters.len() as u32 - 1);
            if let Some(comma) = body.last_mut().filter(|last| pasted && is_rest && last.token.kind == TokenKind::Comma)
            {
                comma.role = Role::OptionalComma;
                pasted = false;
            }
            body.push(Piece { token, role, pasted: std::mem::take(&mut pasted) });
        }
        Ok(())
    }
}

/// How many tokens the brackets that `tokens` starts with take up.
fn bracketed_length(tokens: &[Token]) -> Option<usize> {
    tokens.first().filter(|first| first.kind == TokenKind::LParen)?;
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.kind == TokenKind::LParen) - i32::from(token.kind == TokenKind::RParen);
        depth == 0
    });
    Some(close? + 1)
}
