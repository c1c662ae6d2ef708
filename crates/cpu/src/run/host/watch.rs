//! Passes what compiled code observes on to the race detector.

use std::ops::Range;

use clarify_ir::Event;
use clarify_ir::ordering::{IMAGE_FENCE, LEGACY_SCOPE};
use clarify_library::SHARED_END;
use clarify_shadow::{Atomic, Class, Detector, Group, Kind, Memory, MemoryScope, Race, Span, Stored, Witness};
use parking_lot::MutexGuard;

use super::{Call, Host};
use crate::gang::FINISHED;
use crate::layout::memory_map::{Passed, Record};
use crate::run::faults::{Fault, Pair};

/// A thread stops watching a site that has been in this many races, or a race in every work-item would take minutes.
const MOST_RACES: u32 = 1 << 15;

pub struct Watch<'a> {
    detector: Option<&'a Detector>,
    /// Held from the beginning to the end of an atomic.
    atomics: Option<MutexGuard<'a, ()>>,
    pub group: Group,
    /// The id of that group, once there is one.
    id: Option<[u64; 3]>,
    pub last_diverged: Option<[u64; 3]>,
    /// How many races each site has been in.
    races: Vec<u32>,
    /// The components of a write, in the order of memory.
    gathered: Vec<u8>,
}

impl<'a> Watch<'a> {
    pub fn new(detector: Option<&'a Detector>, sub_group_size: u32, sites: usize) -> Watch<'a> {
        Watch {
            detector,
            atomics: None,
            group: Group::new(sub_group_size, detector.is_some_and(Detector::synchronises)),
            id: None,
            last_diverged: None,
            races: vec![0; detector.map_or(0, |_| sites)],
            gathered: Vec::new(),
        }
    }

    pub fn detector(&self) -> &'a Detector {
        self.detector.expect("a launch that observes has a detector")
    }
}

/// Bytes on their way to memory that lies inside an object.
pub struct Write {
    pub from: *const u8,
    pub to: *mut u8,
}

impl Stored for Write {
    fn differs(&self, bytes: Range<usize>) -> bool {
        // SAFETY: the range is within the span, for which both pointers are valid.
        bytes.into_iter().any(|at| unsafe { self.from.add(at).read() != self.to.add(at).read_volatile() })
    }

    #[inline]
    fn commit(&self, bytes: Range<usize>) {
        // SAFETY: likewise. The source is the worker's own memory.
        unsafe { std::ptr::copy_nonoverlapping(self.from.add(bytes.start), self.to.add(bytes.start), bytes.len()) }
    }
}

impl Host<'_> {
    pub fn observe(&mut self, call: Call, event: Event, bytes: u32) -> u64 {
        match event {
            Event::TouchRead | Event::TouchWrite | Event::TouchAtomic => self.touch(call, event, bytes),
            Event::Read => self.accesses(call, Kind::Read, bytes),
            Event::VolatileRead => self.accesses(call, Kind::VolatileRead, bytes),
            Event::Seed => self.accesses(call, Kind::Seed, bytes),
            Event::CopyRead => self.accesses(call, Kind::CopyRead, bytes),
            Event::Write => self.accesses(call, Kind::Write, bytes),
            Event::CopyWrite => self.accesses(call, Kind::CopyWrite, bytes),
            Event::Atomic => self.atomics(call, bytes),
            Event::BeginAtomic => {
                let detector = self.watch.detector();
                self.watch.atomics.get_or_insert_with(|| detector.lock_atomics());
            }
            Event::EndAtomic => self.synchronise(call, bytes),
            Event::Fence => self.fence(call),
            Event::PixelRead | Event::PixelWrite => self.pixels(call, event),
            Event::SubGroupBarrier => self.pass_sub_group_barrier(call),
            Event::Copy => self.copy(call, bytes),
            Event::BeginWait | Event::Wait => self.wait(call, event),
            Event::Spin => self.spin(call),
            Event::KeepFlaw => self.keep_flaws(call, bytes),
            Event::FindFlaw => self.find_flaws(call, bytes),
            Event::AliasedRead | Event::AliasedWrite => self.log_aliased(call, bytes, event == Event::AliasedWrite),
            Event::Tally => self.tally(call, bytes),
            Event::Traffic => self.traffic(call, bytes.into()),
            Event::Declare | Event::Statement | Event::ShowValue | Event::ShowPlace | Event::ShowId => {
                unreachable!("it makes no call")
            }
        }
        0
    }

    fn take(&mut self, counter: Passed) -> u32 {
        // SAFETY: the arena has this counter, and compiled code waits for us.
        unsafe { ((self.places.counters + counter as u64) as *mut u64).replace(0) as u32 }
    }

    /// Catches up with the groups and barriers that have passed since the last event, and gives the gang's first item.
    pub fn catch_up(&mut self, call: Call) -> u32 {
        let last = self.take(Passed::Last);
        if self.watch.id != Some(call.group) {
            self.end_group();
            self.take(Passed::Flags);
            let ([x, y, z], [across, down, _]) = (call.group, self.launch.partition.groups);
            let size = self.launch.partition.size_of(call.group, self.launch.range).iter().product::<u64>();
            let barrier = Some(last).filter(|&last| last != 0 && last != FINISHED);
            self.watch.group.begin(x + across * (y + down * z), size as u32, barrier);
            self.watch.id = Some(call.group);
        } else if last != 0 {
            let (flags, last_fencing) = (self.take(Passed::Flags), self.take(Passed::LastFencing));
            self.watch.group.pass_barriers(flags, last, last_fencing);
        }
        self.first_item(call)
    }

    /// Likewise, before an event that the prefilter knows nothing of.
    pub fn catch_up_in_full(&mut self, call: Call) -> u32 {
        let first_item = self.catch_up(call);
        self.watch.detector().close_prefilter(&mut self.watch.group);
        first_item
    }

    pub fn end_group(&mut self) {
        let Some(id) = self.watch.id.take() else { return };
        for fault in self.watch.group.copies.abandoned() {
            self.observed.faults.record(fault.site(), self.launch.global_id(id, 0), Fault::Copy(fault));
        }
    }

    /// A compare-exchange may write in some lanes, and only read in others.
    fn atomics(&mut self, call: Call, bytes: u32) {
        if self.read(call, 1, call.lanes.trailing_zeros() as usize) == u64::from(LEGACY_SCOPE) {
            return self.accesses(call, Kind::LegacyAtomic, bytes);
        }
        let writers = call.lanes().fold(0, |writers, lane| writers | self.read(call, 2, lane) << lane);
        for (kind, lanes) in [(Kind::AtomicWrite, writers), (Kind::AtomicRead, call.lanes & !writers)] {
            if lanes != 0 {
                self.accesses(Call { lanes, ..call }, kind, bytes);
            }
        }
    }

    /// Takes the lanes in spans of consecutive elements. An access that is out of bounds is not made, and so cannot race.
    fn accesses(&mut self, call: Call, kind: Kind, bytes: u32) {
        if self.watch.races[call.number as usize] >= MOST_RACES {
            self.observed.has_unwatched = true;
            return;
        }
        let first_item = self.catch_up(call);
        let object_row = call.site.rows.len() - 1;
        let usage = if kind.writes() { Record::WritableSize } else { Record::ReadableSize };
        if self.prefilter(call, kind, bytes, first_item) {
            return;
        }
        let two_will_do =
            matches!(kind, Kind::Read | Kind::VolatileRead | Kind::Seed) && !self.watch.detector().synchronises();
        let (mut left, mut repeats, mut last) = (self.offer_to_owners(call, kind, bytes, first_item), 0, u64::MAX);
        while left != 0 {
            let lane = left.trailing_zeros() as usize;
            let (address, guard) = (self.read(call, 0, lane), self.read(call, object_row, lane));
            let object = self.object_of(guard, address, bytes, usage);
            let extent = self.extents[object];
            let follows = |&count: &usize| {
                let expected = address.wrapping_add(count as u64 * u64::from(bytes));
                self.read(call, 0, lane + count) == expected && extent.holds(expected, bytes)
            };
            let most = if kind.is_atomic() { 1 } else { (left >> lane).trailing_ones() as usize };
            let items = (0..most).take_while(follows).count();
            left &= u64::MAX.checked_shl((lane + items.max(1)) as u32).unwrap_or(0);
            // Two readers of one element stand for any number, unless atomics may order some and not others.
            repeats = if std::mem::replace(&mut last, address) == address && two_will_do { repeats + 1 } else { 0 };
            if items > 0 && (repeats < 2 || items > 1) && address < SHARED_END {
                let reach =
                    || MemoryScope::of(self.read(call, 1, lane) as u32).within(Memory::fenced_by(extent.fences));
                let class = if kind.is_atomic() { Class { kind, reach: reach() } } else { Class::plain(kind) };
                let (group, item) = (self.watch.group.number, first_item + lane as u32);
                let first = Witness { class, site: call.number, group, item };
                self.span(
                    call,
                    lane,
                    object,
                    Span { first, address, fences: extent.fences, element: bytes, items: items as u32 },
                );
            }
        }
    }

    fn span(&mut self, call: Call, lane: usize, object: usize, mut span: Span) {
        let offset_in_object = span.address - self.extents[object].start;
        if self.watch.group.copies.are_pending() {
            self.judge_against_copies(call, lane, object, span);
        }
        let write =
            span.first.class.kind.is_plain_write().then(|| Write {
                from: self.written_bytes(call, lane, span.items as usize),
                to: span.address as *mut u8,
            });
        if span.is_local() {
            span.address -= self.places.local;
        }
        let mut races = Vec::new();
        self.watch.detector().access(&mut self.watch.group, span, write.as_ref(), &mut |race| races.push(race));
        races.into_iter().for_each(|race| self.record_race(object, offset_in_object, race));
    }

    /// `start` is where in the object the race's own offset counts from.
    pub fn record_race(&mut self, object: usize, start: u64, race: Race) {
        // The report starts from the likelier culprit, whichever came first.
        let mut both = [race.earlier, race.later];
        both.sort_by_key(|it| {
            (it.class.kind.is_atomic(), it.class.kind.is_copy(), it.class.kind, it.site, it.group, it.item)
        });
        both.iter().for_each(|witness| self.watch.races[witness.site as usize] += 1);
        let pair = Pair { own: both[0], other: both[1], between: race.between, doubt: race.doubt };
        let fault = Fault::Race { object, offset: start + race.offset, pair };
        self.observed.faults.record(pair.own.site, self.launch.id_of(pair.own), fault);
    }

    pub fn written_bytes(&mut self, call: Call, first: usize, items: usize) -> *const u8 {
        let rows = 1..call.site.rows.len() - 1;
        if rows.len() == 1 {
            return self.place(call, 1, first) as *const u8;
        }
        let mut gathered = std::mem::take(&mut self.watch.gathered);
        let size = call.site.rows[1].bytes() as usize;
        gathered.resize(items * rows.len() * size + 8, 0);
        let components = (first..first + items).flat_map(|lane| rows.clone().map(move |row| (row, lane)));
        for (at, (row, lane)) in (0..).step_by(size).zip(components) {
            gathered[at..at + 8].copy_from_slice(&self.read(call, row, lane).to_le_bytes());
        }
        self.watch.gathered = gathered;
        self.watch.gathered.as_ptr()
    }

    /// The lanes have made their atomics in this order.
    fn synchronise(&mut self, call: Call, bytes: u32) {
        let _held = self.watch.atomics.take();
        let first_item = self.catch_up_in_full(call);
        for lane in call.lanes() {
            let [address, scope, writes, reads, order, guard] = std::array::from_fn(|row| self.read(call, row, lane));
            let object = self.object_of(guard, address, bytes, Record::UpdatableSize);
            let (memory, order, scope) = (Memory::fenced_by(self.extents[object].fences), order as u32, scope as u32);
            let atomic = Atomic { address, memory, order, scope, reads: reads != 0, writes: writes != 0 };
            self.watch.detector().synchronise(&mut self.watch.group, first_item + lane as u32, atomic);
        }
    }

    fn fence(&mut self, call: Call) {
        let first_item = self.catch_up_in_full(call);
        for lane in call.lanes() {
            let [flags, order, scope] = std::array::from_fn(|row| self.read(call, row, lane) as u32);
            self.watch.detector().fence(&mut self.watch.group, first_item + lane as u32, flags, order, scope);
        }
    }

    fn pass_sub_group_barrier(&mut self, call: Call) {
        let (item, flags) = (self.catch_up_in_full(call), self.read(call, 0, call.lanes.trailing_zeros() as usize));
        self.watch.group.pass_sub_group_barrier(item, flags as u32, call.number);
    }

    fn pixels(&mut self, call: Call, event: Event) {
        let first_item = self.catch_up(call);
        for lane in call.lanes() {
            let (item, address) = (first_item + lane as u32, self.read(call, 0, lane));
            let object = self.object_of(self.read(call, 1, lane), address, 1, Record::ReadableSize);
            // An image that is passed as `read_only` and as `write_only` is a fault of its own.
            if self.extents[object].fences != IMAGE_FENCE {
                continue;
            } else if event == Event::PixelWrite {
                self.watch.group.pixels.write(item, address, call.number);
            } else if let Some(written) = self.watch.group.pixels.writer(item, address) {
                self.record(
                    call,
                    lane,
                    Fault::OwnPixel { object, offset: address - self.extents[object].start, written },
                );
            }
        }
    }
}
