//! The words for what a work-group or sub-group must do together: barriers, collective functions and asynchronous copies.

use clarify_guard::shadow::CopyFault;
use clarify_ir::{Fault, Loc, Op};
use clarify_report::Rule;

use super::Wording;
use crate::run::Launch;
use crate::run::faults::Absence;

/// What a work-item waits at, and the word for it in advice.
fn meeting_place(launch: &Launch, loc: Loc) -> (String, &'static str) {
    let functions = &launch.variant.linked.module.functions;
    let here = functions.values().flat_map(|function| function.insts.values()).filter(|inst| inst.loc == loc);
    let mut called = here.filter_map(|inst| match inst.op {
        Op::Call(callee) => Some(&functions[callee].builtin.as_ref()?.name),
        _ => None,
    });
    match called.find(|name| name.starts_with("sub_group_") || name.starts_with("work_group_")) {
        Some(name) if name != "work_group_barrier" => (format!("`{name}`"), "call"),
        _ => ("a barrier".to_owned(), "barrier"),
    }
}

const SAME_FLAGS: &str = "pass the same flags in all work-items";

fn take_out(call: &str) -> String {
    format!("take the {call} out of the branch or loop, and let idle work-items skip the work instead of returning")
}

pub fn sub_group_divergence(launch: &Launch, loc: Loc, fault: Fault, other: u64) -> Wording {
    let (place, call) = meeting_place(launch, loc);
    let (does, help) = match fault {
        Fault::SubGroupFlags => ("gives it other flags", SAME_FLAGS.to_owned()),
        _ => ("does not reach it", take_out(call)),
    };
    Wording {
        rule: Rule::BarrierDivergence,
        deed: format!("waits at {place}, but member {other} of the same sub-group {does}"),
        label: "the whole sub-group must come here together".to_owned(),
        help,
        others: Vec::new(),
    }
}

pub fn broadcast(launch: &Launch, loc: Loc, fault: Fault, [wanted, other]: [u64; 2]) -> Wording {
    let (but, help) = match fault {
        Fault::BroadcastDiffers => (
            format!("another asks for that of {other}"),
            "pass one id in all work-items, or exchange the values with `sub_group_shuffle` or through local memory",
        ),
        _ => {
            (format!("the ids end at {}", other - 1), "the last group may be smaller than the others: ask for its size")
        }
    };
    Wording {
        rule: Rule::BarrierDivergence,
        deed: format!("asks {} for the value of id {wanted}, but {but}", meeting_place(launch, loc).0),
        label: "all must name one member of the group".to_owned(),
        help: help.to_owned(),
        others: Vec::new(),
    }
}

pub fn divergence(launch: &Launch, loc: Loc, other: [u64; 3], how: Absence) -> Wording {
    let ((place, call), other) = (meeting_place(launch, loc), launch.range.work_item(other));
    let (does, help) = match how {
        Absence::Elsewhere => ("does not reach it", take_out(call)),
        Absence::AtBarrierBefore(_) => {
            ("waits at another", format!("use one {call}, after the branch, for all work-items"))
        }
        Absence::OtherRound => {
            ("reaches it in another round of a loop", "let all work-items reach it in the same rounds".to_owned())
        }
        Absence::OtherFlags => ("gives it other flags", SAME_FLAGS.to_owned()),
    };
    let others = match how {
        Absence::AtBarrierBefore(region) => {
            vec![(launch.variant.barriers[region as usize - 1], format!("{other} waits here"))]
        }
        _ => Vec::new(),
    };
    Wording {
        rule: Rule::BarrierDivergence,
        deed: format!("waits at {place}, but {other} of the same work-group {does}"),
        label: "the whole work-group must come here together".to_owned(),
        help,
        others,
    }
}

pub fn copy(launch: &Launch, fault: CopyFault) -> Wording {
    let started = vec![(launch.variant.sites[fault.site() as usize].loc, "the copy starts here".to_owned())];
    let wait_first = "call `wait_group_events` first";
    let (deed, label, help, others) = match fault {
        CopyFault::NotWaitedFor(_) => (
            "ends without waiting for an asynchronous copy",
            "this copy may never happen",
            "pass its event to `wait_group_events` before the kernel ends",
            Vec::new(),
        ),
        CopyFault::Disagreement(_) => (
            "does not make an asynchronous copy as the rest of its work-group does",
            "all work-items must make this call, with the same arguments",
            "compute the arguments from the group's id, and not from the work-item's",
            Vec::new(),
        ),
        CopyFault::TargetAccessed(_) => (
            "accesses the target of an asynchronous copy before waiting for it",
            "the copy may not be done",
            wait_first,
            started,
        ),
        CopyFault::SourceChanged(_) => (
            "changes the source of an asynchronous copy before waiting for it",
            "the copy may not be done",
            wait_first,
            started,
        ),
    };
    Wording {
        rule: Rule::AsyncCopyMisuse,
        deed: deed.to_owned(),
        label: label.to_owned(),
        help: help.to_owned(),
        others,
    }
}
