//! Counts what a warp does, and what a GPU's memories would make of its addresses.

use clarify_ir::Space;
use clarify_library::SHARED_END;
use clarify_report::journal::stats::{BANKS, Count, Counts, SECTOR};
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Call, Host};

const BANK_WORD: u64 = 4;

impl Host<'_> {
    /// Adds so many instructions of the warp to the site's counts, and gives those.
    fn issue(&mut self, call: Call, instructions: u64) -> &mut Counts {
        let items: u64 = self.launch.partition.size_of(call.group, self.launch.range).iter().product();
        let present = (items - u64::from(self.first_item(call))).min(self.launch.variant.arrangement.width.into());
        self.observed.counts.resize(self.launch.variant.sites.len(), Counts::default());
        let counts = &mut self.observed.counts[call.number as usize];
        counts[Count::Instructions] += instructions;
        counts[Count::BusyLanes] += instructions * u64::from(call.lanes.count_ones());
        counts[Count::PresentLanes] += instructions * present;
        counts
    }

    pub fn tally(&mut self, call: Call, number: u32) {
        let each = self.launch.variant.linked.tallies[number as usize];
        let counts = self.issue(call, each.operations());
        Count::OPERATIONS.into_iter().for_each(|kind| counts[kind] += each[kind] * u64::from(call.lanes.count_ones()));
    }

    pub fn traffic(&mut self, call: Call, bytes: u64) {
        let [space, reads, writes] = [1, 2, 3].map(|row| self.read(call, row, call.lanes.trailing_zeros() as usize));
        let space_of = |address: u64| match Space::from_repr(space as usize).expect("it is one") {
            Space::Generic if address >= SHARED_END => Space::Private,
            Space::Generic if self.extents.iter().any(|it| it.is_local() && it.holds(address, 1)) => Space::Local,
            Space::Generic => Space::Global,
            named => named,
        };
        let mut accesses: SmallVec<[_; 64]> =
            call.lanes().map(|lane| self.read(call, 0, lane)).map(|it| (space_of(it), it)).collect();
        accesses.sort_unstable();
        let counts = self.issue(call, 1);
        for accesses in accesses.chunk_by(|a, b| a.0 == b.0) {
            let (space, all) = (accesses[0].0, bytes * accesses.len() as u64);
            let [read, written] = match space {
                Space::Global | Space::Generic => [Count::GlobalRead, Count::GlobalWritten],
                Space::Constant => [Count::ConstantRead; 2],
                Space::Local => [Count::LocalRead, Count::LocalWritten],
                Space::Private => [Count::PrivateRead, Count::PrivateWritten],
            };
            counts[read] += reads * all;
            counts[written] += writes * all;
            let addresses = || accesses.iter().map(|&(_, address)| address);
            if space == Space::Global {
                counts[Count::GlobalRequests] += 1;
                counts[Count::Sectors] += units(addresses(), bytes, SECTOR).count() as u64;
                let ends = addresses().skip(1).chain([u64::MAX]);
                let distinct: u64 = addresses().zip(ends).map(|(own, next)| bytes.min(next - own)).sum();
                counts[Count::LeastSectors] += distinct.div_ceil(SECTOR);
            } else if space == Space::Local {
                let mut banks = [0; BANKS as usize];
                units(addresses(), bytes, BANK_WORD).for_each(|word| banks[(word % BANKS) as usize] += 1);
                counts[Count::LocalRequests] += 1;
                counts[Count::Wavefronts] += banks.iter().max().unwrap_or(&0);
                counts[Count::LeastWavefronts] += banks.iter().sum::<u64>().div_ceil(BANKS);
            }
        }
    }
}

/// The number of each unit of memory that these accesses touch, once. They are sorted.
fn units(addresses: impl Iterator<Item = u64>, bytes: u64, unit: u64) -> impl Iterator<Item = u64> {
    let mut next = 0;
    addresses.dedup().flat_map(move |address| {
        let end = address.saturating_add(bytes).div_ceil(unit);
        std::mem::replace(&mut next, end).max(address / unit)..end
    })
}
