//! Expressions: which of them come from an id.

use clarify_front::tree::{BinaryOp, CastKind, ExprId, ExprKind, FunctionId};
use clarify_front::types::Type;
use clarify_front::with_stack;

use super::flow::Walker;
use super::state::{Quantity, Variation};
use crate::walk::{Node, push_operands};

const OTHER_IDS: [&str; 4] =
    ["get_global_linear_id", "get_local_linear_id", "get_sub_group_id", "get_sub_group_local_id"];
/// These give the whole group one result, whatever each work-item passes.
const AGREEMENTS: [&str; 4] = ["work_group_all", "work_group_any", "work_group_broadcast", "work_group_reduce_"];

impl Walker<'_, '_> {
    pub(super) fn value(&mut self, expr: ExprId) -> Variation {
        with_stack(|| match self.tree[expr].kind {
            ExprKind::Load(place) => {
                let place = self.place(place);
                self.load(&place)
            }
            ExprKind::AddressOf(place) => self.address_of(place),
            ExprKind::Assign { place, value } => {
                let place = self.place(place);
                self.assign(&place, 0, value)
            }
            ExprKind::Update { place, value, .. } => {
                let (place, operand) = (self.place(place), self.value(value));
                let result = self.load(&place).with(operand);
                self.store(&place, result);
                result
            }
            ExprKind::Cast(CastKind::Numeric, operand) => self.value(operand),
            ExprKind::Binary { op, lhs, rhs, .. } => self.binary(op, lhs, rhs),
            ExprKind::Logical { lhs, rhs, .. } => self.choice(lhs, &[rhs]),
            ExprKind::Conditional { condition, then, otherwise } => self.choice(condition, &[then, otherwise]),
            ExprKind::Comma(first, second) => {
                self.value(first);
                self.value(second)
            }
            ExprKind::Call { function, ref args } => self.call(expr, function, args),
            ExprKind::BuiltinCall { builtin, ref args } => self.builtin_call(expr, &self.tree[builtin].name, args),
            _ => self.operands(expr),
        })
    }

    fn operands(&mut self, expr: ExprId) -> Variation {
        let (mut nodes, mut all) = (Vec::new(), Variation::UNIFORM);
        push_operands(self.tree, expr, &mut nodes);
        for node in nodes {
            match node {
                Node::Expr(operand) => all = all.with(self.value(operand)),
                Node::Stmt(stmt) => self.statement(stmt),
            }
        }
        all
    }

    fn choice(&mut self, condition: ExprId, arms: &[ExprId]) -> Variation {
        let control = self.condition(condition);
        arms.iter().fold(control.variation, |all, &arm| all.with(self.perhaps(control, |walker| walker.value(arm))))
    }

    /// Knows the usual ways to get from a global id to its group.
    fn binary(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Variation {
        let (left, right) = (self.value(lhs), self.value(rhs));
        let Some((Quantity::GlobalId, dimension)) = left.exactly else { return left.with(right) };
        let cancels = match (op, self.literal(rhs), self.required_size(dimension)) {
            (BinaryOp::Div, Some(divisor), Some(size)) => divisor.is_multiple_of(size),
            (BinaryOp::Shr, Some(count @ ..64), Some(size)) => (1u64 << count).is_multiple_of(size),
            (BinaryOp::Div, ..) => right.exactly == Some((Quantity::LocalSize, dimension)),
            (BinaryOp::Sub, ..) => right.exactly == Some((Quantity::LocalId, dimension)),
            _ => false,
        };
        if cancels { Variation::UNIFORM } else { left.with(right) }
    }

    fn literal(&self, expr: ExprId) -> Option<u64> {
        if let ExprKind::Int(value) = self.tree[expr].kind { Some(value) } else { None }
    }

    fn required_size(&self, dimension: u64) -> Option<u64> {
        self.function.attributes.reqd_work_group_size?.get(dimension as usize).copied()
    }

    /// Evaluates the arguments of a call, and takes note if it waits for work-items that may not come.
    fn enter(&mut self, call: ExprId, args: &[ExprId]) -> Vec<Variation> {
        let args = args.iter().map(|&arg| self.value(arg)).collect();
        if self.state.is_reached && self.program.synchronizes(call) {
            let control = self.control(|_| false);
            if control.variation.id.is_some() {
                self.program.divergent_calls.entry(call).or_insert(control);
            }
        }
        args
    }

    fn call(&mut self, call: ExprId, function: FunctionId, args: &[ExprId]) -> Variation {
        let args = self.enter(call, args);
        if self.tree[call].ty == Type::VOID {
            return Variation::UNIFORM;
        }
        let result = self.program.result_of(function);
        let used = args.into_iter().zip(0..u64::BITS).filter(|(_, index)| result.params >> index & 1 != 0);
        used.fold(Variation { params: 0, ..result }, |all, (arg, _)| all.with(arg))
    }

    fn builtin_call(&mut self, call: ExprId, name: &str, args: &[ExprId]) -> Variation {
        let all = self.enter(call, args).into_iter().fold(Variation::UNIFORM, Variation::with);
        let dimension = args.first().and_then(|&arg| self.literal(arg));
        let id = Variation { id: Some(self.tree[call].span), ..Variation::UNIFORM };
        let exactly = |quantity| dimension.map(|dimension| (quantity, dimension));
        match name {
            "get_global_id" | "get_local_id" if dimension.and_then(|it| self.required_size(it)) == Some(1) => all,
            "get_global_id" => Variation { exactly: exactly(Quantity::GlobalId), ..id },
            "get_local_id" => Variation { exactly: exactly(Quantity::LocalId), ..id },
            "get_local_size" | "get_enqueued_local_size" => Variation { exactly: exactly(Quantity::LocalSize), ..all },
            _ if OTHER_IDS.contains(&name) => id,
            _ if AGREEMENTS.iter().any(|stem| name.starts_with(stem)) => Variation::UNIFORM,
            _ => all,
        }
    }
}
