//! What one thread knows of the work-group that it is running.

use super::copies::Copies;
use super::page::Page;
use super::sieve::Sieve;
use super::sub_groups::SubGroups;
use super::sync::GroupSync;

#[derive(Default)]
pub struct Group {
    /// Its linear number.
    pub number: u64,
    /// Rises at each barrier and each release.
    pub(super) time: u64,
    /// The time of the last barrier that fenced global memory.
    pub(super) global_since: u64,
    /// The accesses since the last barrier that fenced local memory, by page from its start.
    pub(super) local: Vec<Page>,
    /// While there is one, those accesses are in it instead.
    pub sieve: Option<Sieve>,
    pub(super) sync: GroupSync,
    pub(super) sub_groups: SubGroups,
    pub copies: Copies,
}

impl Group {
    pub fn new(sub_group_size: u32) -> Group {
        Group { sub_groups: SubGroups::new(sub_group_size), sieve: Some(Sieve::default()), ..Group::default() }
    }

    pub fn begin(&mut self, number: u64) {
        (self.number, self.time, self.global_since) = (number, 1, 0);
        self.forget_local_memory();
        self.sync = GroupSync::default();
        self.sub_groups.clear();
        self.copies = Copies::default();
    }

    fn forget_local_memory(&mut self) {
        self.local.iter_mut().for_each(Page::clear);
        self.sieve.iter_mut().for_each(Sieve::begin_interval);
    }

    /// The whole group has passed one or more barriers, which fenced this memory.
    pub fn pass_barrier(&mut self, local: bool, global: bool) {
        self.time += 1;
        if global {
            self.global_since = self.time;
        }
        if local {
            self.forget_local_memory();
        }
        self.sync.pass_barrier(self.time, self.global_since);
    }
}
