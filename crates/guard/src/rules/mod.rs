//! The rules that judge one instruction by its operands. Each file has a rule's test and its words.

mod division;
mod memory_order;

use clarify_ir::{Builder, Check, Function, InstData, Loc, Op, Type, Value, Values};
use clarify_launch::Wording;
use clarify_report::{Checks, Severity};

pub const RULES: &[KernelRule] = &[division::RULE, memory_order::RULE];

pub struct KernelRule {
    group: Checks,
    pub severity: Severity,
    /// Adds the tests that go before an instruction of the program.
    test: fn(&mut Tester, &InstData),
    /// For the case and the details of a test that failed.
    pub words: fn(u8, [u64; 4]) -> Wording,
}

struct Tester<'a, 'f> {
    builder: &'a mut Builder<'f>,
    rule: u8,
}

impl Tester<'_, '_> {
    /// The details are integers.
    fn report_if(&mut self, failed: Value, case: u8, details: &[Value]) {
        let details = details.iter().map(|&detail| self.builder.resize(detail, Type::I64, false));
        let operands: Values = [failed].into_iter().chain(details).collect();
        self.builder.inst(Op::Check(Check::Rule(self.rule, case)), &operands, &[]);
    }
}

pub fn add_tests(function: &mut Function, checks: Checks) {
    function.rewrite(|builder, inst| {
        let data = builder.function.insts[inst].clone();
        for (number, rule) in (0..).zip(RULES).filter(|(_, rule)| checks.contains(rule.group) && data.loc != Loc::NONE)
        {
            (rule.test)(&mut Tester { builder, rule: number }, &data);
        }
        builder.keep(inst);
    });
}
