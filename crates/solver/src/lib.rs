//! What can be told of addresses once a launch's sizes and arguments are known.
//!
//! Most addresses are a [`form::Form`]: a sum of multiples of ids and loop counters, each within an interval that the
//! branches above the access narrow. Code that rests on such facts serves only the launches for which they hold.

mod form;
pub mod interval;
mod overlap;
mod rounds;
mod scope;

use clarify_ir::Type;
use clarify_launch::Range;

pub use overlap::{Bounds, Touches};
pub use scope::{Analysed, Evaluator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
}

impl Geometry {
    pub fn new(range: Range, local: [u64; 3]) -> Geometry {
        Geometry { dimensions: range.dimensions, offset: range.offset, global: range.global, local }
    }
}

/// The values that a launch gives to the unknowns.
#[derive(Clone, Copy)]
pub struct Bindings<'a> {
    pub geometry: Geometry,
    /// What a `GangOp::Argument` gives. A pointer counts from the one argument that stands for its memory.
    /// The fields of an image's description follow the image's offset.
    pub argument: &'a (dyn Fn(u32, Type) -> u64 + Sync),
}

/// All of a launch that an answer depended on.
#[derive(Clone)]
pub struct Premises {
    geometry: Geometry,
    arguments: Vec<(u32, Type, u64)>,
}

impl Premises {
    pub fn new(launch: Bindings) -> Premises {
        Premises { geometry: launch.geometry, arguments: Vec::new() }
    }

    pub fn hold_for(&self, launch: Bindings) -> bool {
        self.geometry == launch.geometry
            && self.arguments.iter().all(|&(offset, ty, bits)| (launch.argument)(offset, ty) == bits)
    }
}
