//! Whether a bad handle may be the mere consequence of a call that failed.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Arguments, event_place};

/// A call that should have given a handle has failed, so the program may go on with a null or unset one.
static WITHHELD: AtomicBool = AtomicBool::new(false);

pub(super) fn has_withheld_a_handle() -> bool {
    WITHHELD.load(Ordering::Relaxed)
}

pub(super) fn note_failure<A: Arguments>(arguments: &A) {
    if size_of::<A::Value>() > 0 || event_place(arguments).is_some() {
        note_withheld();
    }
}

pub(super) fn note_withheld() {
    WITHHELD.store(true, Ordering::Relaxed);
}
