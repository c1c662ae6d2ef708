//! What one thread knows of the work-group that it is running.

use super::copies::Copies;
use super::page::Page;
use super::sieve::Sieve;
use super::sub_groups::SubGroups;
use super::sync::GroupSync;
use super::{GLOBAL_FENCE, LOCAL_FENCE};

/// The time of the last barrier that had each flag.
#[derive(Clone, Copy, Default)]
pub(super) struct Fenced([u64; 3]);

impl Fenced {
    pub fn pass(&mut self, flags: u32, time: u64) {
        (0..3).filter(|bit| flags >> bit & 1 != 0).for_each(|bit| self.0[bit] = time);
    }

    /// Of the last that had any of these.
    pub fn since(self, flags: u32) -> u64 {
        (0..3).filter(|bit| flags >> bit & 1 != 0).fold(0, |latest, bit| latest.max(self.0[bit]))
    }
}

#[derive(Default)]
pub struct Group {
    /// Its linear number.
    pub number: u64,
    /// Rises at each barrier and each release.
    pub(super) time: u64,
    pub(super) fenced: Fenced,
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
        (self.number, self.time, self.fenced) = (number, 1, Fenced::default());
        self.forget_local_memory();
        self.sync = GroupSync::default();
        self.sub_groups.clear();
        self.copies = Copies::default();
    }

    fn forget_local_memory(&mut self) {
        self.local.iter_mut().for_each(Page::clear);
        self.sieve.iter_mut().for_each(Sieve::begin_interval);
    }

    /// The whole group has passed one or more barriers, which had these flags between them.
    pub fn pass_barrier(&mut self, flags: u32) {
        self.time += 1;
        self.fenced.pass(flags, self.time);
        if flags & LOCAL_FENCE != 0 {
            self.forget_local_memory();
        }
        self.sync.pass_barrier(self.time, self.fenced.since(GLOBAL_FENCE));
    }
}
