//! An access, as it is remembered.

use super::Reach;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Write,
    Read,
    AtomicWrite,
    AtomicRead,
}

impl Kind {
    pub const ALL: [Kind; 4] = [Kind::Write, Kind::Read, Kind::AtomicWrite, Kind::AtomicRead];

    pub fn writes(self) -> bool {
        matches!(self, Kind::Write | Kind::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Kind::AtomicWrite | Kind::AtomicRead)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Witness {
    pub kind: Kind,
    /// The caller's number for the place in the code.
    pub site: u32,
    /// The linear number of the work-group, and of the work-item within it.
    pub group: u64,
    pub item: u32,
    /// That of an atomic. Any other access has the widest.
    pub reach: Reach,
}

/// From the top: the group's time, the group, the work-item, the site and the reach. Never 0.
pub type Mark = u64;

/// How the fields of a [`Mark`] are packed for one launch.
#[derive(Clone, Copy)]
pub struct Format {
    item_at: u32,
    group_at: u32,
    time_at: u32,
}

impl Format {
    /// `None` if there is no room for the time.
    pub fn new(sites: usize, group_size: u64, groups: u64) -> Option<Format> {
        let bits = |count: u64| count.checked_next_power_of_two().map(u64::trailing_zeros);
        let item_at = 2 + bits(sites as u64)?;
        let group_at = item_at + bits(group_size)?;
        let time_at = group_at + bits(groups)?;
        (time_at < 60).then_some(Format { item_at, group_at, time_at })
    }

    pub fn latest_time(self) -> u64 {
        u64::MAX >> self.time_at
    }

    /// Times start at 1.
    pub fn pack(self, witness: Witness, time: u64) -> Mark {
        let place = u64::from(witness.site) << 2 | witness.reach as u64;
        time << self.time_at | witness.group << self.group_at | u64::from(witness.item) << self.item_at | place
    }

    pub fn unpack(self, mark: Mark, kind: Kind) -> Witness {
        let (site, item) = (((mark & ((1 << self.item_at) - 1)) >> 2) as u32, self.item(mark));
        Witness { kind, site, group: self.group(mark), item, reach: Reach::ALL[mark as usize & 3] }
    }

    /// The same access by a later work-item.
    pub fn advanced(self, mark: Mark, items: u64) -> Mark {
        mark.wrapping_add(items << self.item_at)
    }

    pub fn time(self, mark: Mark) -> u64 {
        mark >> self.time_at
    }

    /// Tells the work-items of the launch apart.
    pub fn agent(self, mark: Mark) -> u64 {
        (mark & ((1 << self.time_at) - 1)) >> self.item_at
    }

    pub fn item(self, mark: Mark) -> u32 {
        ((mark & ((1 << self.group_at) - 1)) >> self.item_at) as u32
    }

    pub fn group(self, mark: Mark) -> u64 {
        self.agent(mark) >> (self.group_at - self.item_at)
    }
}
