//! What one thread knows of the work-group that it is running.

pub mod sub_groups;
pub mod sync;

use clarify_ir::ordering::{IMAGE_FENCE, LOCAL_FENCE};

use crate::copies::Copies;
use crate::page::Page;
use crate::pixels::UnfencedPixels;
use crate::prefilter::Prefilter;
use sub_groups::SubGroups;
use sync::GroupSync;

/// The time of the last barrier that had each flag.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fenced([u64; 3]);

impl Fenced {
    pub fn pass(&mut self, flags: u32, time: u64) {
        (0..3).filter(|bit| flags >> bit & 1 != 0).for_each(|bit| self.0[bit] = time);
    }

    /// Of the last that had any of these.
    pub fn since(self, flags: u32) -> u64 {
        (0..3).filter(|bit| flags >> bit & 1 != 0).fold(0, |latest, bit| latest.max(self.0[bit]))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Passed {
    /// The caller's number for it.
    pub barrier: u32,
    pub time: u64,
}

#[derive(Default)]
pub struct Group {
    /// Its linear number.
    pub number: u64,
    /// How many work-items it has.
    pub size: u32,
    /// Rises at each barrier, each release and each wait for copies.
    pub time: u64,
    pub(crate) fenced: Fenced,
    /// The last barrier, and the last that had any flag.
    pub(crate) passed: [Option<Passed>; 2],
    /// The time of the last wait for copies.
    pub(crate) waited: u64,
    /// The accesses since the last barrier that fenced local memory, by page from its start.
    pub(crate) local: Vec<Page>,
    /// While there is one, those accesses are in it instead.
    pub prefilter: Option<Prefilter>,
    pub(crate) sync: GroupSync,
    pub(crate) sub_groups: SubGroups,
    pub copies: Copies,
    pub pixels: UnfencedPixels,
}

impl Group {
    /// The prefilter keeps too few witnesses for a launch that `synchronises` with atomics.
    pub fn new(sub_group_size: u32, synchronises: bool) -> Group {
        Group {
            sub_groups: SubGroups::new(sub_group_size),
            prefilter: (!synchronises).then(Prefilter::default),
            ..Group::default()
        }
    }

    /// It may have passed a `barrier` already, with no access before it.
    pub fn begin(&mut self, number: u64, size: u32, barrier: Option<u32>) {
        (self.number, self.size, self.time, self.fenced, self.waited) = (number, size, 1, Fenced::default(), 0);
        self.passed = [barrier.map(|barrier| Passed { barrier, time: self.time }), None];
        self.pixels.clear();
        self.forget_local_memory();
        self.sync = GroupSync::default();
        self.sub_groups.clear();
        self.copies = Copies::default();
    }

    fn forget_local_memory(&mut self) {
        self.local.iter_mut().for_each(Page::clear);
        self.prefilter.iter_mut().for_each(Prefilter::begin_interval);
    }

    /// The whole group has passed one or more barriers, which had these flags between them. `last_fencing` is the last
    /// of them that had any.
    pub fn pass_barriers(&mut self, flags: u32, last: u32, last_fencing: u32) {
        if flags & LOCAL_FENCE != 0 {
            self.forget_local_memory();
        } else if let Some(prefilter) = &mut self.prefilter {
            prefilter.end_time(self.time);
        }
        if flags & IMAGE_FENCE != 0 {
            self.pixels.clear();
        }
        self.time += 1;
        self.fenced.pass(flags, self.time);
        let [last, last_fencing] = [last, last_fencing].map(|barrier| Some(Passed { barrier, time: self.time }));
        self.passed = [last, if flags == 0 { self.passed[1] } else { last_fencing }];
        self.sync.pass_barrier(flags, self.time);
    }

    pub fn last_barrier(&self) -> Option<u32> {
        self.passed[0].map(|passed| passed.barrier)
    }

    /// From now on a release publishes the copies so far.
    pub fn pass_wait(&mut self) {
        self.time += 1;
        self.waited = self.time;
    }
}
