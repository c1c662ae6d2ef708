//! Keeps commands out of the way of a process that exits or forks.
//!
//! An exit destroys what commands use: the program's memory, and LLVM's statics. A fork copies locks but not the
//! threads that hold them. So both first let running commands end, but do not wait long for one that never does.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Once;
use std::time::Duration;

use super::scheduler::{self, Locked};

const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);
const PATIENCE_AT_FORK: Duration = Duration::from_millis(500);

thread_local! {
    static EXIT_WATCH: ExitWatch = const { ExitWatch };
    /// Held from just before a fork until just after. It has no destructor, so that exit handlers can fork too.
    static FORKING: RefCell<Option<ManuallyDrop<Locked>>> = const { RefCell::new(None) };
}

/// Exit handlers run newest first, so LLVM's would precede ours. The main thread's own destructors precede them all.
struct ExitWatch;

impl Drop for ExitWatch {
    fn drop(&mut self) {
        // SAFETY: these calls have no preconditions.
        if unsafe { libc::gettid() == libc::getpid() } {
            before_exit();
        }
    }
}

/// Called before each enqueue.
pub(super) fn watch() {
    static HANDLERS: Once = Once::new();
    // SAFETY: the library is never unloaded, so the handlers stay valid.
    HANDLERS.call_once(|| unsafe {
        libc::atexit(before_exit);
        libc::pthread_atfork(Some(before_fork), Some(after_fork_in_parent), Some(after_fork_in_child));
    });
    // This fails only once the thread's destructors have run.
    let _ = EXIT_WATCH.try_with(|_| ());
}

extern "C" fn before_exit() {
    drop(scheduler::pause(PATIENCE_AT_EXIT));
}

extern "C" fn before_fork() {
    FORKING.set(Some(ManuallyDrop::new(scheduler::pause(PATIENCE_AT_FORK))));
}

extern "C" fn after_fork_in_parent() {
    if let Some(state) = FORKING.take() {
        ManuallyDrop::into_inner(state).resume();
    }
}

extern "C" fn after_fork_in_child() {
    if let Some(state) = FORKING.take() {
        ManuallyDrop::into_inner(state).resume_in_child();
    }
}
