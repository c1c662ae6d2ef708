//! Tells the checks of a normal exit, once the program has released all that it will.
//!
//! Exit handlers run in reverse order of registration, and the libraries' destructors after those, in an order that we
//! cannot choose. But a handler that is registered by a destructor runs after all of them.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{process, ptr};

use clarify_api::catch_panic;
use clarify_report::journal;

/// The process that the checks' state describes, and how to tell them.
/// A forked child has a copy of that state, but not its duties.
static WATCHED: OnceLock<(u32, fn())> = OnceLock::new();

#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = queue_last_handler;

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
}

pub(crate) fn watch(tell: fn()) {
    WATCHED.get_or_init(|| (process::id(), tell));
}

/// Has `handler` run at this process's exit while the driver still works. So the driver must be in use already: its own
/// handlers are then the older ones.
pub(crate) fn before_driver(handler: fn()) {
    extern "C" fn run(_: c_int, boxed: *mut c_void) {
        // SAFETY: this is the box from below, and the only call for it.
        let (owner, handler): (u32, fn()) = *unsafe { Box::from_raw(boxed.cast()) };
        if owner == process::id() {
            _ = catch_panic(handler);
        }
    }
    // SAFETY: the library is never unloaded, so the handler stays callable.
    unsafe { on_exit(run, Box::into_raw(Box::new((process::id(), handler))).cast()) };
}

extern "C" fn queue_last_handler() {
    if WATCHED.get().is_some_and(|&(watched, _)| watched == process::id()) {
        // SAFETY: the library is never unloaded, so the handler stays callable.
        unsafe { on_exit(last_handler, ptr::null_mut()) };
    }
}

extern "C" fn last_handler(status: c_int, _: *mut c_void) {
    // A program that gives up need not tidy up.
    if let Some(&(_, tell)) = WATCHED.get().filter(|_| status == 0) {
        _ = catch_panic(tell);
    }
    _ = catch_panic(journal::conclude);
}
