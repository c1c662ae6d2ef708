//! The typed tree of one translation unit.
//!
//! Nodes live in arenas behind typed indices. Nothing is left implicit: names are resolved, every conversion is a
//! node, initialisers are flat, and whatever is known at compile time about a static object is already bytes. A tree
//! that came with errors may hold [`ExprKind::Error`] and [`Type::ERROR`](crate::types::Type::ERROR); others never do.
//!
//! The arenas also hold nodes that nothing refers to, such as the operand of `sizeof`, so walk from the functions.
//! A long chain like `a + b + ...` is as deep as it is long: recurse through [`with_stack`](crate::with_stack).

mod decl;
mod expr;
mod stmt;

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};

pub use decl::{
    Builtin, Data, Function, FunctionAttributes, Initializer, InitializerPart, Inlining, Linkage, Parameter,
    Relocation, Storage, Variable,
};
pub use expr::{BinaryOp, CastKind, CompareOp, Expr, ExprKind, LogicalOp, Swizzle, UnaryOp};
pub use stmt::{Case, Label, Loop, Stmt, StmtKind, Switch, Unroll};

use crate::types::Types;

macro_rules! arenas {
    ($($field:ident: $id:ident => $node:ident, $prefix:literal;)*) => {
        $(
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $id(u32);
            entity_impl!($id, $prefix);

            impl Index<$id> for Tree {
                type Output = $node;

                fn index(&self, id: $id) -> &$node {
                    &self.$field[id]
                }
            }
        )*

        /// Index it with any of the ids.
        #[derive(Clone, Debug)]
        pub struct Tree {
            pub types: Types,
            $(pub $field: PrimaryMap<$id, $node>,)*
        }

        impl Tree {
            pub(crate) fn new(types: Types) -> Tree {
                Tree { types, $($field: PrimaryMap::new(),)* }
            }
        }
    };
}

arenas! {
    functions: FunctionId => Function, "function";
    variables: VariableId => Variable, "variable";
    builtins: BuiltinId => Builtin, "builtin";
    exprs: ExprId => Expr, "expr";
    stmts: StmtId => Stmt, "stmt";
    labels: LabelId => Label, "label";
}

impl Tree {
    /// The kernels that this unit defines, in the order of their first declarations.
    pub fn kernels(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions.iter().filter(|(_, function)| function.is_kernel && function.body.is_some())
    }
}
