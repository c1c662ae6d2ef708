//! A program: functions, the variables that outlive them, and the positions in the source that they came from.

use std::sync::Arc;

use clarify_report::Location;
use cranelift_entity::PrimaryMap;

use crate::{FuncRef, Function, Global, Kernel, Linkage, Loc, Position, PositionData, Space};

#[derive(Clone, Default)]
pub struct Module {
    pub functions: PrimaryMap<FuncRef, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub kernels: Vec<Kernel>,
    pub positions: PrimaryMap<Position, PositionData>,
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
        self.positions.get(loc.position).map(|at| at.source.locate(at.index))
    }

    pub fn spelling(&self, loc: Loc) -> Vec<&[u8]> {
        self.positions.get(loc.position).map_or(Vec::new(), |at| at.source.spelling(at.index))
    }

    /// A copy with the code of only these functions. All keep their numbers.
    pub fn part(&self, functions: &[FuncRef]) -> Module {
        let unused = |_| Function::new("", Linkage::Internal, &[], &[]);
        let mut part = Module {
            functions: self.functions.keys().map(unused).collect(),
            globals: self.globals.clone(),
            kernels: Vec::new(),
            positions: self.positions.clone(),
        };
        functions.iter().for_each(|&id| part.functions[id].clone_from(&self.functions[id]));
        part
    }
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
