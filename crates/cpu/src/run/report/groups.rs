//! The words for what a work-group must do together: barriers and asynchronous copies.

use clarify_guard::shadow::CopyFault;
use clarify_report::Rule;

use super::{Wording, work_item};
use crate::run::Launch;
use crate::run::faults::Absence;

pub fn divergence(launch: &Launch, other: [u64; 3], how: Absence) -> Wording {
    let other = work_item(launch, other);
    let (does, help) = match how {
        Absence::Elsewhere => (
            "does not reach it",
            "take the barrier out of the branch or loop, and let idle work-items skip the work instead of returning",
        ),
        Absence::AtBarrierBefore(_) => ("waits at another", "use one barrier, after the branch, for all work-items"),
        Absence::OtherRound => {
            ("reaches it in another round of a loop", "let all work-items reach it in the same rounds")
        }
        Absence::OtherFlags => ("gives it other flags", "pass the same flags in all work-items"),
    };
    let others = match how {
        Absence::AtBarrierBefore(region) => {
            vec![(launch.variant.barriers[region as usize - 1], format!("{other} waits here"))]
        }
        _ => Vec::new(),
    };
    Wording {
        rule: Rule::BarrierDivergence,
        deed: format!("waits at a barrier, but {other} of the same work-group {does}"),
        label: "the whole work-group must come here together".to_owned(),
        help: help.to_owned(),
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
