//! Gives each process a writer of its own, also after a fork.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::settings::run;
use super::writer::Writer;

type Cell = OnceLock<Option<Writer>>;

/// Null or a leaked cell. A forked child starts afresh, since a thread that it lacks may hold the parent's locks.
static CURRENT: AtomicPtr<Cell> = AtomicPtr::new(ptr::null_mut());

/// This process's writer, if it is under `clarify run`.
pub fn writer() -> Option<&'static Writer> {
    let folder = &run()?.folder;
    let create = || {
        Writer::create(folder)
            .inspect_err(|error| super::complain(format_args!("cannot write in {}: {error}", folder.display())))
            .ok()
    };
    cell().get_or_init(create).as_ref()
}

fn cell() -> &'static Cell {
    extern "C" fn forget() {
        CURRENT.store(ptr::null_mut(), Ordering::Release);
    }
    loop {
        // SAFETY: the pointer is null or comes from a box that is never freed.
        if let Some(cell) = unsafe { CURRENT.load(Ordering::Acquire).as_ref() } {
            return cell;
        }
        // SAFETY: the handler only stores to an atomic, which is allowed after a fork, however often it is registered.
        unsafe { libc::pthread_atfork(None, None, Some(forget)) };
        let fresh = Box::leak(Box::new(Cell::new()));
        // A thread that loses this race takes the winner's cell on its next turn.
        let _ = CURRENT.compare_exchange(ptr::null_mut(), fresh, Ordering::AcqRel, Ordering::Acquire);
    }
}
