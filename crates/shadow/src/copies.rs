//! The asynchronous copies of one work-group.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::marks::Kind;

/// Stands for an event that was never written. No copy has it.
pub const UNWRITTEN_EVENT: u64 = u64::MAX;

/// Evenly spaced elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strided {
    pub start: u64,
    /// In elements.
    pub step: u64,
    pub element: u64,
    pub count: u64,
}

impl Strided {
    fn overlaps(&self, bytes: &Range<u64>) -> bool {
        let pitch = self.step.saturating_mul(self.element).max(1);
        // The first element that ends after the range begins.
        let index = (bytes.start + 1).saturating_sub(self.start.saturating_add(self.element)).div_ceil(pitch);
        index < self.count && self.start.saturating_add(index.saturating_mul(pitch)) < bytes.end
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AsyncCopy {
    pub site: u32,
    pub target: Strided,
    pub source: Strided,
    /// The event that it was given to share, or 0.
    pub event: u64,
}

/// Each names the site of the copy, but the last three that of the wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyFault {
    NotWaitedFor(u32),
    /// The work-items do not all make it, or not with the same arguments.
    Disagreement(u32),
    TargetAccessed(u32),
    SourceChanged(u32),
    WaitsDiffer(u32),
    UnwrittenEvent(u32),
    ReleasedEvent(u32),
}

/// How an access disturbs a copy that has not been waited for.
pub enum Clash {
    Misuse(CopyFault),
    /// The work-item has yet to come to the copy at this site, which others have begun.
    Race {
        site: u32,
        is_target: bool,
    },
}

impl CopyFault {
    pub fn site(self) -> u32 {
        use CopyFault::*;
        let (NotWaitedFor(site) | Disagreement(site) | TargetAccessed(site) | SourceChanged(site) | WaitsDiffer(site)
        | UnwrittenEvent(site) | ReleasedEvent(site)) = self;
        site
    }
}

#[derive(Default)]
pub struct Copies {
    /// Those not yet waited for, each with its place in the order in which every work-item makes them, and with how
    /// many have.
    pending: Vec<(u64, AsyncCopy, u64)>,
    started: u64,
    made_by: FxHashMap<u32, u64>,
    waits: u64,
    waits_by: FxHashMap<u32, u64>,
    /// What the first work-item gave the last wait: the number of events, and the events.
    awaited: (u64, Vec<u64>),
    /// After a faulty wait, nobody can say which copies are done.
    is_confused: bool,
}

fn event_of(index: u64, copy: &AsyncCopy) -> u64 {
    if copy.event == 0 { index + 1 } else { copy.event }
}

impl Copies {
    /// Gives the event to wait for, and any fault.
    pub fn start(&mut self, item: u32, copy: AsyncCopy) -> (u64, Option<CopyFault>) {
        let made = self.made_by.entry(item).or_default();
        let index = std::mem::replace(made, *made + 1);
        if index == self.started {
            self.started += 1;
            self.pending.push((index, copy, 0));
        }
        let Some((_, first, makers)) = self.pending.iter_mut().rfind(|(other, ..)| *other == index) else {
            return (event_of(index, &copy), None);
        };
        *makers += 1;
        (event_of(index, first), (*first != copy).then_some(CopyFault::Disagreement(copy.site)))
    }

    /// The whole group has come to a wait, and this work-item gives it so many events.
    pub fn begin_wait(&mut self, item: u32, count: u64, site: u32) -> Option<CopyFault> {
        let waits = self.waits_by.entry(item).or_default();
        *waits += 1;
        if *waits > self.waits {
            (self.waits, self.awaited) = (*waits, (count, Vec::new()));
        }
        self.confuse((self.awaited.0 != count).then_some(CopyFault::WaitsDiffer(site)))
    }

    /// For the event at this index of its list.
    pub fn wait(&mut self, index: usize, event: u64, group_size: u64, site: u32) -> Option<CopyFault> {
        let awaited = &mut self.awaited.1;
        if let Some(&first) = awaited.get(index) {
            return self.confuse((first != event).then_some(CopyFault::WaitsDiffer(site)));
        }
        let is_idle = event == 0 || awaited.contains(&event);
        awaited.push(event);
        let done = self.pending.extract_if(.., |(index, copy, _)| event_of(*index, copy) == event);
        let fault = match done.min_by_key(|&(_, _, makers)| makers) {
            Some((_, copy, makers)) => (makers != group_size).then_some(CopyFault::Disagreement(copy.site)),
            None if is_idle => None,
            None if event <= self.started => Some(CopyFault::ReleasedEvent(site)),
            None => Some(CopyFault::UnwrittenEvent(site)),
        };
        self.confuse(fault)
    }

    /// Lets the group's first fault of a wait through.
    fn confuse(&mut self, fault: Option<CopyFault>) -> Option<CopyFault> {
        fault.filter(|_| !std::mem::replace(&mut self.is_confused, true))
    }

    pub fn are_pending(&self) -> bool {
        !self.pending.is_empty() && !self.is_confused
    }

    /// Judges an access by a work-item. If it is a copy's, it is the share of the last that the work-item has begun.
    pub fn disturbed_by(&self, item: u32, bytes: &Range<u64>, kind: Kind) -> Option<Clash> {
        let made = self.made_by.get(&item).copied().unwrap_or(0);
        self.pending.iter().filter(|(index, ..)| !kind.is_copy() || index + 1 < made).find_map(|&(index, copy, _)| {
            let is_target = copy.target.overlaps(bytes);
            (is_target || kind.writes() && copy.source.overlaps(bytes)).then_some(match is_target {
                _ if index >= made => Clash::Race { site: copy.site, is_target },
                true => Clash::Misuse(CopyFault::TargetAccessed(copy.site)),
                false => Clash::Misuse(CopyFault::SourceChanged(copy.site)),
            })
        })
    }

    /// For when the group has ended.
    pub fn abandoned(&self) -> impl Iterator<Item = CopyFault> + '_ {
        self.pending.iter().filter(|_| !self.is_confused).map(|(_, copy, _)| CopyFault::NotWaitedFor(copy.site))
    }
}
