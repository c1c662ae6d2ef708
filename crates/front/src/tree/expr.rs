//! Expressions.
//!
//! An expression is either a *place*, which names an object and reads nothing, or a *value*. Operands are values
//! unless their field is called `place` or is said to be one. Structs and unions can be values; arrays cannot.

use super::{BuiltinId, ExprId, FunctionId, StmtId, VariableId};
use crate::Span;
use crate::types::{Qualifiers, Type};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// For a place, the qualifiers of its object. `None` for a value.
    pub place: Option<Qualifiers>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Error,
    /// An integer or `bool`, extended to 64 bits as its type's sign says.
    Int(u64),
    /// Already rounded to its type.
    Float(f64),
    /// All bits zero: a null pointer, event or queue.
    Null,

    /// A place. A string literal is one of these too.
    Variable(VariableId),
    /// A place: runs the initialiser of an automatic variable without a name, and is that variable.
    Temporary(VariableId),
    /// The place that a pointer points at. `a[i]` is this around a [`ExprKind::PointerOffset`].
    Deref(ExprId),
    /// A place inside a struct or union: its field number `field`, `offset` bytes in.
    Member {
        place: ExprId,
        field: u32,
        offset: u64,
    },
    /// Components of a vector; a scalar if there is one. A place if `vector` is, and then `vector` is no swizzle.
    Swizzle {
        vector: ExprId,
        components: Swizzle,
    },
    /// One component, chosen by an integer at run time. A place if `vector` is, and then `vector` is no swizzle.
    Component {
        vector: ExprId,
        index: ExprId,
    },

    /// The value in a place.
    Load(ExprId),
    /// A pointer to a place, which is no swizzle or component. An array decays to this too, typed as a pointer to its
    /// first element.
    AddressOf(ExprId),
    /// To the type of this node.
    Cast(CastKind, ExprId),
    /// Scalars and vectors of this vector's component type, in order, that make up exactly its components.
    Vector(Box<[ExprId]>),

    Unary(UnaryOp, ExprId),
    /// Both operands have the type of this node, shift counts too. `contract` is set on floating operations where
    /// `FP_CONTRACT` is on.
    Binary {
        op: BinaryOp,
        lhs: ExprId,
        rhs: ExprId,
        contract: bool,
    },
    /// Operands of one type. Scalars, pointers and opaque handles give an `int` 0 or 1; vectors give 0 or -1 in signed
    /// components of the same size.
    Compare {
        op: CompareOp,
        lhs: ExprId,
        rhs: ExprId,
    },
    /// Short-circuit on two `bool`s, giving a `bool`. On vectors `&&` and `||` become comparisons and bit operations.
    Logical {
        op: LogicalOp,
        lhs: ExprId,
        rhs: ExprId,
    },
    /// Steps by `index` times [`Types::size`](crate::types::Types::size) of the pointee, backwards if `subtract`. The
    /// index keeps its own promoted integer type, to be extended as that type's sign says.
    PointerOffset {
        pointer: ExprId,
        index: ExprId,
        subtract: bool,
    },
    /// In elements, between pointers of one type.
    PointerDifference {
        lhs: ExprId,
        rhs: ExprId,
    },

    /// Stores a value of the place's type, and gives that value.
    Assign {
        place: ExprId,
        value: ExprId,
    },
    /// `place op= value`, and `++` and `--` too. Evaluates the place once, converts what it holds to `computation` as
    /// [`CastKind::Numeric`] does, applies `op` with `value` (of that type), converts back and stores. If `computation`
    /// is a pointer, `op` adds or subtracts an index as [`ExprKind::PointerOffset`] does. Gives the stored value, or
    /// the old one if `postfix`.
    Update {
        op: BinaryOp,
        place: ExprId,
        value: ExprId,
        computation: Type,
        postfix: bool,
        contract: bool,
    },

    /// Evaluates one arm, as a `bool` says. Both have the type of this node, which may be `void` or a record.
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// `?:` on a vector of integers as wide as the result's components: evaluates all three, and takes from `then`
    /// where the condition's top bit is set.
    Select {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// Evaluates both and gives the second.
    Comma(ExprId, ExprId),
    /// The arguments have the parameters' types.
    Call {
        function: FunctionId,
        args: Box<[ExprId]>,
    },
    BuiltinCall {
        builtin: BuiltinId,
        args: Box<[ExprId]>,
    },
    /// `({ body; result; })`, which is `void` without a result.
    Statements {
        body: StmtId,
        result: Option<ExprId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastKind {
    /// Between two scalar types, or two vectors of one length, as in C. To `bool` it is `!= 0`.
    Numeric,
    /// A scalar of the component type, into every component.
    Splat,
    /// `as_type`: the same bytes. A vector of three counts as one of four whose last component is unspecified.
    Reinterpret,
    /// To another pointee type in the same address space.
    Pointer,
    /// To or from the generic address space, and perhaps to another pointee type.
    AddressSpace,
    /// To `size_t`.
    PointerToInt,
    /// From `size_t`.
    IntToPointer,
    /// Whether it is not null.
    PointerToBool,
    /// From the `CLK_*` bits in a `uint`.
    IntToSampler,
    /// Evaluates a value and drops it.
    ToVoid,
}

/// The operand has the type of the node. `!x` is `x == 0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Complement,
}

/// Signedness comes from the type. A shift uses only as many low bits of its count as index the left operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum BinaryOp {
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Sub,
    #[strum(serialize = "*")]
    Mul,
    #[strum(serialize = "/")]
    Div,
    #[strum(serialize = "%")]
    Rem,
    #[strum(serialize = "&")]
    And,
    #[strum(serialize = "|")]
    Or,
    #[strum(serialize = "^")]
    Xor,
    #[strum(serialize = "<<")]
    Shl,
    #[strum(serialize = ">>")]
    Shr,
}

/// Only `Ne` holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum CompareOp {
    #[strum(serialize = "==")]
    Eq,
    #[strum(serialize = "!=")]
    Ne,
    #[strum(serialize = "<")]
    Lt,
    #[strum(serialize = "<=")]
    Le,
    #[strum(serialize = ">")]
    Gt,
    #[strum(serialize = ">=")]
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum LogicalOp {
    #[strum(serialize = "&&")]
    And,
    #[strum(serialize = "||")]
    Or,
}

/// Component numbers. `.hi` and `.odd` of a vector of three name its component 3, which is padding: reading it gives
/// an unspecified value and writing it has no effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Swizzle {
    components: [u8; 16],
    len: u8,
}

impl std::ops::Deref for Swizzle {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.components[..usize::from(self.len)]
    }
}

impl FromIterator<u8> for Swizzle {
    /// Takes the first 16.
    fn from_iter<I: IntoIterator<Item = u8>>(components: I) -> Swizzle {
        let mut swizzle = Swizzle::default();
        for (slot, component) in swizzle.components.iter_mut().zip(components) {
            *slot = component;
            swizzle.len += 1;
        }
        swizzle
    }
}
