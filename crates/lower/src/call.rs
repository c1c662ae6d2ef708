//! Calls of functions and of built-ins.

use clarify_front::tree::{ExprId, ExprKind};

use crate::body::Body;
use clarify_ir::{Op, Value, Values};

impl Body<'_, '_> {
    /// An aggregate result is written to `destination`.
    pub fn call(&mut self, id: ExprId, destination: Option<Value>) -> Values {
        let (tree, expr) = (self.tree, &self.tree[id]);
        let (callee, args, params) = match &expr.kind {
            ExprKind::Call { function, args } => (self.symbols.function(*function), args, &tree[*function].params[..]),
            ExprKind::BuiltinCall { builtin, args } => {
                (self.symbols.builtin(*builtin, args.iter().map(|&arg| tree[arg].ty).collect()), args, &[][..])
            }
            _ => unreachable!("the expression is a call"),
        };
        let mut operands: Values = destination.into_iter().collect();
        for (index, &arg) in args.iter().enumerate() {
            if self.is_aggregate(tree[arg].ty) {
                let name = params.get(index).map_or("", |param| &tree[param.variable].name);
                operands.push(self.copy_of(name, arg).pointer);
            } else {
                operands.extend(self.values(arg));
            }
        }
        let results = self.flatten(expr.ty);
        let values = self.at(expr.span, |code| code.values(Op::Call(callee), &operands, &results));
        if matches!(expr.kind, ExprKind::Call { .. }) {
            self.begin_statement(expr.span);
        }
        values
    }
}
