//! Vector clocks over commands.
//!
//! Commands are dealt into lanes, in each of which every command happens before the next. What precedes a command is
//! then one number a lane. It has two parts: what the host knew to be complete, which all commands share until the next
//! wait, and a short list for the lanes where the command is ahead of that.

use std::sync::Arc;

use smallvec::SmallVec;

/// A command's place. Numbers rise through all lanes, so a lane can pass from one queue to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub lane: usize,
    pub number: u64,
}

impl Stamp {
    /// Whether `other` is this command or an earlier one of its lane.
    pub fn covers(self, other: Self) -> bool {
        self.lane == other.lane && self.number >= other.number
    }
}

/// The latest command of some lanes, in the order of the lanes.
#[derive(Clone, Default)]
pub struct Clock(SmallVec<[Stamp; 2]>);

impl Clock {
    pub fn stamps(&self) -> &[Stamp] {
        &self.0
    }

    pub fn covers(&self, stamp: Stamp) -> bool {
        self.position(stamp).is_ok_and(|index| self.0[index].covers(stamp))
    }

    pub fn add(&mut self, stamp: Stamp) {
        match self.position(stamp) {
            Ok(index) => self.0[index].number = self.0[index].number.max(stamp.number),
            Err(index) => self.0.insert(index, stamp),
        }
    }

    /// Takes in `other`, less what the host knows anyway.
    pub fn join(&mut self, other: &Self, known: &Known) {
        other.0.iter().filter(|&&stamp| !known.proven.covers(stamp)).for_each(|&stamp| self.add(stamp));
    }

    fn position(&self, stamp: Stamp) -> Result<usize, usize> {
        self.0.binary_search_by_key(&stamp.lane, |own| own.lane)
    }
}

/// A number for every lane.
#[derive(Clone, Default)]
pub struct Frontier(Vec<u64>);

impl Frontier {
    pub fn covers(&self, stamp: Stamp) -> bool {
        self.0.get(stamp.lane).is_some_and(|&number| number >= stamp.number)
    }

    pub fn covers_all(&self, clock: &Clock) -> bool {
        clock.stamps().iter().all(|&stamp| self.covers(stamp))
    }

    pub fn join(&mut self, clock: &Clock) {
        for stamp in clock.stamps() {
            self.0.resize(self.0.len().max(stamp.lane + 1), 0);
            self.0[stamp.lane] = self.0[stamp.lane].max(stamp.number);
        }
    }
}

/// The commands that the host has seen complete, in any thread.
#[derive(Clone, Default)]
pub struct Known {
    /// By a wait, or by a callback that has begun, since that may wake a thread unseen.
    pub waited: Frontier,
    /// The part of that which rests on no such guess.
    pub proven: Frontier,
    /// A query of an event orders nothing, but a fault that it would cure is only a warning.
    pub polled: Frontier,
}

/// A command and all that happens before it.
#[derive(Clone)]
pub struct Past {
    pub clock: Clock,
    pub known: Arc<Known>,
}

impl Past {
    pub fn covers(&self, stamp: Stamp) -> bool {
        self.clock.covers(stamp) || self.known.waited.covers(stamp)
    }

    /// Whether only a callback may have put `stamp` before the command.
    pub fn rests_on_callback(&self, stamp: Stamp) -> bool {
        !self.known.proven.covers(stamp) && !self.clock.covers(stamp) && self.known.waited.covers(stamp)
    }
}
