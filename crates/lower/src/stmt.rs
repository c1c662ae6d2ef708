//! Statements and control flow.
//!
//! There is always a current block. After a jump it is one that nothing leads to, so dead code needs no special care
//! and a label inside it still works.

use clarify_front::tree::{self, Case, ExprId, LabelId, Loop, Stmt, StmtId, StmtKind, Storage, Switch};
use clarify_front::types::Scalar;
use clarify_front::{Span, with_stack};

use crate::arithmetic::compare_op;
use crate::body::Body;
use clarify_ir::{BinaryOp, Block, CompareOp, Edge, Unroll, Value};

/// More cases than this are halved by a comparison.
const LONGEST_CHAIN: usize = 3;

/// What a `switch` decides on.
#[derive(Clone, Copy)]
struct Selector {
    value: Value,
    scalar: Scalar,
    default: Block,
    span: Span,
}

impl Body<'_, '_> {
    pub fn statement(&mut self, id: StmtId) {
        let Stmt { kind, span } = &self.tree[id];
        match kind {
            StmtKind::Declare(variable) if !matches!(self.tree[*variable].storage, Storage::Automatic(Some(_))) => {}
            // A condition is a statement of its own.
            StmtKind::Block(_) | StmtKind::Label(_) | StmtKind::If { .. } | StmtKind::Loop(_) => {}
            _ => self.begin_statement(*span),
        }
        with_stack(|| match kind {
            StmtKind::Block(statements) => {
                self.in_new_scope(|body| statements.iter().for_each(|&it| body.statement(it)))
            }
            StmtKind::Expr(expr) => self.discard(*expr),
            StmtKind::Declare(variable) => self.declare(*variable),
            StmtKind::If { arms, otherwise } => self.if_chain(arms, *otherwise),
            StmtKind::Loop(source) => self.repetition(source),
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::Label(label) => {
                let block = self.label(*label);
                self.enter(block);
            }
            StmtKind::Goto(label) => {
                let block = self.label(*label);
                self.leave(block);
            }
            StmtKind::Break => self.leave(*self.breaks.last().expect("`break` is in a loop or switch")),
            StmtKind::Continue => self.leave(*self.continues.last().expect("`continue` is in a loop")),
            StmtKind::Return(value) => self.return_with(*value),
        })
    }

    pub fn new_blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.code.function.add_block())
    }

    /// Jumps, and goes on at the target.
    pub fn enter(&mut self, edge: impl Into<Edge>) {
        let edge = edge.into();
        let target = edge.target;
        self.code.jump(edge);
        self.code.block = target;
    }

    /// Jumps, and goes on in dead code.
    fn leave(&mut self, target: Block) {
        self.code.jump(target);
        [self.code.block] = self.new_blocks();
    }

    pub fn branch_on(&mut self, condition: ExprId, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        let truth = self.scalar(condition);
        match self.code.function.as_const(truth) {
            Some(0) => self.code.jump(if_false),
            Some(_) => self.code.jump(if_true),
            None => self.at(self.tree[condition].span, |code| code.branch(truth, if_true, if_false)),
        }
    }

    fn decide(&mut self, condition: ExprId, if_true: Block, if_false: Block) {
        self.begin_statement(self.tree[condition].span);
        self.branch_on(condition, if_true, if_false);
    }

    fn label(&mut self, label: LabelId) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.code.function.add_block())
    }

    fn return_with(&mut self, value: Option<ExprId>) {
        match (value, self.destination) {
            (None, _) => self.return_nothing(),
            (Some(value), Some(destination)) => {
                self.initialize(destination, value);
                self.code.ret(&[]);
            }
            (Some(value), None) => {
                let values = self.values(value);
                self.code.ret(&values);
            }
        }
        [self.code.block] = self.new_blocks();
    }

    fn if_chain(&mut self, arms: &[(ExprId, StmtId)], otherwise: Option<StmtId>) {
        let [join] = self.new_blocks();
        for &(condition, statement) in arms {
            let [then, rest] = self.new_blocks();
            self.decide(condition, then, rest);
            self.code.block = then;
            self.statement(statement);
            self.code.jump(join);
            self.code.block = rest;
        }
        if let Some(statement) = otherwise {
            self.statement(statement);
        }
        self.enter(join);
    }

    fn repetition(&mut self, source: &Loop) {
        let [header, latch, exit] = self.new_blocks();
        self.code.function.blocks[header].unroll = match source.unroll {
            // A debugger sets a breakpoint in only one copy of a line.
            _ if self.symbols.describer.is_some() => Some(Unroll::Never),
            tree::Unroll::Unspecified => None,
            tree::Unroll::Full => Some(Unroll::Fully),
            tree::Unroll::By(0 | 1) => Some(Unroll::Never),
            tree::Unroll::By(factor) => Some(Unroll::By(factor)),
        };
        self.enter(header);
        if let Some(condition) = source.condition.filter(|_| source.tests_first) {
            let [body] = self.new_blocks();
            self.decide(condition, body, exit);
            self.code.block = body;
        }
        self.continues.push(latch);
        self.breakable(source.body, exit);
        self.continues.pop();
        self.enter(latch);
        if let Some(step) = source.step {
            self.begin_statement(self.tree[step].span);
            self.discard(step);
        }
        match source.condition.filter(|_| !source.tests_first) {
            Some(condition) => self.decide(condition, header, exit),
            None => self.code.jump(header),
        }
        self.code.block = exit;
    }

    fn breakable(&mut self, body: StmtId, exit: Block) {
        self.breaks.push(exit);
        self.statement(body);
        self.breaks.pop();
    }

    fn switch(&mut self, switch: &Switch) {
        let [before_cases, exit] = self.new_blocks();
        let expr = &self.tree[switch.value];
        let default = switch.default.map_or(exit, |label| self.label(label));
        let value = self.scalar(switch.value);
        self.dispatch(Selector { value, scalar: self.component(expr.ty), default, span: expr.span }, &switch.cases);
        self.code.block = before_cases;
        self.breakable(switch.body, exit);
        self.enter(exit);
    }

    fn dispatch(&mut self, selector: Selector, cases: &[Case]) {
        if cases.len() <= LONGEST_CHAIN {
            cases.iter().for_each(|case| self.try_case(selector, case));
            return self.code.jump(selector.default);
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let less = compare_op(tree::CompareOp::Lt, selector.scalar);
        let is_lower = self.code.compare_const(less, selector.value, upper[0].low);
        let blocks: [Block; 2] = self.new_blocks();
        self.at(selector.span, |code| code.branch(is_lower, blocks[0], blocks[1]));
        for (block, half) in blocks.into_iter().zip([lower, upper]) {
            self.code.block = block;
            self.dispatch(selector, half);
        }
    }

    fn try_case(&mut self, selector: Selector, case: &Case) {
        let matches = if case.low == case.high {
            self.code.compare_const(CompareOp::Eq, selector.value, case.low)
        } else {
            let above_low = self.code.binary_const(BinaryOp::Sub, selector.value, case.low);
            self.code.compare_const(CompareOp::LeU, above_low, case.high.wrapping_sub(case.low))
        };
        let (target, [rest]) = (self.label(case.label), self.new_blocks());
        self.at(selector.span, |code| code.branch(matches, target, rest));
        self.code.block = rest;
    }
}
