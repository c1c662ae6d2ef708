//! Counts the faults of a launch, keeping one example of each kind at each site.

use std::mem::{Discriminant, discriminant};

use clarify_guard::Origin;
use clarify_ir::Check;
use clarify_shadow::{Between, CopyFault, Doubt, Kind, Witness};
use rustc_hash::FxHashMap;

use crate::layout::memory_map::Record;

/// An access, in terms of the object that its pointer came from.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub object: usize,
    pub offset: i64,
    pub bytes: u32,
    pub usage: Record,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Outside(Attempt),
    /// By the buffer's flags: it reads what may only be written, or else the reverse.
    Forbidden {
        touch: Attempt,
        reads: bool,
    },
    Misaligned {
        touch: Attempt,
        align: u32,
        address: u64,
    },
    Failed {
        fault: Check,
        details: [u64; 4],
    },
    Unwritten {
        check: Check,
        origin: Origin,
    },
    /// The tally is of the access that the report starts from. The offset is within the object.
    Race {
        object: usize,
        offset: u64,
        pair: Pair,
    },
    /// The work-item reads a pixel that it wrote at this site, with no fence between.
    OwnPixel {
        object: usize,
        offset: u64,
        written: u32,
    },
    /// The work-item waits at the barrier before this region, and `other` does not do the same.
    Diverged {
        region: u32,
        other: [u64; 3],
        how: Absence,
    },
    Copy(CopyFault),
    /// It uses a value that the operation with this number made from these operands.
    Flawed {
        check: Check,
        origin: u32,
        operands: [u64; 3],
    },
    Aliased(Aliasing),
    /// It waits for a store that cannot come.
    Stuck,
}

/// Two accesses to one byte through different parameters: the work-item's own, and an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Aliasing {
    pub arguments: [u16; 2],
    pub writes: [bool; 2],
    pub other_site: u32,
    /// The work-item made both.
    pub is_own_doing: bool,
}

/// The two accesses of a race.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub own: Witness,
    pub other: Witness,
    pub between: Between,
    pub doubt: Option<Doubt>,
}

/// What tells a site's faults of one kind apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Distinction {
    None,
    Misaligned,
    Race(u32, Kind, Between, Option<Doubt>),
    Origin(Origin),
    Flaw(u32),
    Aliasing(Aliasing),
}

impl Fault {
    fn distinction(self) -> Distinction {
        match self {
            Fault::Misaligned { .. } => Distinction::Misaligned,
            Fault::Race { pair, .. } => {
                Distinction::Race(pair.other.site, pair.other.class.kind, pair.between, pair.doubt)
            }
            Fault::Unwritten { origin, .. } => Distinction::Origin(origin),
            Fault::Flawed { origin, .. } => Distinction::Flaw(origin),
            Fault::Aliased(aliasing) => Distinction::Aliasing(aliasing),
            _ => Distinction::None,
        }
    }

    pub fn origin(self) -> Option<Origin> {
        if let Fault::Unwritten { origin, .. } = self { Some(origin) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Absence {
    /// It has returned, or has gone another way.
    Elsewhere,
    AtBarrierBefore(u32),
    OtherRound,
    OtherFlags,
}

#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub count: u64,
    /// The first work-item that had the fault, so that the example does not depend on timing.
    pub item: [u64; 3],
    pub fault: Fault,
}

impl Tally {
    pub fn rank(&self) -> [u64; 3] {
        [self.item[2], self.item[1], self.item[0]]
    }

    fn add(&mut self, other: Tally) {
        let count = self.count + other.count;
        if other.rank() < self.rank() {
            *self = other;
        }
        self.count = count;
    }
}

#[derive(Clone, Default)]
pub struct Faults(FxHashMap<Key, Tally>);

/// A site, and what tells its faults apart.
type Key = (u32, Discriminant<Fault>, Distinction);

impl Faults {
    pub fn record(&mut self, site: u32, item: [u64; 3], fault: Fault) {
        self.add(site, Tally { count: 1, item, fault });
    }

    pub fn kinds(&self) -> usize {
        self.0.len()
    }

    /// Whether this work-item is the example of a fault at the site.
    pub fn names(&self, site: u32, item: [u64; 3]) -> bool {
        self.0.iter().any(|(key, tally)| (key.0, tally.item) == (site, item))
    }

    pub fn merge(&mut self, other: Faults) {
        other.0.into_iter().for_each(|((site, ..), tally)| self.add(site, tally));
    }

    pub fn add(&mut self, site: u32, tally: Tally) {
        self.0
            .entry((site, discriminant(&tally.fault), tally.fault.distinction()))
            .and_modify(|known| known.add(tally))
            .or_insert(tally);
    }

    /// By work-item, and then in the order of the code.
    pub fn into_sorted(self) -> Vec<(u32, Tally)> {
        let mut tallies: Vec<_> = self.0.into_iter().map(|((site, ..), tally)| (site, tally)).collect();
        tallies.sort_by_key(|(site, tally)| (tally.rank(), *site, tally.fault.distinction()));
        tallies
    }
}
