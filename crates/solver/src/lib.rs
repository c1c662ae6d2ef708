//! What can be told of addresses once a launch's sizes and arguments are known.
//!
//! Most addresses are a [`form::Form`]: a sum of multiples of ids and loop counters, each within an interval that the
//! branches above the access narrow. Code that rests on such facts serves only the launches for which they hold.

mod branches;
mod digits;
mod form;
pub mod interval;
mod overlap;
mod permutation;
mod rounds;
mod scope;
mod variable;

use clarify_ir::Type;
use clarify_launch::{Argument, Range, Window};

pub use overlap::{Bounds, Touches};
pub use scope::{Analysed, Evaluator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
    /// The work-items that are asked about.
    pub window: Window,
}

impl Geometry {
    pub fn new(range: Range, local: [u64; 3]) -> Geometry {
        Geometry {
            dimensions: range.dimensions,
            offset: range.offset,
            global: range.global,
            local,
            window: range.whole(),
        }
    }

    /// With twice as many groups, each twice as long.
    pub fn doubled(mut self) -> Geometry {
        (self.global[0], self.local[0]) = (self.global[0].saturating_mul(4), 2 * self.local[0]);
        self.window.end = self.global;
        self
    }

    pub fn work_items(&self) -> u64 {
        self.global.into_iter().fold(1, u64::saturating_mul)
    }
}

/// The values that a launch gives to the unknowns.
#[derive(Clone, Copy)]
pub struct Bindings<'a> {
    pub geometry: Geometry,
    /// What a `GangOp::Argument` gives. A pointer counts from the one argument that stands for its memory.
    /// The fields of an image's description follow the image's offset.
    pub argument: &'a (dyn Fn(u32, Type) -> u64 + Sync),
    /// What the argument with this index points into.
    pub memory: &'a (dyn Fn(u32) -> Memory + Sync),
}

/// The bytes that a pointer argument may reach, counted as the pointer is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    pub start: u64,
    pub size: u64,
    pub readable: bool,
    pub writable: bool,
}

impl Memory {
    pub fn of_size(size: u64) -> Memory {
        Memory { start: 0, size, readable: true, writable: true }
    }

    pub fn of(argument: &Argument, start: u64) -> Memory {
        match argument {
            Argument::Buffer(it) => Memory { start, size: it.size, readable: it.readable, writable: it.writable },
            &Argument::Local(size) => Memory::of_size(size),
            _ => Memory::default(),
        }
    }
}

/// All of a launch that an answer depended on.
#[derive(Clone)]
pub struct Premises {
    geometry: Geometry,
    arguments: Vec<(u32, Type, u64)>,
    memories: Vec<(u32, Memory)>,
}

impl Premises {
    pub fn new(launch: Bindings) -> Premises {
        Premises { geometry: launch.geometry, arguments: Vec::new(), memories: Vec::new() }
    }

    /// These two ask the launch, and make its answer a premise.
    pub fn argument(&mut self, launch: Bindings, offset: u32, ty: Type) -> u64 {
        let premise = (offset, ty, (launch.argument)(offset, ty));
        self.arguments.extend((!self.arguments.contains(&premise)).then_some(premise));
        premise.2
    }

    pub fn memory(&mut self, launch: Bindings, index: u32) -> Memory {
        let premise = (index, (launch.memory)(index));
        self.memories.extend((!self.memories.contains(&premise)).then_some(premise));
        premise.1
    }

    pub fn hold_for(&self, launch: Bindings) -> bool {
        self.geometry == launch.geometry
            && self.arguments.iter().all(|&(offset, ty, bits)| (launch.argument)(offset, ty) == bits)
            && self.memories.iter().all(|&(index, memory)| (launch.memory)(index) == memory)
    }
}
