//! What the preprocessor hands to the parser.

use crate::{Extension, Interner, Span, Symbol};

macro_rules! token_kinds {
    ($($name:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            /// Keywords too: which words are keywords depends on the language version.
            Identifier,
            /// A preprocessing number, which need not be a valid constant.
            Number,
            /// Spelled with its quotes, prefix and escapes.
            Char,
            /// Spelled like a `Char`. Bytes that are not UTF-8 have become octal escapes.
            String,
            /// The next of [`Preprocessed::pragmas`](crate::Preprocessed::pragmas).
            Pragma,
            /// A stray character or an unclosed quote. The preprocessor reports these and does not pass them on.
            Unknown,
            Eof,
            $($name,)*
        }

        impl TokenKind {
            /// The spelling of a punctuator.
            pub fn punctuator(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some($spelling),)*
                    _ => None,
                }
            }
        }
    };
}

token_kinds! {
    LParen "(" RParen ")" LBracket "[" RBracket "]" LBrace "{" RBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Semicolon ";" Colon ":" Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" PlusPlus "++" MinusMinus "--"
    Amp "&" Pipe "|" Caret "^" Tilde "~" Shl "<<" Shr ">>"
    Bang "!" AmpAmp "&&" PipePipe "||"
    Lt "<" Gt ">" Le "<=" Ge ">=" EqEq "==" Ne "!="
    Eq "=" PlusEq "+=" MinusEq "-=" StarEq "*=" SlashEq "/=" PercentEq "%="
    AmpEq "&=" PipeEq "|=" CaretEq "^=" ShlEq "<<=" ShrEq ">>="
    Hash "#" HashHash "##"
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        const SPACE_BEFORE = 1;
        /// Named a macro while that macro was being expanded, so it is never replaced (C99 6.10.3.4).
        const PAINTED = 1 << 1;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub(crate) flags: Flags,
    /// The spelling of an identifier, number, character or string.
    pub symbol: Symbol,
    pub span: Span,
}

impl Token {
    pub fn new(kind: TokenKind, symbol: Symbol, span: Span) -> Self {
        Self { kind, flags: Flags::empty(), symbol, span }
    }

    pub fn spelling<'a>(&self, symbols: &'a Interner) -> &'a str {
        match self.kind.punctuator() {
            Some(usual) if self.symbol == Symbol::default() => usual,
            _ => symbols.resolve(self.symbol),
        }
    }
}

/// A pragma that matters after preprocessing. Faults in it have been reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pragma {
    /// `OPENCL EXTENSION`, for one of the language's extensions or, with `None`, for `all`.
    Extension { extension: Option<Extension>, enable: bool },
    /// `OPENCL FP_CONTRACT`; the default is on.
    FpContract(bool),
    /// The greatest alignment of members from here on, with `push` and `pop` worked out.
    Pack(Option<u32>),
    /// `unroll` and its count, if it has a plain one. `nounroll` is a count of 1.
    Unroll(Option<u32>),
}
