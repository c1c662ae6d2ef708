//! The parts of the journal that rest on the operating system: one writer a process, and counters kept in a file.
#![allow(unsafe_code)]

use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::{io, ptr, slice};

use memmap2::{MmapOptions, MmapRaw};

use super::format::{SLOTS, TABLE_BYTES};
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

/// The table at the head of a file. The kernel keeps what is stored here even if the process is killed.
pub struct Table(MmapRaw);

impl Table {
    pub fn map(file: &File) -> io::Result<Self> {
        MmapOptions::new().len(TABLE_BYTES).map_raw(file).map(Self)
    }

    pub fn slots(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is page-aligned, this long, lives as long as `self`, and is only used through atomics.
        unsafe { slice::from_raw_parts(self.0.as_mut_ptr().cast(), SLOTS) }
    }
}
