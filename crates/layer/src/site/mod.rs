//! Where in the program a call comes from.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use clarify_report::Location;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallSite(pub(crate) u32);

impl CallSite {
    pub const UNKNOWN: Self = Self(0);

    pub(crate) fn capture() -> Self {
        Self::UNKNOWN
    }

    pub fn location(self, label: impl Into<String>) -> Location {
        Location { file: "<unknown>".into(), label: label.into(), ..Location::default() }
    }
}

impl fmt::Display for CallSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location("") {
            Location { file, line: 0, .. } => f.write_str(&file),
            Location { file, line, .. } => write!(f, "{file}:{line}"),
        }
    }
}

/// What reports call this thread. Threads count from 1, in the order in which they are first asked about.
pub fn thread_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    thread_local!(static NUMBER: Cell<u32> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(NEXT.fetch_add(1, Ordering::Relaxed));
    }
    NUMBER.get()
}
