//! Functions and variables.

use super::{ExprId, StmtId, VariableId};
use crate::Span;
use crate::types::{Qualifiers, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// `static`, or without a name at program scope.
    Internal,
    External,
    /// A function whose every declaration is plain `inline`. Several units may define it.
    Inline,
}

/// All the declarations of one function, merged.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Box<str>,
    /// The name, or for an `overloadable` function [`Types::overload_name`](crate::types::Types::overload_name).
    pub link_name: Box<str>,
    pub linkage: Linkage,
    pub is_kernel: bool,
    pub result: Type,
    /// Those of the definition, if there is one.
    pub params: Vec<Parameter>,
    /// `None` if it is defined in another unit, or nowhere.
    pub body: Option<StmtId>,
    /// Every [`Storage::Automatic`] and [`Storage::WorkGroup`] variable of the body, temporaries included. A jump can
    /// pass over a declaration, so make room for them on entry.
    pub locals: Vec<VariableId>,
    pub attributes: FunctionAttributes,
    /// Where its declarations say `inline`.
    pub inline_keywords: Vec<Span>,
    /// The name in the definition, or else in the first declaration.
    pub span: Span,
}

/// The variable has the name, the type and `restrict`; a pointer's type has the other qualifiers, an image's the access.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub variable: VariableId,
    /// For a kernel, as `CL_KERNEL_ARG_TYPE_NAME` wants it: typedef names kept, no qualifiers, `uint*` for
    /// `unsigned int *`, the packet type for a pipe. Empty for other functions.
    pub type_name: Box<str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionAttributes {
    pub overloadable: bool,
    pub inlining: Inlining,
    pub reqd_work_group_size: Option<[u64; 3]>,
    pub work_group_size_hint: Option<[u64; 3]>,
    pub vec_type_hint: Option<Type>,
    /// From `intel_reqd_sub_group_size`.
    pub reqd_sub_group_size: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Unspecified,
    Always,
    Never,
}

/// One form of a built-in function that the unit calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Builtin {
    pub name: Box<str>,
    /// For `printf`, only the format: further arguments have had the default promotions.
    pub params: Box<[Type]>,
    pub result: Type,
}

/// An object: named, or a string literal, a compound literal or a temporary.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Empty if it has none. Only names with [`Linkage::External`] are unique.
    pub name: Box<str>,
    pub ty: Type,
    pub quals: Qualifiers,
    pub align: u64,
    pub storage: Storage,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Storage {
    /// Private, and set by the caller.
    Parameter,
    /// Private. The initialiser runs each time its [`Declare`](super::StmtKind::Declare) statement or
    /// [`Temporary`](super::ExprKind::Temporary) expression is reached.
    Automatic(Option<Initializer>),
    /// A `local` variable of a kernel.
    WorkGroup,
    /// In `constant` or `global` memory for as long as the program lives, wherever it was declared. It has no data if
    /// it is only declared `extern`.
    Static { linkage: Linkage, data: Option<Data> },
}

#[derive(Clone, Debug)]
pub enum Initializer {
    /// A value of the variable's own type.
    Value(ExprId),
    /// Fill an array, struct or union with zeros, then evaluate and store the parts in order. They may overlap.
    Parts(Box<[InitializerPart]>),
}

#[derive(Clone, Copy, Debug)]
pub struct InitializerPart {
    /// In bytes from the start of the variable.
    pub offset: u64,
    /// A scalar, vector, pointer or whole record; never an array.
    pub value: ExprId,
}

/// The first contents of a static object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    /// Little-endian. It may be shorter than the object, whose remainder is zero.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// The pointer at `offset`, whose bytes are zero in the data, points `addend` bytes into `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub target: VariableId,
    pub addend: i64,
}
