//! Finds the races of one launch, for all its threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::LOCAL_FENCE;
use super::group::Group;
use super::marks::{Format, Kind, Mark, Witness};
use super::page::{Judge, PAGE, Page, Run};
use super::sub_groups::{Reach, SubGroups};
use super::sync::{GroupSync, Releases};

const SHARDS: usize = 61;

/// Consecutive work-items that access consecutive elements.
#[derive(Clone, Copy)]
pub struct Span {
    /// The first work-item's access.
    pub first: Witness,
    /// In local memory: counted from near its start.
    pub address: u64,
    /// A barrier with any of these flags orders accesses to its memory.
    pub fences: u32,
    pub element: u32,
    pub items: u32,
}

impl Span {
    pub fn is_local(&self) -> bool {
        self.fences == LOCAL_FENCE
    }
}

/// What a plain write stores. Ranges count from the start of the span.
pub trait Stored {
    /// Whether memory holds anything else.
    fn differs(&self, bytes: Range<usize>) -> bool;
    /// Stores it, so that whoever is judged next compares with it.
    fn commit(&self, bytes: Range<usize>);
}

#[derive(Clone, Copy, Debug)]
pub struct Race {
    pub earlier: Witness,
    pub later: Witness,
    /// From the start of the later access's span.
    pub offset: u64,
}

/// On a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<FxHashMap<u64, Box<Page>>>);

pub struct Detector {
    format: Option<Format>,
    global: [Shard; SHARDS],
    releases: Mutex<Releases>,
    /// The narrowest [`Reach`] so far, in global and in local memory.
    narrowest: [AtomicU8; 2],
    gave_up: AtomicBool,
}

impl Detector {
    pub fn new(sites: usize, group_size: u64, groups: u64) -> Detector {
        let format = Format::new(sites, group_size, groups);
        Detector {
            format,
            global: std::array::from_fn(|_| Shard::default()),
            releases: Mutex::default(),
            narrowest: Default::default(),
            gave_up: AtomicBool::new(format.is_none()),
        }
    }

    /// Whether it ran out of memory or of bits, and stopped looking.
    pub fn gave_up(&self) -> bool {
        self.gave_up.load(Ordering::Relaxed)
    }

    fn give_up(&self) {
        self.gave_up.store(true, Ordering::Relaxed);
    }

    pub fn release(&self, group: &mut Group, item: u32, address: u64, order: u32, scope: u32) {
        if !self.gave_up() && !self.releases.lock().release(group, item, address, order, scope) {
            self.give_up();
        }
    }

    pub fn acquire(&self, group: &mut Group, item: u32, address: u64, order: u32, scope: u32) {
        self.releases.lock().acquire(group, item, address, order, scope);
    }

    pub fn access(&self, group: &mut Group, span: Span, stored: Option<&impl Stored>, found: &mut impl FnMut(Race)) {
        let Some(format) = self.format.filter(|format| group.time <= format.latest_time() && !self.gave_up()) else {
            return self.give_up();
        };
        let (narrowest, reach) = (&self.narrowest[usize::from(span.is_local())], span.first.reach as u8);
        if reach > narrowest.load(Ordering::Relaxed) {
            narrowest.fetch_max(reach, Ordering::Relaxed);
        }
        let (mark, end) = (format.pack(span.first, group.time), span.address + u64::from(span.element * span.items));
        for number in span.address / PAGE..end.div_ceil(PAGE) {
            let origin = span.address.wrapping_sub(number * PAGE) as i32;
            let (start, end) = (origin.max(0), (end - number * PAGE).min(PAGE) as i32);
            let run = Run { kind: span.first.kind, mark, origin, element: span.element as i32, start, end };
            let since = if span.is_local() { 0 } else { group.fenced.since(span.fences) };
            let (sync, sub_groups) = (&group.sync, &group.sub_groups);
            let mut trial = Trial { detector: self, format, span, origin, since, sync, sub_groups, stored, found };
            let mut shard = None;
            let page = if span.is_local() {
                group.local.resize_with(group.local.len().max(number as usize + 1), Page::default);
                &mut group.local[number as usize]
            } else {
                shard.insert(self.global[number as usize % SHARDS].0.lock()).entry(number).or_default()
            };
            if page.access(run, &mut trial).is_err() {
                self.give_up();
            }
            stored.inspect(|stored| stored.commit((start - origin) as usize..(end - origin) as usize));
        }
    }
}

/// One span on one page.
struct Trial<'a, S, F> {
    detector: &'a Detector,
    format: Format,
    span: Span,
    origin: i32,
    since: u64,
    sync: &'a GroupSync,
    sub_groups: &'a SubGroups,
    stored: Option<&'a S>,
    found: &'a mut F,
}

impl<S: Stored, F: FnMut(Race)> Judge for Trial<'_, S, F> {
    fn format(&self) -> Format {
        self.format
    }

    fn is_before_barrier(&self, earlier: Mark) -> bool {
        self.format.time(earlier) < self.since && self.format.group(earlier) == self.span.first.group
    }

    fn needs_group_barrier(&self, earlier: Mark, later: Mark) -> bool {
        let [theirs, own] = [earlier, later].map(|mark| self.sub_groups.index(self.format.item(mark)));
        theirs != own && !self.is_before_barrier(earlier)
    }

    fn may_conflict(&self, a: Kind, b: Kind) -> bool {
        let enough = if self.span.is_local() { Reach::WorkGroup } else { Reach::Device };
        let scopes_matter =
            || self.detector.narrowest[usize::from(self.span.is_local())].load(Ordering::Relaxed) > enough as u8;
        (a.writes() || b.writes()) && (!(a.is_atomic() && b.is_atomic()) || scopes_matter())
    }

    fn suspect(&mut self, earlier: (Kind, Mark), later: (Kind, Mark), bytes: Range<i32>) -> bool {
        let time = self.format.time(earlier.1);
        let [earlier, later] = [earlier, later].map(|(kind, mark)| self.format.unpack(mark, kind));
        let bytes = (bytes.start - self.origin) as usize..(bytes.end - self.origin) as usize;
        let harmless = match (earlier.kind, self.stored) {
            (Kind::Write, Some(stored)) => !stored.differs(bytes.clone()),
            (kind, _) if kind.is_atomic() && later.kind.is_atomic() => {
                self.sub_groups.scopes_are_inclusive(earlier, later)
            }
            _ => false,
        };
        let ordered = || {
            self.sync.knows_anything(later.item)
                && self.detector.releases.lock().orders((earlier.group, earlier.item), time, self.sync, later.item)
        };
        let races = !harmless && !self.sub_groups.orders(earlier, time, later, self.span.fences) && !ordered();
        if races {
            (self.found)(Race { earlier, later, offset: bytes.start as u64 });
        }
        races
    }
}
