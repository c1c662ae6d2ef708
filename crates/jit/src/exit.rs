//! Keeps threads out of LLVM while the process exits.

use std::process;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::{RwLock, RwLockReadGuard};

const PATIENCE: Duration = Duration::from_secs(10);

/// Each user of LLVM holds this for reading, so that an exit can wait for them.
static USERS: RwLock<()> = RwLock::new(());
static RETIRING: AtomicBool = AtomicBool::new(false);
/// The process that last began to use LLVM.
static OWNER: AtomicU32 = AtomicU32::new(0);

pub type User = RwLockReadGuard<'static, ()>;

/// `None` once LLVM is retired.
pub fn admit() -> Option<User> {
    let user = USERS.read_recursive();
    if RETIRING.load(Ordering::SeqCst) {
        return None;
    }
    OWNER.store(process::id(), Ordering::SeqCst);
    Some(user)
}

/// Waits for those who use LLVM, and lets nobody else in. This must come before an exit runs LLVM's destructors.
pub extern "C" fn retire() {
    RETIRING.store(true, Ordering::SeqCst);
    // A forked child may hold the count of a reader that did not come with it.
    if OWNER.load(Ordering::SeqCst) == process::id() {
        drop(USERS.try_write_for(PATIENCE));
    }
}

/// Exit handlers run newest first, and LLVM registers more of its own as it first compiles.
pub fn retire_before_destructors() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    if (CALLS.fetch_add(1, Ordering::Relaxed) + 1).is_power_of_two() {
        // SAFETY: our library is never unloaded, so the handler stays callable.
        unsafe { libc::atexit(retire) };
    }
}
