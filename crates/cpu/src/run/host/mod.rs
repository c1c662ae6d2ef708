//! Serves the calls that compiled code makes at its [`Site`]s.

mod copies;
mod divergence;
mod flaws;
mod footprint;
mod owners;
mod prefilter;
mod progress;
mod restrict;
mod stats;
mod stop;
pub mod unwritten;
mod watch;

use bytemuck::Pod;
use clarify_ir::ordering::LOCAL_FENCE;
use clarify_ir::{Access, Check, FuncRef, Type};
use clarify_library::SHARED_END;
use clarify_shadow::Detector;

use super::faults::{Attempt, Fault, Tally};
use super::{Execution, Observations, printf};
use crate::LaunchError;
use crate::codegen::{Site, SiteKind};
use crate::layout::memory_map::{ROW_BYTES, Record};
use crate::layout::objects::Storage;
use unwritten::Unwritten;
use watch::Watch;

/// Where an object lies for one worker, and what its flags allow.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub start: u64,
    pub size: u64,
    pub readable: bool,
    pub writable: bool,
    /// A barrier with any of these flags orders accesses to it.
    pub fences: u32,
}

impl Extent {
    pub fn is_local(&self) -> bool {
        self.fences == LOCAL_FENCE
    }

    pub fn allows(&self, usage: Record) -> bool {
        (self.readable || usage == Record::WritableSize) && (self.writable || usage == Record::ReadableSize)
    }

    pub fn holds(&self, address: u64, bytes: u32) -> bool {
        address.wrapping_sub(self.start) < self.size.saturating_sub(u64::from(bytes) - 1)
    }

    fn distance_to(&self, address: u64) -> u64 {
        self.start.saturating_sub(address).max(address.saturating_sub(self.start + self.size))
    }
}

/// A stray pointer further than this from every object is not blamed on any.
const NEARBY: u64 = 1 << 16;

/// Addresses in the worker's arena.
#[derive(Clone, Copy)]
pub struct Arena {
    pub scratch: u64,
    pub counters: u64,
    pub local: u64,
    pub frames: u64,
}

pub struct Host<'a> {
    pub launch: &'a Execution<'a>,
    pub extents: Vec<Extent>,
    pub places: Arena,
    /// The group ids in y and z.
    pub row: [u64; 2],
    pub watch: Watch<'a>,
    pub unwritten: Unwritten,
    flaws: flaws::Kept,
    aliased: restrict::Log,
    spins: progress::Spins,
    printed: Vec<u8>,
    pub observed: Observations,
}

/// One call from one gang.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub number: u32,
    pub site: &'a Site,
    pub lanes: u64,
    pub group: [u64; 3],
    pub first: [u64; 3],
}

impl Call<'_> {
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        let mut left = self.lanes;
        std::iter::from_fn(move || {
            let lane = (left != 0).then(|| left.trailing_zeros() as usize);
            left &= left.wrapping_sub(1);
            lane
        })
    }
}

/// For each way in which an access can be wrong: the lanes in which it is, and the first one's fault.
type Faulty = [Option<(u64, Fault)>; 3];

/// # Safety
/// `host` is the worker's own, and scratch memory holds the site's rows.
pub unsafe extern "C" fn serve(host: *mut Host, number: u32, lanes: u64, group: u64, x: u64, y: u64, z: u64) -> u64 {
    // SAFETY: the worker does not touch its host while compiled code runs.
    let host = unsafe { &mut *host };
    let answer = std::panic::AssertUnwindSafe(|| {
        let group = [group, host.row[0], host.row[1]];
        let call = Call { number, site: &host.launch.variant.sites[number as usize], lanes, group, first: [x, y, z] };
        let kinds = host.observed.faults.kinds();
        let answer = match call.site.kind {
            SiteKind::Access { access, size, guarded } => host.access(call, access, size, guarded),
            SiteKind::Check(fault) if fault.is_unwritten() => host.unwritten(call, fault),
            SiteKind::Check(fault) if fault.is_of_flaw() => host.flawed(call, fault),
            SiteKind::Check(fault) => host.failed_check(call, fault),
            SiteKind::Observe { event, bytes } => host.observe(call, event, bytes),
            SiteKind::Divergence => host.diverged(call),
            SiteKind::Print(function) => host.print(call, function),
            SiteKind::Loop => unreachable!("it makes no call"),
        };
        if host.observed.faults.kinds() > kinds
            && host.launch.is_debugged()
            && !matches!(call.site.kind, SiteKind::Divergence)
        {
            host.consider_stopping(call);
        }
        answer
    });
    std::panic::catch_unwind(answer).unwrap_or_else(|panic| {
        host.observed.failure.get_or_insert_with(|| LaunchError::from_panic("a check", &*panic));
        0
    })
}

impl<'a> Host<'a> {
    pub fn new(launch: &'a Execution<'a>, detector: Option<&'a Detector>, extents: Vec<Extent>, places: Arena) -> Self {
        let watch = Watch::new(detector, launch.variant.linked.sub_group_size, launch.variant.sites.len());
        let observed = Observations::default();
        Host {
            launch,
            extents,
            places,
            row: [0; 2],
            watch,
            unwritten: Unwritten::default(),
            flaws: Default::default(),
            aliased: Default::default(),
            spins: Default::default(),
            printed: Vec::new(),
            observed,
        }
    }

    pub fn finish(mut self) -> Observations {
        self.end_group();
        self.close_open_runs();
        self.judge_aliased();
        // What follows a wait that was cut short is its consequence.
        self.observed.faults = self.spins.faults_when_stuck.unwrap_or(self.observed.faults);
        self.observed
    }

    pub fn is_stuck(&self) -> bool {
        self.spins.faults_when_stuck.is_some()
    }

    pub fn end_run(&mut self, first_group: u64) {
        if !self.printed.is_empty() {
            self.observed.printed.push((first_group, std::mem::take(&mut self.printed)));
        }
    }

    pub fn place(&self, call: Call, row: usize, lane: usize) -> u64 {
        self.places.scratch + (row * ROW_BYTES + lane * call.site.rows[row].bytes() as usize) as u64
    }

    pub fn read(&self, call: Call, row: usize, lane: usize) -> u64 {
        // SAFETY: scratch memory has the site's rows, each with room for every lane.
        unsafe { read_bits(self.place(call, row, lane), call.site.rows[row]) }
    }

    /// A row's value for every lane.
    pub fn row<T: Pod>(&self, call: Call, row: usize) -> &[T] {
        // SAFETY: scratch memory has the site's rows, and is written only by compiled code and through `&mut self`.
        bytemuck::cast_slice(unsafe { &*(self.place(call, row, 0) as *const [u8; ROW_BYTES]) })
    }

    /// The result of a site that gives an `i32`.
    pub fn answer(&mut self, lane: usize, answer: u32) {
        // SAFETY: the first row has room for every lane.
        unsafe { write_bits(self.places.scratch + 4 * lane as u64, Type::I32, answer.into()) }
    }

    /// The linear local id of the gang's first work-item.
    pub fn first_item(&self, call: Call) -> u32 {
        let [across, down, _] = self.launch.partition.size_of(call.group, self.launch.range);
        (call.first[0] + across * (call.first[1] + down * call.first[2])) as u32
    }

    pub fn record(&mut self, call: Call, lane: usize, fault: Fault) {
        let item = self.launch.global_id(call.group, self.first_item(call) + lane as u32);
        self.observed.faults.record(call.number, item, fault);
    }

    /// The gang's first faulty work-item is the only one that could become the example.
    pub fn record_gang(&mut self, call: Call, fault: Fault) {
        let item = self.launch.global_id(call.group, self.first_item(call) + call.lanes.trailing_zeros());
        self.observed.faults.add(call.number, Tally { count: call.lanes.count_ones().into(), item, fault });
    }

    fn access(&mut self, call: Call, access: Access, usage: Record, guarded: bool) -> u64 {
        let (mut allowed, mut faulty) = (0, Faulty::default());
        for lane in call.lanes() {
            let address = self.read(call, 0, lane);
            let performed = !guarded || self.judge(call, lane, access, usage, &mut faulty);
            allowed |= u64::from(performed) << lane;
            self.transfer(call, lane, performed.then_some(address), usage);
        }
        for (lanes, fault) in faulty.into_iter().flatten() {
            self.record_gang(Call { lanes, ..call }, fault);
        }
        if let Some(busy) = call.lanes().last().filter(|_| usage == Record::ReadableSize && call.lanes & 1 == 0) {
            for row in 2..call.site.rows.len() {
                // SAFETY: as for reading a row.
                unsafe { write_bits(self.place(call, row, 0), call.site.rows[row], self.read(call, row, busy)) };
            }
        }
        allowed
    }

    /// Loads or stores one lane's components. Without an address a load gives zeros.
    fn transfer(&mut self, call: Call, lane: usize, address: Option<u64>, usage: Record) {
        for (row, &ty) in call.site.rows.iter().enumerate().skip(2) {
            let address = address.map(|address| address + (row as u64 - 2) * u64::from(ty.bytes()));
            // SAFETY: the address was judged to be inside an object, or the program runs unchecked as on any device.
            unsafe {
                if usage == Record::ReadableSize {
                    write_bits(self.place(call, row, lane), ty, address.map_or(0, |address| read_bits(address, ty)));
                } else if let Some(address) = address {
                    write_bits(address, ty, self.read(call, row, lane));
                }
            }
        }
    }

    /// Notes what is wrong with an access, and says whether to make it.
    fn judge(&mut self, call: Call, lane: usize, access: Access, usage: Record, faulty: &mut Faulty) -> bool {
        let address = self.read(call, 0, lane);
        let object = self.object_of(self.read(call, 1, lane), address, access.size, usage);
        let extent = self.extents[object];
        let offset = address.wrapping_sub(extent.start) as i64;
        let touch = Attempt { object, offset, bytes: access.size, usage };
        let (inside, align) = (extent.holds(address, access.size), access.align);
        if self.launch.variant.shadows().contains(&object) || self.unwritten.explains(call, lane) {
            return inside;
        }
        let faults = [
            (!inside).then_some(Fault::Outside(touch)),
            (inside && !extent.allows(usage)).then_some(Fault::Forbidden { touch, reads: !extent.readable }),
            (inside && !address.is_multiple_of(align.into())).then_some(Fault::Misaligned { touch, align, address }),
        ];
        for (noted, fault) in faulty.iter_mut().zip(faults).filter_map(|(noted, fault)| Some((noted, fault?))) {
            noted.get_or_insert((0, fault)).0 |= 1 << lane;
        }
        inside
    }

    pub fn object_of(&self, guard: u64, address: u64, bytes: u32, usage: Record) -> usize {
        let object = (guard as usize).min(self.launch.variant.shadows().end - 1);
        let unknown = self.launch.variant.objects[object].storage == Storage::Unknown;
        unknown.then(|| self.likeliest_object(address, bytes, usage)).flatten().unwrap_or(object)
    }

    /// For a pointer of unknown origin: an object that makes the access right if there is one, else the nearest.
    fn likeliest_object(&self, address: u64, bytes: u32, usage: Record) -> Option<usize> {
        let shadows = self.launch.variant.shadows();
        let next = shadows.end + self.extents[shadows.end..].partition_point(|extent| extent.start <= address);
        let neighbours = shadows.end.max(next - 1)..self.extents.len().min(next + 1);
        let candidates = (0..shadows.start).chain(neighbours).map(|object| (object, &self.extents[object]));
        let nearby = candidates.filter(|(_, extent)| extent.distance_to(address) < NEARBY);
        let doubt =
            |extent: &Extent| (!extent.holds(address, bytes), extent.distance_to(address), !extent.allows(usage));
        nearby.min_by_key(|(_, extent)| doubt(extent)).map(|(object, _)| object)
    }

    fn failed_check(&mut self, call: Call, fault: Check) -> u64 {
        let Some(lane) = call.lanes().next() else { return 0 };
        let details =
            std::array::from_fn(|row| if row < call.site.rows.len() { self.read(call, row, lane) } else { 0 });
        self.record_gang(call, Fault::Failed { fault, details });
        0
    }

    fn print(&mut self, call: Call, function: FuncRef) -> u64 {
        let signature = self.launch.variant.linked.module.functions[function].overload.as_ref().expect("it is printf");
        let mut failed = 0;
        for lane in call.lanes() {
            let arguments: Vec<u64> = (0..call.site.rows.len()).map(|row| self.read(call, row, lane)).collect();
            let memory = |address: u64| {
                let extent =
                    self.extents.iter().find(|extent| extent.start < SHARED_END && extent.holds(address, 1))?;
                // SAFETY: the bytes are inside an object of the launch.
                Some(unsafe {
                    std::slice::from_raw_parts(address as *const u8, (extent.start + extent.size - address) as usize)
                })
            };
            failed |= u64::from(printf::format(signature, &arguments, &mut self.printed, memory) != 0) << lane;
        }
        failed
    }
}

/// # Safety
/// The bytes of a value of that type can be read at the address.
pub unsafe fn read_bits(address: u64, ty: Type) -> u64 {
    // SAFETY: as the caller promises.
    unsafe {
        match ty.bytes() {
            1 => (address as *const u8).read().into(),
            2 => (address as *const u16).read_unaligned().into(),
            4 => (address as *const u32).read_unaligned().into(),
            _ => (address as *const u64).read_unaligned(),
        }
    }
}

/// # Safety
/// The bytes of a value of that type can be written at the address.
pub unsafe fn write_bits(address: u64, ty: Type, bits: u64) {
    // SAFETY: as the caller promises.
    unsafe {
        match ty.bytes() {
            1 => (address as *mut u8).write(bits as u8),
            2 => (address as *mut u16).write_unaligned(bits as u16),
            4 => (address as *mut u32).write_unaligned(bits as u32),
            _ => (address as *mut u64).write_unaligned(bits),
        }
    }
}
