//! `division-by-zero`: an integer division whose result is undefined.

use clarify_ir::{BinaryOp, CompareOp, InstData, Op};
use clarify_launch::Wording;
use clarify_report::{Checks, Rule, Severity};

use super::{KernelRule, Tester};

pub const RULE: KernelRule = KernelRule { group: Checks::BOUNDS, severity: Severity::Warning, test, words };

const BY_ZERO: u8 = 0;
const OVERFLOW: u8 = 1;

/// The tests of a constant divisor fold away.
fn test(tester: &mut Tester, inst: &InstData) {
    let (Op::Binary(op), &[dividend, divisor]) = (inst.op, &inst.args[..]) else { return };
    if op.is_division() {
        let by_zero = tester.builder.compare_const(CompareOp::Eq, divisor, 0);
        tester.report_if(by_zero, BY_ZERO, &[]);
    }
    if matches!(op, BinaryOp::DivS | BinaryOp::RemS) {
        let least = 1 << (tester.builder.function.ty(dividend).bits() - 1);
        let of_least = tester.builder.compare_const(CompareOp::Eq, dividend, least);
        let by_minus_one = tester.builder.compare_const(CompareOp::Eq, divisor, u64::MAX);
        let overflows = tester.builder.binary(BinaryOp::And, of_least, by_minus_one);
        tester.report_if(overflows, OVERFLOW, &[]);
    }
}

fn words(case: u8, _: [u64; 4]) -> Wording {
    let (deed, help) = match case {
        BY_ZERO => ("divides an integer by zero", "test the divisor first"),
        _ => ("divides the least value of its type by -1", "divide in a wider type, or test for -1 first"),
    };
    let label = "the result differs from device to device".to_owned();
    Wording { rule: Rule::DivisionByZero, deed: deed.to_owned(), label, help: help.to_owned(), others: Vec::new() }
}
