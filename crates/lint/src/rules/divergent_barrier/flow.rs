//! Statements: which work-items get where.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use clarify_front::tree::{ExprId, Function, LabelId, Loop, StmtId, StmtKind, Switch, Tree};
use clarify_front::with_stack;

use super::Program;
use super::state::{Control, Exit, State, Variation};

/// Runs one function.
pub(super) struct Walker<'w, 'a> {
    pub program: &'w mut Program<'a>,
    pub tree: &'a Tree,
    pub function: &'a Function,
    pub state: State,
    /// The conditions of the branches around this point.
    branch: Control,
    /// What the jumps so far bring to their targets.
    pending: BTreeMap<Exit, State>,
    /// Kept from one visit to the next, or nested loops would take exponential time.
    loop_heads: BTreeMap<StmtId, State>,
    passed_labels: BTreeSet<LabelId>,
    on_break: Exit,
    on_continue: Exit,
    result: Option<Variation>,
}

impl<'w, 'a> Walker<'w, 'a> {
    pub fn new(program: &'w mut Program<'a>, function: &'a Function) -> Self {
        let mut state = State::entry();
        for (param, index) in function.params.iter().zip(0..u64::BITS) {
            state.write(param.variable, &(0..u64::MAX), Variation { params: 1 << index, ..Variation::UNIFORM });
        }
        Self {
            tree: program.tree,
            program,
            function,
            state,
            branch: Control::default(),
            pending: BTreeMap::new(),
            loop_heads: BTreeMap::new(),
            passed_labels: BTreeSet::new(),
            on_break: Exit::Return,
            on_continue: Exit::Return,
            result: None,
        }
    }

    /// Gives how the function's result varies.
    pub fn run(mut self, statements: &[StmtId]) -> Variation {
        statements.iter().for_each(|&stmt| self.statement(stmt));
        self.result.unwrap_or_default()
    }

    pub fn statement(&mut self, stmt: StmtId) {
        with_stack(|| match &self.tree[stmt].kind {
            StmtKind::Block(statements) => statements.iter().for_each(|&stmt| self.statement(stmt)),
            &StmtKind::Expr(expr) => _ = self.value(expr),
            &StmtKind::Declare(variable) => self.initialize(variable),
            StmtKind::If { arms, otherwise } => self.if_chain(arms, *otherwise),
            StmtKind::Loop(repeat) => self.repeat(stmt, repeat),
            StmtKind::Switch(switch) => self.switch(stmt, switch),
            &StmtKind::Label(label) => {
                self.passed_labels.insert(label);
                self.arrive(Exit::Goto(label));
            }
            StmtKind::Goto(label) if self.passed_labels.contains(label) => self.state = State::default(),
            &StmtKind::Goto(label) => self.jump(Exit::Goto(label)),
            StmtKind::Break => self.jump(self.on_break),
            StmtKind::Continue => self.jump(self.on_continue),
            &StmtKind::Return(value) => {
                let value = value.map_or(Variation::UNIFORM, |value| self.value(value));
                let value = self.when_chosen(value);
                self.result = Some(self.result.map_or(value, |old| old.or(value)));
                self.jump(Exit::Return);
            }
        });
    }

    /// What decides whether a work-item is here, leaving out the jumps that `is_ignored` picks.
    pub fn control(&self, is_ignored: impl Fn(Exit) -> bool) -> Control {
        let absent = self.state.absent.iter().filter(|&(&exit, _)| !is_ignored(exit));
        absent.fold(self.branch, |control, (_, &more)| control.with(more))
    }

    /// How a value varies once the work-items that took it here meet the others. Those that returned never do.
    pub fn when_chosen(&self, value: Variation) -> Variation {
        let choice = self.control(|exit| exit == Exit::Return).variation;
        if choice.is_uniform() { value } else { value.with(choice) }
    }

    pub fn condition(&mut self, expr: ExprId) -> Control {
        Control { variation: self.value(expr), condition: self.tree[expr].span }
    }

    /// Runs something that only the work-items for which a condition holds get to.
    pub fn under<R>(&mut self, condition: Control, run: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.branch;
        self.branch = outer.with(condition);
        let result = run(self);
        self.branch = outer;
        result
    }

    /// Runs something that may be passed over.
    pub fn perhaps<R>(&mut self, condition: Control, run: impl FnOnce(&mut Self) -> R) -> R {
        let passed_over = self.state.clone();
        let result = self.under(condition, run);
        self.state.join(passed_over);
        result
    }

    fn if_chain(&mut self, arms: &[(ExprId, StmtId)], otherwise: Option<StmtId>) {
        let (outer, mut after) = (self.branch, State::default());
        for &(condition, then) in arms {
            self.branch = self.branch.with(self.condition(condition));
            let passed_over = self.state.clone();
            self.statement(then);
            after.join(mem::replace(&mut self.state, passed_over));
        }
        otherwise.into_iter().for_each(|otherwise| self.statement(otherwise));
        self.state.join(after);
        self.branch = outer;
    }

    fn repeat(&mut self, stmt: StmtId, repeat: &Loop) {
        let outer = (self.on_break, self.on_continue);
        (self.on_break, self.on_continue) = (Exit::Break(stmt), Exit::Continue(stmt));
        let mut head = self.loop_heads.remove(&stmt).unwrap_or_default();
        head.join(mem::take(&mut self.state));
        let labels = self.passed_labels.clone();
        loop {
            (self.state, self.passed_labels) = (head.clone(), labels.clone());
            self.iteration(stmt, repeat);
            let before = head.clone();
            head.join(mem::take(&mut self.state));
            if head == before {
                break;
            }
        }
        // Those that left in the last round are as absent as those that left in the first.
        self.state.absent = head.absent.clone();
        self.loop_heads.insert(stmt, head);
        self.arrive(Exit::Break(stmt));
        (self.on_break, self.on_continue) = outer;
    }

    fn iteration(&mut self, stmt: StmtId, repeat: &Loop) {
        let test = |walker: &mut Self| {
            if let Some(condition) = repeat.condition {
                let control = walker.condition(condition);
                walker.perhaps(control, |walker| walker.jump(Exit::Break(stmt)));
            }
        };
        if repeat.tests_first {
            test(self);
        }
        self.statement(repeat.body);
        self.arrive(Exit::Continue(stmt));
        repeat.step.into_iter().for_each(|step| _ = self.value(step));
        if !repeat.tests_first {
            test(self);
        }
    }

    fn switch(&mut self, stmt: StmtId, switch: &Switch) {
        let control = self.condition(switch.value);
        let entry = mem::take(&mut self.state);
        let cases = switch.cases.iter().map(|case| Exit::Goto(case.label));
        for target in cases.chain([switch.default.map_or(Exit::Break(stmt), Exit::Goto)]) {
            self.pending.entry(target).or_default().join(entry.clone());
        }
        let outer = mem::replace(&mut self.on_break, Exit::Break(stmt));
        self.under(control, |walker| walker.statement(switch.body));
        self.on_break = outer;
        self.arrive(Exit::Break(stmt));
    }

    fn jump(&mut self, exit: Exit) {
        let control = self.control(|earlier| earlier == exit || earlier == Exit::Return);
        let state = mem::take(&mut self.state);
        if state.is_reached {
            self.state.leave(exit, control);
        }
        self.pending.entry(exit).or_default().join(state);
    }

    /// The work-items that jumped here are back with the others.
    fn arrive(&mut self, exit: Exit) {
        self.state.join(self.pending.remove(&exit).unwrap_or_default());
        self.state.absent.remove(&exit);
    }
}
