//! The order that sub-group barriers give.

use std::ops::Range;

use clarify_ir::ordering::IMAGE_FENCE;

use crate::group::{Fenced, Group, Passed};
use crate::marks::Witness;
use crate::scopes::MemoryScope;

#[derive(Default)]
pub struct SubGroups {
    size_log2: u32,
    /// With the last barrier of each.
    fenced: Vec<(Fenced, Option<Passed>)>,
}

impl SubGroups {
    pub(crate) fn new(size: u32) -> SubGroups {
        SubGroups { size_log2: size.ilog2(), fenced: Vec::new() }
    }

    pub(crate) fn clear(&mut self) {
        self.fenced.clear();
    }

    pub(crate) fn index(&self, item: u32) -> usize {
        (item >> self.size_log2) as usize
    }

    fn members(&self, item: u32) -> Range<u32> {
        let first = item >> self.size_log2 << self.size_log2;
        first..first + (1 << self.size_log2)
    }

    pub(crate) fn fenced(&self, item: u32) -> Fenced {
        self.fenced.get(self.index(item)).map_or_else(Fenced::default, |it| it.0)
    }

    pub(crate) fn last_barrier(&self, item: u32) -> Option<Passed> {
        self.fenced.get(self.index(item))?.1
    }

    /// The narrowest scope that holds two work-items.
    pub(crate) fn distance(&self, a: Witness, b: Witness) -> MemoryScope {
        match (a.group == b.group, self.index(a.item) == self.index(b.item)) {
            (false, _) => MemoryScope::Device,
            (true, false) => MemoryScope::WorkGroup,
            (true, true) => MemoryScope::SubGroup,
        }
    }
}

impl Group {
    /// For the sub-group of this work-item.
    pub fn pass_sub_group_barrier(&mut self, item: u32, flags: u32, site: u32) {
        self.time += 1;
        let (index, members) = (self.sub_groups.index(item), self.sub_groups.members(item));
        let fenced = &mut self.sub_groups.fenced;
        fenced.resize(fenced.len().max(index + 1), Default::default());
        fenced[index].0.pass(flags, self.time);
        fenced[index].1 = Some(Passed { barrier: site, time: self.time });
        if flags & IMAGE_FENCE != 0 {
            self.pixels.fence(members.clone());
        }
        self.sync.share(members, flags, self.time);
    }
}
