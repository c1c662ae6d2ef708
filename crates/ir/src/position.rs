//! Where in the source an instruction comes from, and through which inlined calls.

use std::sync::Arc;

use clarify_report::Location;
use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::ReservedValue;

use crate::DebugInfo;

/// What a front end keeps of its input, to say later where each of its positions is.
pub trait Source: Send + Sync {
    fn locate(&self, index: usize) -> Location;

    /// The text at a position, and that of each use of a macro that led there.
    fn spelling(&self, index: usize) -> Vec<&[u8]>;

    /// Present if it was lowered for a debugger.
    fn debug_info(&self) -> Option<&DebugInfo> {
        None
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(u32);
entity_impl!(Position, "@");

#[derive(Clone)]
pub struct PositionData {
    pub source: Arc<dyn Source>,
    pub index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InlinedCall(u32);
entity_impl!(InlinedCall, "c");

#[derive(Clone, Debug)]
pub struct InlinedCallData {
    pub callee: Arc<str>,
    /// That of the call, which may have been inlined in turn.
    pub loc: Loc,
}

/// A position of the module, and the innermost of its function's inlined calls that brought the code there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc {
    pub position: Position,
    inlined_at: InlinedCall,
}

impl Loc {
    /// Code of the compiler or the built-in library. Inlining gives it the place of the call.
    pub const NONE: Loc = Loc::at(Position(u32::MAX));

    pub const fn at(position: Position) -> Loc {
        Loc { position, inlined_at: InlinedCall(u32::MAX) }
    }

    pub fn inlined_at(self) -> Option<InlinedCall> {
        Some(self.inlined_at).filter(|call| !call.is_reserved_value())
    }

    pub fn within(self, call: InlinedCall) -> Loc {
        Loc { inlined_at: call, ..self }
    }

    /// The same for every inlined copy, and meaningful outside the function.
    pub fn in_source(self) -> Loc {
        Loc::at(self.position)
    }
}
