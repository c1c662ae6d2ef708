//! The words for a built-in function that is given an argument for which it is undefined.

use clarify_guard::shadow::{ACQUIRE, RELEASE};
use clarify_ir::Fault;
use clarify_report::Rule;

use super::Wording;

pub fn order(fault: Fault, order: u32) -> Wording {
    let given = match order {
        ACQUIRE => "acquire",
        RELEASE => "release",
        _ => "acq_rel",
    };
    let (what, label, suits) = match fault {
        Fault::LoadOrder => ("an atomic load", "a load cannot release", "acquire"),
        Fault::StoreOrder => ("an atomic store", "a store cannot acquire", "release"),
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
