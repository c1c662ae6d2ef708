//! Statements. Every condition is a `bool` value.

use super::{ExprId, LabelId, StmtId, VariableId};
use crate::Span;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Also the empty statement.
    Block(Box<[StmtId]>),
    /// Evaluates a value and drops it.
    Expr(ExprId),
    /// An automatic variable begins its life: its initialiser runs, or without one its contents become indeterminate.
    Declare(VariableId),
    /// A whole `else if` chain: runs the statement of the first condition that holds.
    If {
        arms: Box<[(ExprId, StmtId)]>,
        otherwise: Option<StmtId>,
    },
    Loop(Loop),
    Switch(Box<Switch>),
    /// Marks this point for `goto` or for a `switch`, and does nothing. It may be at any depth.
    Label(LabelId),
    Goto(LabelId),
    /// Leaves the innermost loop or `switch` whose *body* it is in.
    Break,
    /// Goes to the step, and then the condition, of the innermost loop whose body it is in.
    Continue,
    /// The value has the function's result type; a `void` function never has one.
    Return(Option<ExprId>),
}

/// `while`, `do` and `for`. The first clause of a `for` is a statement before it.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub condition: Option<ExprId>,
    /// False for `do`.
    pub tests_first: bool,
    pub body: StmtId,
    pub step: Option<ExprId>,
    pub unroll: Unroll,
}

/// From `#pragma unroll`, `#pragma nounroll` or `opencl_unroll_hint`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unroll {
    #[default]
    Unspecified,
    Full,
    /// 1 forbids unrolling.
    By(u32),
}

#[derive(Clone, Debug)]
pub struct Switch {
    /// A promoted integer.
    pub value: ExprId,
    /// Disjoint, in ascending order.
    pub cases: Vec<Case>,
    pub default: Option<LabelId>,
    pub body: StmtId,
}

/// The values `low..=high` of the switch's type, held as [`ExprKind::Int`](super::ExprKind::Int) holds them.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub low: u64,
    pub high: u64,
    pub label: LabelId,
}

#[derive(Clone, Debug)]
pub struct Label {
    /// Empty for `case` and `default`.
    pub name: Box<str>,
    pub span: Span,
}
