//! The C99 preprocessor.
//!
//! Tokens are pulled through three stages: [`directive`] reads the open files and obeys what starts with `#`,
//! [`expand`] replaces macros, and [`Preprocessor::run`] collects the result. No stage recurses on the input, and
//! everything that an input can make grow is held to the [`limits`].

mod conditional;
mod define;
mod directive;
mod dynamic;
mod expand;
mod expression;
mod extension;
mod guarded;
mod include;
mod pragma;
mod predefined;
mod substitute;

pub use include::{NoIncludes, Resolver};
pub use predefined::predefined_macro_needs;
use rustc_hash::FxHashSet;

use crate::{Diagnostic, Interner, Language, Pragma, SourceMap, Span, Symbol, TextKind, Token, TokenKind, limits};

/// A file with this many errors is not OpenCL C at all.
const MOST_ERRORS: usize = 100;
/// A macro can repeat a warning millions of times.
const MOST_WARNINGS: usize = 10_000;

#[derive(Debug, Default)]
pub struct Preprocessed {
    /// Ends with one [`TokenKind::Eof`](crate::TokenKind::Eof).
    pub tokens: Vec<Token>,
    /// One for each [`TokenKind::Pragma`](crate::TokenKind::Pragma) token, in order.
    pub pragmas: Vec<Pragma>,
    pub symbols: Interner,
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
    /// The tokens that name a built-in under its own `__has_builtin` test.
    pub guarded_builtins: FxHashSet<Span>,
    /// A limit was passed or a header is missing, so there are no tokens to parse.
    pub abandoned: bool,
}

/// Preprocesses the file `name`, whose folder is searched first for `#include "..."`.
pub fn preprocess(name: &str, source: &[u8], language: &Language, resolver: &mut dyn Resolver) -> Preprocessed {
    let mut output = Preprocessed::default();
    let mut preprocessor = Preprocessor {
        language,
        words: Words::new(&mut output.symbols),
        output,
        files: include::Files::new(resolver),
        macros: Default::default(),
        expansion: Default::default(),
        conditionals: Vec::new(),
        pragmas: Default::default(),
        extensions: Default::default(),
        guards: Default::default(),
        errors: 0,
    };
    // The file opened last is read first.
    preprocessor.open_text(name, source, TextKind::Main);
    for option in language.options().macros.iter().rev() {
        preprocessor.open_text("<options>", predefined::directive_for(option).as_bytes(), TextKind::Generated);
    }
    preprocessor.open_text(predefined::FILE_NAME, predefined::text(language).as_bytes(), TextKind::Generated);
    preprocessor.define_dynamic_macros();
    preprocessor.run();
    preprocessor.output
}

struct Preprocessor<'a> {
    language: &'a Language,
    words: Words,
    output: Preprocessed,
    files: include::Files<'a>,
    macros: define::Macros,
    expansion: expand::Expansion,
    conditionals: Vec<conditional::Conditional>,
    pragmas: pragma::Pragmas,
    extensions: extension::Doubts,
    guards: guarded::Guards,
    errors: usize,
}

/// Identifiers that are looked for among all others.
struct Words {
    defined: Symbol,
    pragma_operator: Symbol,
    va_args: Symbol,
    va_opt: Symbol,
}

impl Words {
    fn new(symbols: &mut Interner) -> Self {
        Self {
            defined: symbols.intern("defined"),
            pragma_operator: symbols.intern("_Pragma"),
            va_args: symbols.intern("__VA_ARGS__"),
            va_opt: symbols.intern("__VA_OPT__"),
        }
    }
}

impl Preprocessor<'_> {
    fn run(&mut self) {
        let end = loop {
            let token = self.next_expanded();
            match token.kind {
                TokenKind::Eof => break token,
                TokenKind::Unknown => self.report_stray(token),
                TokenKind::Pragma => self.emit_pragma(token),
                _ if token.symbol == self.words.pragma_operator => self.pragma_operator(token),
                _ if self.output.tokens.len() >= limits::EXPANDED_TOKENS => self.refuse_expansion(token.span),
                _ => self.output.tokens.push(token),
            }
        };
        if self.output.abandoned {
            self.output.tokens = Vec::new();
            self.output.pragmas.clear();
        } else {
            self.settle_extension_doubts();
            self.output.guarded_builtins = self.guarded_builtins();
        }
        let last = self.output.tokens.last().map_or(end.span, |last| self.output.sources.outermost(last.span).after());
        self.output.tokens.push(Token { span: last, ..end });
    }

    fn report_stray(&mut self, token: Token) {
        let message = match self.spelling(token).trim_start_matches('L').as_bytes() {
            [b'"', ..] => "this string is never closed".to_owned(),
            [b'\'', ..] => "this character constant is never closed".to_owned(),
            _ => format!("stray `{}` in the program", self.spelling(token).replace(char::is_control, "\u{FFFD}")),
        };
        self.error(token.span, message);
    }

    fn spelling(&self, token: Token) -> &str {
        token.spelling(&self.output.symbols)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.output.abandoned || !diagnostic.stops_build && self.output.diagnostics.len() >= MOST_WARNINGS {
            return;
        }
        self.errors += usize::from(diagnostic.stops_build);
        let span = diagnostic.span;
        self.output.diagnostics.push(diagnostic);
        if self.errors == MOST_ERRORS {
            self.abandon(span, "too many errors; the rest of the source is not read");
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::invalid(span, message));
    }

    /// Reports an error after which every stage gives only the end of input.
    fn abandon(&mut self, span: Span, message: impl Into<String>) {
        self.error(span, message);
        self.output.abandoned = true;
        self.files.close_all();
        self.expansion.discard();
    }
}
