//! The releases that a work-item has learnt of, or that an atomic location passes on.

use crate::scopes::{Memory, MemoryScope};

/// With more entries than this, knowledge forgets where its releases were made, which errs towards more order.
const MOST_ENTRIES: usize = 32;

/// What decides whether a release and an acquire synchronise, and for which memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Style {
    pub reach: MemoryScope,
    pub is_legacy: bool,
    pub is_seq_cst: bool,
    /// It is a fence with the flags of both memories.
    pub fences_both: bool,
}

impl Style {
    /// The memories that are ordered by way of an atomic in `own`.
    pub fn memories(self, other: Style, own: Memory) -> impl Iterator<Item = Memory> {
        let both = self.is_seq_cst && other.is_seq_cst || self.fences_both && other.fences_both;
        Memory::BOTH.into_iter().filter(move |&memory| both || memory == own)
    }
}

/// Some work-items. The first number is that of their work-group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Team {
    Launch,
    Group(u64),
    SubGroup(u64, u32),
    Item(u64, u32),
    /// Whoever makes the group's asynchronous copies.
    Copiers(u64),
}

/// The releases of one style that a team makes at one atomic location.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Channel {
    pub address: u64,
    pub style: Style,
    pub team: Team,
}

#[derive(Clone, Default)]
pub struct Knowledge {
    /// Every release up to this number, wherever it was made.
    all_until: u64,
    /// The numbers of the first and the last.
    entries: Vec<(Channel, u64, u64)>,
}

impl Knowledge {
    pub fn has(&self, number: u64, is_its_channel: impl Fn(&Channel) -> bool) -> bool {
        let holds = |(channel, first, last): &_| (*first..=*last).contains(&number) && is_its_channel(channel);
        number <= self.all_until || self.entries.iter().any(holds)
    }

    pub fn learn(&mut self, channel: Channel, first: u64, last: u64) {
        match self.entries.iter_mut().find(|it| it.0 == channel && it.1 <= last + 1 && first <= it.2 + 1) {
            Some(entry) => *entry = (channel, first.min(entry.1), last.max(entry.2)),
            None if last > self.all_until => self.entries.push((channel, first, last)),
            None => {}
        }
        if self.entries.len() > MOST_ENTRIES {
            self.all_until = self.entries.drain(..).map(|(.., last)| last).fold(self.all_until, u64::max);
        }
    }

    pub fn merge(&mut self, other: &Knowledge) {
        self.all_until = self.all_until.max(other.all_until);
        other.entries.iter().for_each(|&(channel, first, last)| self.learn(channel, first, last));
    }

    fn is_empty(&self) -> bool {
        self.all_until == 0 && self.entries.is_empty()
    }
}

/// For one memory.
#[derive(Clone, Default)]
pub struct Known {
    pub certain: Knowledge,
    /// What has come by way of two scopes that should have been equal.
    pub doubtful: Knowledge,
}

impl Known {
    pub fn merge(&mut self, other: &Known) {
        self.certain.merge(&other.certain);
        self.doubtful.merge(&other.doubtful);
    }

    pub fn merge_in_doubt(&mut self, other: &Known) {
        self.doubtful.merge(&other.certain);
        self.doubtful.merge(&other.doubtful);
    }

    pub fn is_empty(&self) -> bool {
        self.certain.is_empty() && self.doubtful.is_empty()
    }
}
