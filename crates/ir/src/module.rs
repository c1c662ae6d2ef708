//! A program: functions, the variables that outlive them, and the places in the source that they came from.

use std::sync::Arc;

use clarify_front::{SourceMap, Span};
use clarify_report::Location;
use cranelift_entity::{PrimaryMap, entity_impl};
use strum::{Display, EnumString};

use crate::{Function, Kernel, Space};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncRef(u32);
entity_impl!(FuncRef, "fn");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Global(u32);
entity_impl!(Global, "g");

/// An index into [`Module::places`], or [`Loc::NONE`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc(u32);
entity_impl!(Loc, "@");

impl Loc {
    /// Code of the compiler or the built-in library. Inlining gives it the place of the call.
    pub const NONE: Loc = Loc(u32::MAX);
}

#[derive(Clone)]
pub struct Place {
    pub sources: Arc<SourceMap>,
    pub span: Span,
}

#[derive(Clone, Default)]
pub struct Module {
    pub functions: PrimaryMap<FuncRef, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub kernels: Vec<Kernel>,
    pub places: PrimaryMap<Loc, Place>,
}

impl Module {
    /// The variables that kernels can change and that outlive a launch, each with its place if all lay end to end.
    pub fn variables(&self) -> impl Iterator<Item = (Global, std::ops::Range<u64>)> {
        let shared = self.globals.iter().filter(|(_, global)| global.space == Space::Global);
        shared.scan(0u64, |end, (id, global)| {
            let start = std::mem::replace(end, end.saturating_add(global.size));
            Some((id, start..*end))
        })
    }

    pub fn locate(&self, loc: Loc) -> Option<Location> {
        self.places.get(loc).map(|place| place.sources.locate(place.span))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Linkage {
    /// Defined here and invisible to other units.
    Internal,
    Exported,
    /// Defined here, but gives way to another unit's definition, as a plain `inline` function does.
    Weak,
    /// Only declared here.
    Imported,
}

/// A `constant` or `global` variable or string, or a `local` variable, of which each work-group has its own.
#[derive(Clone, Debug)]
pub struct GlobalData {
    pub name: String,
    pub linkage: Linkage,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// The first bytes of its initial value; the rest is zero. Empty for a `local` variable, which has none.
    pub bytes: Arc<[u8]>,
    pub relocations: Vec<Relocation>,
    pub loc: Loc,
}

/// A pointer within an initial value.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub target: Global,
    pub addend: i64,
}
