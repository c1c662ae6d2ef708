//! The threads of this process, as Linux lists them, and whose they are.
//!
//! In doubt a thread is the program's, since that can only hide a deadlock. It is the driver's if it appeared during a
//! driver call while the caller was the program's only thread, and ours if it has one of our names.
#![allow(unsafe_code)]

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use libc::pid_t;
use parking_lot::Mutex;

static DRIVERS: Mutex<Vec<Thread>> = Mutex::new(Vec::new());
/// A thread that a callback starts inherits the name of the one that ran the callback.
static NAMES_MISLEAD: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread(pid_t);

/// How often a thread has left the processor. While this stays the same, a parked thread has not woken.
pub type Switches = u64;

impl Thread {
    pub fn current() -> Self {
        // SAFETY: the call has no preconditions.
        Self(unsafe { libc::gettid() })
    }

    /// Absent without `/proc`.
    pub fn all() -> Option<Vec<Self>> {
        let entries = fs::read_dir("/proc/self/task").ok()?;
        let all: Vec<_> =
            entries.map(|entry| entry.ok()?.file_name().to_str()?.parse().ok().map(Self)).collect::<Option<_>>()?;
        // The `/proc` of another namespace has other numbers.
        all.contains(&Self::current()).then_some(all)
    }

    pub fn is_the_programs(self) -> bool {
        let is_ours = || {
            !NAMES_MISLEAD.load(Ordering::Relaxed)
                && self.0.cast_unsigned() != std::process::id()
                && self.has_our_name()
        };
        !DRIVERS.lock().contains(&self) && !is_ours()
    }

    fn has_our_name(self) -> bool {
        let is_role =
            |role: &str| matches!(role, "queue" | "build" | "compile" | "watch") || role.parse::<u32>().is_ok();
        self.file("comm").is_some_and(|name| name.trim_end().strip_prefix("clarify-").is_some_and(is_role))
    }

    pub fn is_running(self) -> bool {
        self.status("State:").is_some_and(|state| state.starts_with(['R', 'D']))
    }

    /// Present if only another thread of this process can wake it: it waits, with no timeout, for a lock, a condition
    /// or a semaphore that no other process shares, or for one of `all` to end.
    pub fn parked(self, all: &[Self]) -> Option<Switches> {
        let call = self.file("syscall")?;
        let (number, arguments) = call.split_once(' ')?;
        let mut arguments = arguments.split(' ').map(|hex| u64::from_str_radix(hex.strip_prefix("0x")?, 16).ok());
        let [_, operation, value, timeout] = [(); 4].map(|()| arguments.next().flatten());
        let is_private = operation? as i32 & libc::FUTEX_PRIVATE_FLAG != 0;
        let is_join = all.contains(&Self(value? as pid_t));
        let is_parked = number.parse() == Ok(libc::SYS_futex) && timeout? == 0 && (is_private || is_join);
        self.status("voluntary_ctxt_switches:").filter(|_| is_parked)?.parse().ok()
    }

    fn status(self, field: &str) -> Option<String> {
        self.file("status")?.lines().find_map(|line| Some(line.strip_prefix(field)?.trim().to_owned()))
    }

    fn file(self, name: &str) -> Option<String> {
        fs::read_to_string(format!("/proc/self/task/{}/{name}", self.0)).ok()
    }
}

/// Whether the caller is the program's only thread.
pub fn is_alone() -> bool {
    Thread::all().is_some_and(|all| alone_among(&all))
}

fn alone_among(all: &[Thread]) -> bool {
    let caller = Thread::current();
    all.iter().all(|&thread| thread == caller || !thread.is_the_programs())
}

/// Makes a call in which a driver may start threads, and notes those as the driver's. It costs some system calls.
pub fn inside_driver<T>(call: impl FnOnce() -> T) -> T {
    let Some(before) = Thread::all().filter(|all| alone_among(all)) else { return call() };
    let result = call();
    if let Some(after) = Thread::all() {
        let mut drivers = DRIVERS.lock();
        drivers.retain(|thread| after.contains(thread));
        drivers.extend(after.into_iter().filter(|thread| !before.contains(thread)));
    }
    result
}

/// The program's code is about to run on a thread that may be ours.
pub fn distrust_names() {
    NAMES_MISLEAD.store(true, Ordering::Relaxed);
}
