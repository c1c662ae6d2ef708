//! Passes what compiled code observes on to the race detector, and judges barriers and asynchronous copies.

use std::ops::Range;

use clarify_guard::shadow::{
    ALL_FENCES, AsyncCopy, Detector, Group, Kind, Race, Reach, Span, Stored, Strided, Witness,
};
use clarify_ir::{Event, Type};

use super::faults::{Absence, Fault};
use super::host::{Call, Host, read_bits, write_bits};
use crate::gang::FINISHED;
use crate::memory_map::{Header, PASSED_FENCES, Record, SHARED_END};
use crate::partition::Order;

/// A thread stops watching a site that has been in this many races, or a race in every work-item would take minutes.
const MOST_RACES: u32 = 1 << 15;

pub struct Watch<'a> {
    pub detector: Option<&'a Detector>,
    pub group: Group,
    /// The id of that group, once there is one.
    id: Option<[u64; 3]>,
    last_diverged: Option<[u64; 3]>,
    /// How many races each site has been in.
    races: Vec<u32>,
    /// The components of a write, in the order of memory.
    gathered: Vec<u8>,
}

impl<'a> Watch<'a> {
    pub fn new(detector: Option<&'a Detector>, sub_group_size: u32, sites: usize) -> Watch<'a> {
        Watch {
            detector,
            group: Group::new(sub_group_size),
            id: None,
            last_diverged: None,
            races: vec![0; detector.map_or(0, |_| sites)],
            gathered: Vec::new(),
        }
    }
}

/// Bytes on their way to memory that lies inside an object.
pub struct Write {
    from: *const u8,
    to: *mut u8,
}

impl Stored for Write {
    fn differs(&self, bytes: Range<usize>) -> bool {
        // SAFETY: the range is within the span, for which both pointers are valid.
        bytes.into_iter().any(|at| unsafe { self.from.add(at).read() != self.to.add(at).read_volatile() })
    }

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
            Event::Write => self.accesses(call, Kind::Write, bytes),
            Event::AtomicRead => self.accesses(call, Kind::AtomicRead, bytes),
            Event::AtomicWrite => self.accesses(call, Kind::AtomicWrite, bytes),
            Event::Release | Event::Acquire | Event::Fence => self.synchronise(call, event),
            Event::SubGroupBarrier => self.pass_sub_group_barrier(call),
            Event::Copy | Event::Wait => self.copy(call, event, bytes),
            Event::Declare => unreachable!("the checks remove it"),
        }
        0
    }

    /// Catches up with the groups and barriers that have passed since the last event, and gives the gang's first item.
    fn catch_up(&mut self, call: Call) -> u32 {
        // SAFETY: the arena has this counter, and compiled code waits for us.
        let passed = unsafe { ((self.places.counters + PASSED_FENCES) as *mut u64).replace(0) } as u32;
        if self.watch.id != Some(call.group) {
            self.end_group();
            let ([x, y, z], [across, down, _]) = (call.group, self.launch.partition.groups);
            self.watch.group.begin(x + across * (y + down * z));
            self.watch.id = Some(call.group);
        } else if passed != 0 {
            self.watch.group.pass_barrier(passed);
        }
        self.first_item(call)
    }

    pub fn end_group(&mut self) {
        let Some(id) = self.watch.id.take() else { return };
        for fault in self.watch.group.copies.abandoned() {
            self.harvest.faults.record(fault.site(), self.launch.global_id(id, 0), Fault::Copy(fault));
        }
    }

    /// Takes the lanes in spans of consecutive elements. An access that is out of bounds is not made, and so cannot race.
    fn accesses(&mut self, call: Call, kind: Kind, bytes: u32) {
        if self.watch.races[call.number as usize] >= MOST_RACES {
            self.harvest.has_unwatched = true;
            return;
        }
        let first_item = self.catch_up(call);
        let object_row = call.site.rows.len() - 1;
        let usage = if kind.writes() { Record::WritableSize } else { Record::ReadableSize };
        if self.sift(call, kind, bytes, first_item) {
            return;
        }
        let (mut left, mut repeats, mut last) = (call.lanes, 0, u64::MAX);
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
            // Two readers of one element stand for any number.
            repeats =
                if std::mem::replace(&mut last, address) == address && kind == Kind::Read { repeats + 1 } else { 0 };
            if items > 0 && (repeats < 2 || items > 1) && address < SHARED_END {
                let reach = if kind.is_atomic() { Reach::of(self.read(call, 2, lane) as u32) } else { Reach::Device };
                let (group, item) = (self.watch.group.number, first_item + lane as u32);
                let first = Witness { kind, site: call.number, group, item, reach };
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
            self.judge_against_copies(call, lane, span);
        }
        let write = (span.first.kind == Kind::Write)
            .then(|| Write { from: self.written_bytes(call, lane, span.items as usize), to: span.address as *mut u8 });
        if span.is_local() {
            span.address -= self.places.local;
        }
        let (launch, faults, races) = (self.launch, &mut self.harvest.faults, &mut self.watch.races);
        let mut found = |Race { earlier, later, offset }| {
            // The report starts from the likelier culprit, whichever came first.
            let mut pair = [earlier, later];
            pair.sort_by_key(|witness| (witness.kind, witness.site, witness.group, witness.item));
            pair.iter().for_each(|witness| races[witness.site as usize] += 1);
            let [own, other] = pair;
            faults.record(
                own.site,
                launch.id_of(own),
                Fault::Race { object, offset: offset_in_object + offset, own, other },
            );
        };
        let detector = self.watch.detector.expect("a launch that observes has a detector");
        detector.access(&mut self.watch.group, span, write.as_ref(), &mut found);
    }

    fn written_bytes(&mut self, call: Call, first: usize, items: usize) -> *const u8 {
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

    /// The accesses that carry a copy out have the place of its call.
    fn judge_against_copies(&mut self, call: Call, lane: usize, span: Span) {
        for index in 0..span.items {
            let start = span.address + u64::from(index * span.element);
            let (item, bytes) = (span.first.item + index, start..start + u64::from(span.element));
            let fault = self.watch.group.copies.disturbed_by(item, &bytes, span.first.kind.writes());
            if let Some(fault) =
                fault.filter(|fault| self.launch.variant.sites[fault.site() as usize].loc != call.site.loc)
            {
                self.record(call, lane + index as usize, Fault::Copy(fault));
            }
        }
    }

    fn synchronise(&mut self, call: Call, event: Event) {
        let first_item = self.catch_up(call);
        self.close_sieve();
        let detector = self.watch.detector.expect("a launch that observes has a detector");
        for lane in call.lanes() {
            let [order, scope] = [2, 1].map(|from_end| self.read(call, call.site.rows.len() - from_end, lane) as u32);
            let (address, item) = (self.read(call, 0, lane), first_item + lane as u32);
            match event {
                Event::Release => detector.release(&mut self.watch.group, item, address, order, scope),
                Event::Acquire => detector.acquire(&mut self.watch.group, item, address, order, scope),
                _ => self.watch.group.fence(item, order, scope),
            }
        }
    }

    fn pass_sub_group_barrier(&mut self, call: Call) {
        let (item, flags) = (self.catch_up(call), self.read(call, 0, call.lanes.trailing_zeros() as usize));
        self.close_sieve();
        self.watch.group.pass_sub_group_barrier(item, flags as u32);
    }

    fn copy(&mut self, call: Call, event: Event, bytes: u32) {
        let first_item = self.catch_up(call);
        self.close_sieve();
        let group_size = self.launch.partition.size_of(call.group, self.launch.range).iter().product();
        for lane in call.lanes() {
            let (item, operand) = (first_item + lane as u32, |row| self.read(call, row, lane));
            let fault = if event == Event::Wait {
                let awaited = operand(0);
                self.watch.group.copies.wait(item, awaited, group_size)
            } else {
                let strided = |row| Strided {
                    start: operand(row),
                    step: operand(row + 1),
                    element: bytes.into(),
                    count: operand(4),
                };
                let copy = AsyncCopy { site: call.number, target: strided(0), source: strided(2), event: operand(5) };
                let (event, fault) = self.watch.group.copies.start(item, copy);
                // SAFETY: the first row holds 64-bit values.
                unsafe { write_bits(self.place(call, 0, lane), Type::I64, event) };
                fault
            };
            fault.into_iter().for_each(|fault| self.record(call, lane, Fault::Copy(fault)));
        }
    }

    /// Finds a work-item that waits at a barrier, and one that does not do the same. Once for each group.
    pub fn diverged(&mut self, call: Call) -> u64 {
        if self.watch.last_diverged.replace(call.group) == Some(call.group) {
            return 0;
        }
        let partition = self.launch.partition;
        let (size, width) = (partition.size_of(call.group, self.launch.range), u64::from(partition.arrangement.width));
        let row = if partition.arrangement.order == Order::Rows { size[0] } else { size.iter().product() };
        let arrival = |item: u64| {
            let (gang, lane) = (item / row * row.div_ceil(width) + item % row / width, item % row % width);
            let frame = self.places.frames + gang * self.launch.variant.frame_bytes;
            // SAFETY: each gang of the group has a frame, which begins with these.
            let field = |field: Header, ty| unsafe { read_bits(frame + field as u64, ty) };
            let region = field(Header::Region, Type::I32) as u32;
            let present = region != FINISHED && field(Header::Absent, Type::I64) >> lane & 1 == 0;
            present.then(|| (region, field(Header::Signature, Type::I32) as u32))
        };
        let items = 0..size.iter().product();
        let Some((waiting, (region, signature))) = items.clone().find_map(|item| Some((item, arrival(item)?))) else {
            return 0;
        };
        let Some(other) = items.into_iter().find(|&item| arrival(item) != Some((region, signature))) else { return 0 };
        let how = match arrival(other) {
            None => Absence::Elsewhere,
            Some((theirs, _)) if theirs != region => Absence::AtBarrierBefore(theirs),
            Some((_, theirs)) if (theirs ^ signature) & ALL_FENCES != 0 => Absence::OtherFlags,
            Some(_) => Absence::OtherRound,
        };
        let [waiting, other] = [waiting, other].map(|item| self.launch.global_id(call.group, item as u32));
        self.harvest.faults.record(call.number, waiting, Fault::Diverged { region, other, how });
        0
    }
}
