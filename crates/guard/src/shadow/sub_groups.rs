//! The order that sub-group barriers give, and how far the scope of an atomic reaches.

use std::ops::Range;

use super::group::{Fenced, Group};
use super::marks::Witness;
use super::reaches_other_groups;

/// The work-items for which an atomic is atomic, from the most to the fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Device,
    WorkGroup,
    SubGroup,
}

impl Reach {
    pub(super) const ALL: [Reach; 3] = [Reach::Device, Reach::WorkGroup, Reach::SubGroup];

    /// From a `memory_scope`.
    pub fn of(scope: u32) -> Reach {
        match scope {
            4 => Reach::SubGroup,
            _ if reaches_other_groups(scope) => Reach::Device,
            _ => Reach::WorkGroup,
        }
    }
}

#[derive(Default)]
pub struct SubGroups {
    size_log2: u32,
    fenced: Vec<Fenced>,
}

impl SubGroups {
    pub(super) fn new(size: u32) -> SubGroups {
        SubGroups { size_log2: size.ilog2(), fenced: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.fenced.clear();
    }

    pub(super) fn index(&self, item: u32) -> usize {
        (item >> self.size_log2) as usize
    }

    fn members(&self, item: u32) -> Range<u32> {
        let first = item >> self.size_log2 << self.size_log2;
        first..first + (1 << self.size_log2)
    }

    pub(super) fn fenced(&self, item: u32) -> Fenced {
        self.fenced.get(self.index(item)).copied().unwrap_or_default()
    }

    fn are_together(&self, a: Witness, b: Witness) -> bool {
        a.group == b.group && self.index(a.item) == self.index(b.item)
    }

    /// Whether a barrier with one of these flags lies between an access at that time and the later one.
    pub(super) fn orders(&self, earlier: Witness, time: u64, later: Witness, fences: u32) -> bool {
        self.are_together(earlier, later) && time < self.fenced(later.item).since(fences)
    }

    pub(super) fn scopes_are_inclusive(&self, a: Witness, b: Witness) -> bool {
        match a.reach.max(b.reach) {
            Reach::Device => true,
            Reach::WorkGroup => a.group == b.group,
            Reach::SubGroup => self.are_together(a, b),
        }
    }
}

impl Group {
    /// For the sub-group of this work-item.
    pub fn pass_sub_group_barrier(&mut self, item: u32, flags: u32) {
        self.time += 1;
        let (index, fenced) = (self.sub_groups.index(item), &mut self.sub_groups.fenced);
        fenced.resize(fenced.len().max(index + 1), Fenced::default());
        fenced[index].pass(flags, self.time);
        self.sync.share(self.sub_groups.members(item), self.time);
    }
}
