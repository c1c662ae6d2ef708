//! What a debugger is shown of a kernel, and where that lies.

use std::sync::Arc;

use clarify_ir::analysis::Cfg;
use clarify_ir::{DebugInfo, Event, Op, Position, Variable};
use clarify_report::Location;
use clarify_report::journal::Question;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use crate::compile::{IDS, Linked};
use crate::gang::GangCode;

pub const ID_BYTES: u64 = IDS.len() as u64 * 3 * 8;

/// Each work-item has a *view* in its gang's frame: its ids, and then each variable's value or address.
pub struct DebugPlan {
    pub linked: Arc<Linked>,
    /// In the user's own files.
    pub places: FxHashMap<Position, Location>,
    /// By the position of the declaration.
    pub shown: IndexMap<Position, Shown>,
    pub view_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Shown {
    pub offset: u64,
    pub is_address: bool,
}

impl DebugPlan {
    pub fn new(linked: &Arc<Linked>, code: &GangCode, width: u32) -> Self {
        let (places, shown) = Default::default();
        let mut plan = Self { linked: Arc::clone(linked), places, shown, view_bytes: ID_BYTES };
        let mut positions = IndexSet::from([linked.kernel.loc.position]);
        for function in code.regions.iter().chain(&code.callees).map(|it| &it.function) {
            positions
                .extend(function.inlined.values().map(|call| call.loc).chain([function.loc]).map(|loc| loc.position));
            for inst in Cfg::new(function).insts(function).map(|inst| &function.insts[inst]) {
                positions.insert(inst.loc.position);
                match inst.op {
                    Op::Observe { event: Event::ShowValue, .. } => plan.make_room(inst.loc.position, false),
                    // In a wider gang private memory is interleaved, which DWARF cannot say.
                    Op::Observe { event: Event::ShowPlace, .. }
                        if width == 1 || function.as_const(inst.args[0]).is_none() =>
                    {
                        plan.make_room(inst.loc.position, true)
                    }
                    _ => {}
                }
            }
        }
        let locate = |position| Some((position, linked.module.locate(clarify_ir::Loc::at(position))?));
        let (positions, built): (Vec<_>, Vec<_>) = positions.into_iter().filter_map(locate).unzip();
        plan.places = positions.into_iter().zip(Question::Origins(built.clone()).ask().unwrap_or(built)).collect();
        plan
    }

    fn make_room(&mut self, position: Position, is_address: bool) {
        let size = self.variable(position).map(|(info, it)| if is_address { 8 } else { info.types[it.ty].size });
        if let Some(size) = size.filter(|_| !self.shown.contains_key(&position)) {
            self.shown.insert(position, Shown { offset: self.view_bytes, is_address });
            self.view_bytes += size.next_multiple_of(8);
        }
    }

    /// What the position's source says of itself, and the position's index there.
    pub fn source(&self, position: Position) -> Option<(&DebugInfo, usize)> {
        let data = self.linked.module.positions.get(position)?;
        Some((data.source.debug_info()?, data.index))
    }

    pub fn variable(&self, position: Position) -> Option<(&DebugInfo, &Variable)> {
        self.source(position).and_then(|(info, index)| Some((info, info.variables.get(&index)?)))
    }
}
