//! Checks the operands of integer divisions.

use clarify_ir::{BinaryOp, Builder, CompareOp, Fault, Function, Loc, Op, Value};

use crate::rewrite;

pub fn check_divisions(function: &mut Function) {
    rewrite::each_inst(function, |builder, inst| {
        let data = &builder.function.insts[inst];
        if let Op::Binary(op) = data.op
            && op.is_division()
            && data.loc != Loc::NONE
        {
            let (dividend, divisor) = (data.args[0], data.args[1]);
            check(builder, op, dividend, divisor);
        }
        builder.keep(inst);
    });
}

/// The checks of a constant divisor fold away.
fn check(builder: &mut Builder, op: BinaryOp, dividend: Value, divisor: Value) {
    let by_zero = builder.compare_const(CompareOp::Eq, divisor, 0);
    builder.inst(Op::Check(Fault::DivisionByZero), &[by_zero], &[]);
    if matches!(op, BinaryOp::DivS | BinaryOp::RemS) {
        let least = 1 << (builder.function.ty(dividend).bits() - 1);
        let of_least = builder.compare_const(CompareOp::Eq, dividend, least);
        let by_minus_one = builder.compare_const(CompareOp::Eq, divisor, u64::MAX);
        let overflows = builder.binary(BinaryOp::And, of_least, by_minus_one);
        builder.inst(Op::Check(Fault::DivisionOverflow), &[overflows], &[]);
    }
}
