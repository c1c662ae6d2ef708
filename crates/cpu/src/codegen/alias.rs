//! Local, global and frame memory never overlap, which LLVM is told on each access.

use std::fmt;

use clarify_ir::Space;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alias {
    Global,
    Local,
    Frame,
    /// Memory that does not change during a launch.
    Invariant,
    Any,
}

impl Alias {
    pub fn of(space: Space) -> Alias {
        match space {
            Space::Global | Space::Constant => Alias::Global,
            Space::Local => Alias::Local,
            Space::Generic | Space::Private => Alias::Any,
        }
    }
}

/// Ends an instruction, with one of the module's `tbaa` tags.
impl fmt::Display for Alias {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Alias::Global => ", !tbaa !6",
            Alias::Local => ", !tbaa !7",
            Alias::Frame => ", !tbaa !8",
            Alias::Invariant => ", !invariant.load !0",
            Alias::Any => "",
        })
    }
}
