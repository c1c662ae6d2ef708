//! An access, as it is remembered.

use crate::MemoryScope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Write,
    /// A work-item's share of an asynchronous copy. Any work-item of its group might have made it.
    CopyWrite,
    /// A plain write whose value a later one has changed. No write agrees with both.
    Replaced,
    Read,
    CopyRead,
    VolatileRead,
    /// A read that is only a first guess for a compare-exchange.
    Seed,
    AtomicWrite,
    /// An atomic of OpenCL C 1.x. It always writes, and its scope is equal to any other.
    LegacyAtomic,
    AtomicRead,
}

impl Kind {
    pub fn writes(self) -> bool {
        self.is_plain_write() || matches!(self, Kind::AtomicWrite | Kind::LegacyAtomic)
    }

    pub fn is_plain_write(self) -> bool {
        matches!(self, Kind::Write | Kind::CopyWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Kind::AtomicWrite | Kind::LegacyAtomic | Kind::AtomicRead)
    }

    pub fn is_copy(self) -> bool {
        matches!(self, Kind::CopyWrite | Kind::CopyRead)
    }
}

/// Accesses of one class conflict with the same others, so that two of them can stand for the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    pub kind: Kind,
    /// That of an atomic. Any other access has the widest.
    pub reach: MemoryScope,
}

impl Class {
    pub const fn plain(kind: Kind) -> Class {
        Class { kind, reach: MemoryScope::Device }
    }

    /// An atomic that has the `widest` reach is atomic for all who share its memory.
    pub fn may_conflict(self, other: Class, widest: MemoryScope) -> bool {
        match (self.kind, other.kind) {
            (Kind::Replaced, kind) | (kind, Kind::Replaced) => kind.is_plain_write(),
            (Kind::Seed, kind) | (kind, Kind::Seed) => kind.is_plain_write(),
            (a, b) if a.is_atomic() && b.is_atomic() && self.reach.max(other.reach) <= widest => false,
            (a, b) => a.writes() || b.writes(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Witness {
    pub class: Class,
    /// The caller's number for the place in the code.
    pub site: u32,
    /// The linear number of the work-group, and of the work-item within it.
    pub group: u64,
    pub item: u32,
}

/// From the top: the group's time, the group, the work-item and the site. Never 0.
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
        let item_at = bits(sites as u64)?;
        let group_at = item_at + bits(group_size)?;
        let time_at = group_at + bits(groups)?;
        (time_at < 60).then_some(Format { item_at, group_at, time_at })
    }

    pub fn latest_time(self) -> u64 {
        u64::MAX >> self.time_at
    }

    /// Times start at 1.
    pub fn pack(self, witness: Witness, time: u64) -> Mark {
        let site = u64::from(witness.site);
        time << self.time_at | witness.group << self.group_at | u64::from(witness.item) << self.item_at | site
    }

    pub fn unpack(self, mark: Mark, class: Class) -> Witness {
        let site = (mark & ((1 << self.item_at) - 1)) as u32;
        Witness { class, site, group: self.group(mark), item: self.item(mark) }
    }

    /// The same access by a later work-item.
    #[inline]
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
