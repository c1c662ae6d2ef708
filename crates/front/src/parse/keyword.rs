//! Keywords. The names of built-in types are not among them: they behave like typedefs.

use super::Parser;
use crate::TokenKind;
use crate::syntax::{StorageClass, TagKind, TypeWord};
use crate::types::{Access, AddressSpace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Storage(StorageClass),
    Type(TypeWord),
    Tag(TagKind),
    Space(AddressSpace),
    Access(Access),
    Const,
    Volatile,
    Restrict,
    Inline,
    Kernel,
    Pipe,
    Typeof,
    AutoType,
    /// A qualifier of CUDA.
    Cuda,
    Attribute,
    Alignas,
    NoReturn,
    Extension,
    StaticAssert,
    Asm,
    If,
    Else,
    While,
    Do,
    For,
    Switch,
    Case,
    Default,
    Break,
    Continue,
    Goto,
    Return,
    Sizeof,
    Alignof,
    VecStep,
    Generic,
    Boolean(bool),
    FunctionName,
    Offsetof,
    AsType,
    ConvertVector,
    TypesCompatible,
}

impl Keyword {
    pub fn from_word(word: &str) -> Option<Keyword> {
        use Keyword::*;
        Some(match word {
            "typedef" => Storage(StorageClass::Typedef),
            "static" => Storage(StorageClass::Static),
            "extern" => Storage(StorageClass::Extern),
            "auto" => Storage(StorageClass::Auto),
            "register" => Storage(StorageClass::Register),
            "signed" | "__signed" | "__signed__" => Type(TypeWord::Signed),
            "unsigned" => Type(TypeWord::Unsigned),
            "short" => Type(TypeWord::Short),
            "long" => Type(TypeWord::Long),
            "void" => Type(TypeWord::Void),
            "bool" | "_Bool" => Type(TypeWord::Bool),
            "char" => Type(TypeWord::Char),
            "int" => Type(TypeWord::Int),
            "float" => Type(TypeWord::Float),
            "double" => Type(TypeWord::Double),
            "struct" => Tag(TagKind::Struct),
            "union" => Tag(TagKind::Union),
            "enum" => Tag(TagKind::Enum),
            "private" | "__private" => Space(AddressSpace::Private),
            "global" | "__global" => Space(AddressSpace::Global),
            "constant" | "__constant" => Space(AddressSpace::Constant),
            "local" | "__local" => Space(AddressSpace::Local),
            "generic" | "__generic" => Space(AddressSpace::Generic),
            "read_only" | "__read_only" => Access(self::Access::ReadOnly),
            "write_only" | "__write_only" => Access(self::Access::WriteOnly),
            "read_write" | "__read_write" => Access(self::Access::ReadWrite),
            "const" | "__const" | "__const__" => Const,
            "volatile" | "__volatile" | "__volatile__" => Volatile,
            "restrict" | "__restrict" | "__restrict__" => Restrict,
            "inline" | "__inline" | "__inline__" => Inline,
            "kernel" | "__kernel" => Kernel,
            "pipe" => Pipe,
            "typeof" | "__typeof" | "__typeof__" => Typeof,
            "__auto_type" => AutoType,
            "__global__" | "__device__" | "__host__" | "__shared__" | "__constant__" | "__forceinline__" => Cuda,
            "__attribute" | "__attribute__" => Attribute,
            "_Alignas" => Alignas,
            "_Noreturn" => NoReturn,
            "__extension__" => Extension,
            "_Static_assert" => StaticAssert,
            "asm" | "__asm" | "__asm__" => Asm,
            "if" => If,
            "else" => Else,
            "while" => While,
            "do" => Do,
            "for" => For,
            "switch" => Switch,
            "case" => Case,
            "default" => Default,
            "break" => Break,
            "continue" => Continue,
            "goto" => Goto,
            "return" => Return,
            "sizeof" => Sizeof,
            "_Alignof" | "__alignof" | "__alignof__" => Alignof,
            "vec_step" => VecStep,
            "_Generic" => Generic,
            "true" => Boolean(true),
            "false" => Boolean(false),
            "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => FunctionName,
            "__builtin_offsetof" => Offsetof,
            "__builtin_astype" | "__clarify_astype" => AsType,
            "__builtin_convertvector" => ConvertVector,
            "__builtin_types_compatible_p" => TypesCompatible,
            _ => return None,
        })
    }

    pub fn is_specifier(self) -> bool {
        use Keyword::*;
        matches!(self, Storage(_) | Type(_) | Tag(_) | Space(_) | Access(_) | Const | Volatile | Restrict)
            || matches!(self, Inline | Kernel | Pipe | Typeof | AutoType | Cuda | Attribute | Alignas | NoReturn)
    }

    /// Whether it is an ordinary name in C, when spelled without underscores.
    fn is_contextual(self) -> bool {
        use Keyword::*;
        matches!(self, Space(_) | Access(_) | Kernel | Pipe | Typeof | Asm)
    }
}

impl Parser<'_, '_> {
    pub(super) fn keyword(&self) -> Option<Keyword> {
        self.keyword_ahead(0)
    }

    /// A word like `local` is taken as a name where no qualifier can stand, so that `float local = 0;` is one fault.
    pub(super) fn keyword_ahead(&self, distance: usize) -> Option<Keyword> {
        let token = self.ahead(distance);
        if token.kind != TokenKind::Identifier {
            return None;
        }
        let keyword = self.keywords[token.symbol.index()]?;
        if !keyword.is_contextual() || self.sema.symbols[token.symbol].starts_with('_') {
            return Some(keyword);
        }
        let is_free = self.sema.scopes.get(token.symbol).is_none();
        let acts_as_keyword = match self.ahead(distance + 1).kind {
            TokenKind::Identifier => !self.sema.is_type_name(token.symbol),
            TokenKind::Star => is_free,
            TokenKind::LParen => is_free && !matches!(keyword, Keyword::Kernel | Keyword::Pipe),
            _ => false,
        };
        acts_as_keyword.then_some(keyword)
    }

    pub(super) fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.keyword() == Some(keyword);
        if found {
            self.bump();
        }
        found
    }
}
