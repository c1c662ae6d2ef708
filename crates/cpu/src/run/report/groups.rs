//! The words for what a work-group or sub-group must do together: barriers, collective functions and asynchronous copies.

use clarify_guard::shadow::CopyFault;
use clarify_ir::{Fault, Loc, Op};
use clarify_report::Rule;

use super::Wording;
use crate::run::Launch;
use crate::run::faults::Absence;

/// The name of the function that work-items meet at in this place.
pub fn meeting_function<'a>(launch: &Launch<'a>, loc: Loc) -> Option<&'a str> {
    let functions = &launch.variant.linked.module.functions;
    let here = functions.values().flat_map(|function| function.insts.values()).filter(|inst| inst.loc == loc);
    let mut called = here.filter_map(|inst| match inst.op {
        Op::Call(callee) => Some(functions[callee].builtin.as_ref()?.name.as_str()),
        _ => None,
    });
    called.find(|name| ["barrier", "sub_group_", "work_group_", "wait_group_"].iter().any(|it| name.starts_with(it)))
}

/// What a work-item waits at, and the word for it in advice.
fn meeting_place(launch: &Launch, loc: Loc) -> (String, &'static str) {
    match meeting_function(launch, loc) {
        None | Some("barrier" | "work_group_barrier") => ("a barrier".to_owned(), "barrier"),
        Some(name) => (format!("`{name}`"), "call"),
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
            vec![(launch.variant.barrier_before(region), format!("{other} waits here"))]
        }
        _ => Vec::new(),
    };
    Wording {
        rule: Rule::BarrierDivergence,
        deed: format!("waits at {place}, but {other} of the same work-group {does}"),
        label: match how {
            Absence::OtherFlags => "the whole work-group must give this the same flags".to_owned(),
            _ => "the whole work-group must come here together".to_owned(),
        },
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
        CopyFault::WaitsDiffer(_) => (
            "waits for other events than the rest of its work-group does",
            "all work-items must pass the same events",
            "choose the events by the group's id or a loop's counter, and not by the work-item's id",
            Vec::new(),
        ),
        CopyFault::UnwrittenEvent(_) => (
            "waits for an event that no copy has returned",
            "an event in this list was never set",
            "set each event that is counted to the result of a copy, or to 0",
            Vec::new(),
        ),
        CopyFault::ReleasedEvent(_) => (
            "waits for an event that an earlier wait has released",
            "an event in this list has been waited for already",
            "wait for each event once, and keep the event that each new copy returns",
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
