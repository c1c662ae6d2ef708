//! How far the scope of an atomic or a fence reaches.

use clarify_ir::ordering::{GLOBAL_FENCE, LEGACY_SCOPE, LOCAL_FENCE};

/// The work-items that a scope holds, from the most to the fewest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemoryScope {
    #[default]
    Device,
    WorkGroup,
    SubGroup,
    WorkItem,
}

impl MemoryScope {
    /// From a `memory_scope`.
    pub fn of(scope: u32) -> MemoryScope {
        match scope {
            0 => MemoryScope::WorkItem,
            4 => MemoryScope::SubGroup,
            2 | 3 | LEGACY_SCOPE => MemoryScope::Device,
            _ => MemoryScope::WorkGroup,
        }
    }

    /// No scope reaches further than its memory is shared.
    pub fn within(self, memory: Memory) -> MemoryScope {
        self.max(memory.reach())
    }
}

/// Each has a happens-before relation of its own. Images count as global memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    Global,
    Local,
}

impl Memory {
    pub(crate) const BOTH: [Memory; 2] = [Memory::Global, Memory::Local];

    /// From the flags that order it.
    pub fn fenced_by(flags: u32) -> Memory {
        if flags == LOCAL_FENCE { Memory::Local } else { Memory::Global }
    }

    pub fn reach(self) -> MemoryScope {
        if self == Memory::Local { MemoryScope::WorkGroup } else { MemoryScope::Device }
    }

    pub(crate) fn flag(self) -> u32 {
        if self == Memory::Local { LOCAL_FENCE } else { GLOBAL_FENCE }
    }
}

/// What holds for all the atomics and fences of a launch.
#[derive(Clone, Copy, Default)]
pub struct Scopes {
    /// They may order other accesses.
    pub synchronise: bool,
    /// None of them has a narrower scope.
    pub narrowest: MemoryScope,
    /// Before OpenCL 3.1, two scopes are inclusive only if they are equal.
    pub must_be_equal: bool,
}
