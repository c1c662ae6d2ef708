//! How far the scope of an atomic or a fence reaches.

use super::{GLOBAL_FENCE, LOCAL_FENCE};

/// Stands for the `memory_scope` of the atomics and fences of OpenCL C 1.x. Programs count on these to reach other
/// work-groups, as they do on every device.
pub const LEGACY_SCOPE: u32 = 0x100;

/// The work-items that a scope holds, from the most to the fewest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    #[default]
    Device,
    WorkGroup,
    SubGroup,
    WorkItem,
}

impl Reach {
    /// From a `memory_scope`.
    pub fn of(scope: u32) -> Reach {
        match scope {
            0 => Reach::WorkItem,
            4 => Reach::SubGroup,
            2 | 3 | LEGACY_SCOPE => Reach::Device,
            _ => Reach::WorkGroup,
        }
    }

    /// No scope reaches further than its memory is shared.
    pub fn within(self, memory: Memory) -> Reach {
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
    pub(super) const BOTH: [Memory; 2] = [Memory::Global, Memory::Local];

    /// From the flags that order it.
    pub fn fenced_by(flags: u32) -> Memory {
        if flags == LOCAL_FENCE { Memory::Local } else { Memory::Global }
    }

    pub fn reach(self) -> Reach {
        if self == Memory::Local { Reach::WorkGroup } else { Reach::Device }
    }

    pub(super) fn flag(self) -> u32 {
        if self == Memory::Local { LOCAL_FENCE } else { GLOBAL_FENCE }
    }
}

/// What holds for all the atomics and fences of a launch.
#[derive(Clone, Copy, Default)]
pub struct Scopes {
    /// They may order other accesses.
    pub synchronise: bool,
    /// None of them has a narrower scope.
    pub narrowest: Reach,
    /// Before OpenCL 3.1, two scopes are inclusive only if they are equal.
    pub must_be_equal: bool,
}
