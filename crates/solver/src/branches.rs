//! Narrows a scope's intervals by the branches that lead to it.

use clarify_ir::{BinaryOp, Block, CompareOp, Edge, Op, Terminator, Value, ValueDef};

use crate::interval::Interval;
use crate::scope::{Analysed, Evaluator, HUGE, Scope};
use crate::variable::Variable;

impl Evaluator<'_> {
    pub(crate) fn follow_edge(&mut self, scope: &mut Scope, from: Block, to: Block) {
        if let Terminator::Branch { condition, ref edges, .. } = self.kernel.function.blocks[from].terminator
            && edges[0].target != edges[1].target
        {
            self.assume(scope, condition, edges[0].target == to);
        }
    }

    fn assume(&mut self, scope: &mut Scope, condition: Value, holds: bool) {
        let function = &self.kernel.function;
        let Some(inst) = function.defining_inst(condition).filter(|_| self.step()) else {
            return scope.is_loose = true;
        };
        self.depth += 1;
        match inst.op {
            Op::Binary(BinaryOp::Xor) if function.as_const(inst.args[1]) == Some(1) => {
                self.assume(scope, inst.args[0], !holds);
            }
            Op::Binary(op) if op == if holds { BinaryOp::And } else { BinaryOp::Or } => {
                inst.args.iter().for_each(|&part| self.assume(scope, part, holds));
            }
            Op::Compare(op) if function.ty(inst.args[0]).is_int() => {
                self.assume_order(scope, [inst.args[0], inst.args[1]], op, holds)
            }
            _ => scope.is_loose = true,
        }
        self.depth -= 1;
    }

    /// What lies below a minimum, as in a loop over a group's share, lies below both its operands. Likewise for a maximum.
    fn assume_order(&mut self, scope: &mut Scope, sides: [Value; 2], op: CompareOp, holds: bool) {
        self.assume_comparison(scope, sides, op, holds);
        self.depth += 1;
        for (side, is_minimum) in [(usize::from(holds), true), (usize::from(!holds), false)] {
            for operand in self.extreme_of(sides[side], op, is_minimum).filter(|_| self.step()).into_iter().flatten() {
                let mut sides = sides;
                sides[side] = operand;
                self.assume_order(scope, sides, op, holds);
            }
        }
        self.depth -= 1;
    }

    /// The two values of which this is the minimum, or else the maximum, in the order that `op` compares by.
    fn extreme_of(&self, value: Value, op: CompareOp, is_minimum: bool) -> Option<[Value; 2]> {
        let (orders, extremes) = match op {
            CompareOp::LtS | CompareOp::LeS => ([CompareOp::LtS, CompareOp::LeS], [BinaryOp::MaxS, BinaryOp::MinS]),
            CompareOp::LtU | CompareOp::LeU => ([CompareOp::LtU, CompareOp::LeU], [BinaryOp::MaxU, BinaryOp::MinU]),
            _ => return None,
        };
        let function = &self.kernel.function;
        if let Some(inst) =
            function.defining_inst(value).filter(|it| it.op == Op::Binary(extremes[usize::from(is_minimum)]))
        {
            return Some([inst.args[0], inst.args[1]]);
        }
        let (condition, [a, b]) = self.choice(value)?;
        let test = function.defining_inst(condition).filter(|it| orders.map(Op::Compare).contains(&it.op))?;
        (test.args[..] == if is_minimum { [a, b] } else { [b, a] }).then_some([a, b])
    }

    /// Of the parameter of a block where two short arms join: the condition, and the values if it holds and if not.
    fn choice(&self, param: Value) -> Option<(Value, [Value; 2])> {
        let Analysed { function, cfg, dominators } = self.kernel;
        let ValueDef::Param(join) = function.def(param) else { return None };
        let (fork, index) =
            (dominators.parent(join)?, function.blocks[join].params.iter().position(|&it| it == param)?);
        let Terminator::Branch { condition, edges, .. } = &function.blocks[fork].terminator else { return None };
        let brought = |edge: &Edge| match &function.blocks[edge.target].terminator {
            _ if edge.target == join => Some(edge.args[index]),
            Terminator::Jump(on) if on.target == join && cfg.predecessors(edge.target) == [fork] => {
                Some(on.args[index])
            }
            _ => None,
        };
        let is_arm = |&from: &Block| from == fork || from != join && edges.iter().any(|edge| edge.target == from);
        cfg.predecessors(join).iter().all(is_arm).then_some((*condition, [brought(&edges[0])?, brought(&edges[1])?]))
    }

    fn assume_comparison(&mut self, scope: &mut Scope, sides: [Value; 2], op: CompareOp, holds: bool) {
        let signed = !matches!(op, CompareOp::LtU | CompareOp::LeU);
        let [a, b] = sides.map(|side| self.exact(scope, side, signed));
        let difference = self.sum(a, &b, -1);
        let now = self.hull(scope, &difference);
        let (low, high) = match (op, holds) {
            (CompareOp::LtS | CompareOp::LtU, true) => (now.low, -1),
            (CompareOp::LtS | CompareOp::LtU, false) => (0, now.high),
            (CompareOp::LeS | CompareOp::LeU, true) => (now.low, 0),
            (CompareOp::LeS | CompareOp::LeU, false) => (1, now.high),
            (CompareOp::Eq, true) | (CompareOp::Ne, false) => (0, 0),
            _ => (now.low + i128::from(now.low == 0), now.high - i128::from(now.high == 0)),
        };
        let is_sharp = matches!(difference.terms[..], [] | [(Variable::Global(_), _)]);
        scope.is_loose |= !is_sharp || matches!((op, holds), (CompareOp::Eq, false) | (CompareOp::Ne, true));
        scope.unreached |= low.max(now.low) > high.min(now.high);
        if scope.unreached || !now.is_within(Interval::new(1 - HUGE, HUGE - 1)) {
            return;
        }
        for &(variable, factor) in &difference.terms {
            let own = self.interval(scope, variable);
            let part = own.times(Interval::exactly(factor));
            let allowed = Interval::new(low - (now.high - part.high), high - (now.low - part.low));
            let narrowed = own.within(allowed.divided(factor));
            scope.unreached |= narrowed.is_none();
            scope.intervals.insert(variable, narrowed.unwrap_or(own));
        }
        scope.forms.clear();
    }
}
