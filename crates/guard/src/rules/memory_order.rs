//! `builtin-domain`: a memory order that an atomic cannot have.

use clarify_ir::ordering::{ACQ_REL, ACQUIRE, FAILURE_ORDER_SHIFT, RELEASE};
use clarify_ir::{AtomicOp, BinaryOp, CompareOp, InstData, Op};
use clarify_launch::Wording;
use clarify_report::{Checks, Rule, Severity};

use super::{KernelRule, Tester};

pub const RULE: KernelRule = KernelRule { group: Checks::RACES, severity: Severity::Error, test, words };

const LOAD: u8 = 0;
const STORE: u8 = 1;
const FAILURE: u8 = 2;

fn test(tester: &mut Tester, inst: &InstData) {
    let builder = &mut *tester.builder;
    let (case, order, one_way) = match inst.op {
        Op::Atomic(AtomicOp::Load, _) => (LOAD, inst.args[1], RELEASE),
        Op::Atomic(AtomicOp::Store, _) => (STORE, inst.args[1], ACQUIRE),
        Op::Atomic(AtomicOp::CompareExchange, _) => {
            (FAILURE, builder.binary_const(BinaryOp::ShrU, inst.args[1], FAILURE_ORDER_SHIFT), RELEASE)
        }
        _ => return,
    };
    let [one, both] = [one_way, ACQ_REL].map(|forbidden| builder.compare_const(CompareOp::Eq, order, forbidden.into()));
    let failed = builder.binary(BinaryOp::Or, one, both);
    tester.report_if(failed, case, &[order]);
}

fn words(case: u8, [order, ..]: [u64; 4]) -> Wording {
    let given = match order as u32 {
        ACQUIRE => "acquire",
        RELEASE => "release",
        _ => "acq_rel",
    };
    let (what, label, suits) = match case {
        LOAD => ("an atomic load", "a load cannot release", "acquire"),
        STORE => ("an atomic store", "a store cannot acquire", "release"),
        _ => ("the failure of a compare-exchange", "if this fails it only loads, and cannot release", "acquire"),
    };
    Wording {
        rule: Rule::BuiltinDomain,
        deed: format!("gives `memory_order_{given}` to {what}"),
        label: label.to_owned(),
        help: format!("give {what} `memory_order_{suits}`, or `memory_order_relaxed` if it need order nothing"),
        others: Vec::new(),
    }
}
