//! Keeps commands out of the way of a process that exits or forks.
//!
//! An exit destroys what commands use: the program's memory, and LLVM's statics. A fork copies locks but not the
//! threads that hold them. So both first let running commands end, but do not wait long for one that never does.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Once, RwLockWriteGuard};
use std::time::Duration;

use clarify_api::catch_panic;
use clarify_report::journal;

use super::scheduler::{self, Locked};

const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);
const PATIENCE_AT_FORK: Duration = Duration::from_millis(500);

static PENDING_LAUNCHES: AtomicUsize = AtomicUsize::new(0);
/// A child of a fork leaves it to its parent to tell of the launches that they share.
static INHERITED_LAUNCHES: AtomicUsize = AtomicUsize::new(0);

/// Counts a launch from its enqueue to its end, so that an exit does not leave it unchecked in silence.
pub struct PendingLaunch(());

impl PendingLaunch {
    pub fn begin() -> Self {
        PENDING_LAUNCHES.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for PendingLaunch {
    fn drop(&mut self) {
        PENDING_LAUNCHES.fetch_sub(1, Ordering::Release);
    }
}

/// Once this is false, the findings of the launches are in the journal.
pub fn has_pending_launches() -> bool {
    PENDING_LAUNCHES.load(Ordering::Acquire) > INHERITED_LAUNCHES.load(Ordering::Relaxed)
}

/// The scheduler and the compiler, both held still.
type Paused = (Locked, RwLockWriteGuard<'static, ()>);

thread_local! {
    static EXIT_WATCH: ExitWatch = const { ExitWatch };
    /// Held from just before a fork until just after. It has no destructor, so that exit handlers can fork too.
    static FORKING: RefCell<Option<ManuallyDrop<Paused>>> = const { RefCell::new(None) };
}

/// Exit handlers run newest first, so LLVM's would precede ours. The main thread's own destructors precede them all.
struct ExitWatch;

impl Drop for ExitWatch {
    fn drop(&mut self) {
        // SAFETY: these calls have no preconditions.
        if unsafe { libc::gettid() == libc::getpid() } {
            pause_for_exit();
        }
    }
}

/// Called for each new context, which the main thread usually makes, and before each enqueue.
pub fn watch() {
    static HANDLERS: Once = Once::new();
    // SAFETY: the library is never unloaded, so the handlers stay valid.
    HANDLERS.call_once(|| unsafe {
        libc::atexit(at_exit);
        libc::pthread_atfork(Some(before_fork), Some(after_fork_in_parent), Some(after_fork_in_child));
    });
    // This fails only once the thread's destructors have run.
    let _ = EXIT_WATCH.try_with(|_| ());
}

fn pause_for_exit() {
    static PAUSED: Once = Once::new();
    let pause = || {
        drop(scheduler::pause(PATIENCE_AT_EXIT));
        clarify_cpu::stop_compiling();
    };
    PAUSED.call_once(|| _ = catch_panic(pause));
}

extern "C" fn at_exit() {
    pause_for_exit();
    if has_pending_launches() {
        journal::not_checked("the program exited without waiting for all of its kernels");
    }
}

extern "C" fn before_fork() {
    FORKING.set(Some(ManuallyDrop::new((scheduler::pause(PATIENCE_AT_FORK), clarify_cpu::pause_compiling()))));
}

extern "C" fn after_fork_in_parent() {
    if let Some(state) = FORKING.take() {
        ManuallyDrop::into_inner(state).0.resume();
    }
}

extern "C" fn after_fork_in_child() {
    INHERITED_LAUNCHES.store(PENDING_LAUNCHES.load(Ordering::Relaxed), Ordering::Relaxed);
    if let Some(state) = FORKING.take() {
        ManuallyDrop::into_inner(state).0.resume_in_child();
    }
}
