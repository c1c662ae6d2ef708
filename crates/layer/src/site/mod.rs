//! Where in the program a call comes from.
//!
//! Every call pays for a short walk of the stack and a look-up, which give the number of that stack. A program has
//! few distinct ones, so memory stays flat. Debug information is read only when a finding names a site.

mod library;
mod python;
mod resolve;
mod walk;

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};

use clarify_report::Location;
use indexmap::IndexMap;
use library::Library;
use parking_lot::RwLock;
use resolve::Resolved;
use rustc_hash::FxBuildHasher;

/// Recursion can give a program any number of stacks. Beyond this many, only the innermost frames tell them apart.
const MANY_STACKS: usize = 1 << 15;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Stack {
    /// Innermost first, from the caller of the loader on.
    returns: walk::Returns,
    python: python::Lines,
}

type Stacks = IndexMap<Stack, Option<Arc<Resolved>>, FxBuildHasher>;

static STACKS: LazyLock<RwLock<Stacks>> =
    LazyLock::new(|| RwLock::new([(Stack::default(), None)].into_iter().collect()));

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallSite(pub(crate) u32);

impl CallSite {
    pub const UNKNOWN: Self = Self(0);

    #[inline(always)]
    pub(crate) fn capture() -> Self {
        Self::of(walk::returns())
    }

    fn of(returns: walk::Returns) -> Self {
        let mut stack = Stack { python: python::current_lines(returns.first().copied()), returns };
        let stacks = STACKS.read();
        let mut known = stacks.get_index_of(&stack);
        if known.is_none() && stacks.len() > MANY_STACKS {
            stack.returns.truncate(2);
            known = stacks.get_index_of(&stack);
        }
        drop(stacks);
        Self(known.unwrap_or_else(|| STACKS.write().insert_full(stack, None).0) as u32)
    }

    fn resolved(self) -> Arc<Resolved> {
        let index = self.0 as usize;
        let stack = match STACKS.read().get_index(index).expect("sites are never forgotten") {
            (_, Some(resolved)) => return resolved.clone(),
            (stack, None) => stack.clone(),
        };
        let resolved = Arc::new(crate::with_headroom(|| Resolved::new(&stack)));
        STACKS.write()[index] = Some(resolved.clone());
        resolved
    }

    pub fn location(self, label: impl Into<String>) -> Location {
        self.resolved().location.clone().labelled(&label.into())
    }

    pub(crate) fn known_location(self) -> Option<Location> {
        (self != Self::UNKNOWN).then(|| self.location(""))
    }

    /// Whether a shared library made the call, and not the executable itself.
    pub(crate) fn is_in_library(self) -> bool {
        self.return_address().is_some_and(|address| Library::at(address).is_none_or(|library| !library.is_executable))
    }

    /// Whether the user's own Python made the call, and no package's on its behalf.
    pub(crate) fn is_users_python(self) -> bool {
        let innermost = STACKS.read().get_index(self.0 as usize).and_then(|(stack, _)| stack.python.first().copied());
        innermost.is_some_and(|line| line.author == python::Author::User)
    }

    pub(crate) fn is_in_pyopencl(self) -> bool {
        self.return_address().and_then(Library::at).is_some_and(|library| library.name().starts_with("_cl."))
    }

    /// Where the call returns to, if that is known.
    pub(crate) fn return_address(self) -> Option<usize> {
        STACKS.read().get_index(self.0 as usize).and_then(|(stack, _)| stack.returns.first().copied())
    }

    /// The file names of the libraries that the call came through, up to the program's own code.
    pub(crate) fn libraries(self) -> Vec<String> {
        self.resolved().libraries.clone()
    }
}

impl fmt::Display for CallSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.resolved().location {
            Location { file, line: 0, .. } => f.write_str(file),
            Location { file, line, .. } => write!(f, "{file}:{line}"),
        }
    }
}

/// What reports call this thread. Threads count from 1, in the order of their first calls.
pub fn thread_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    thread_local!(static NUMBER: Cell<u32> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(NEXT.fetch_add(1, Ordering::Relaxed));
    }
    NUMBER.get()
}
