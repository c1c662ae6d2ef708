//! The asynchronous copies of one work-group.

use std::ops::Range;

use rustc_hash::FxHashMap;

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

/// Each names the site of the copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyFault {
    NotWaitedFor(u32),
    /// The work-items do not all make it, or not with the same arguments.
    Disagreement(u32),
    TargetAccessed(u32),
    SourceChanged(u32),
}

impl CopyFault {
    pub fn site(self) -> u32 {
        use CopyFault::*;
        let (NotWaitedFor(site) | Disagreement(site) | TargetAccessed(site) | SourceChanged(site)) = self;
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

    pub fn wait(&mut self, item: u32, event: u64, group_size: u64) -> Option<CopyFault> {
        let made = self.made_by.get(&item).copied().unwrap_or(0);
        let done = self.pending.extract_if(.., |(index, copy, _)| *index < made && event_of(*index, copy) == event);
        done.filter(|&(_, _, makers)| makers != group_size)
            .last()
            .map(|(_, copy, _)| CopyFault::Disagreement(copy.site))
    }

    pub fn are_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Judges an access by a work-item against the copies that it has started.
    pub fn disturbed_by(&self, item: u32, bytes: &Range<u64>, writes: bool) -> Option<CopyFault> {
        let made = self.made_by.get(&item).copied().unwrap_or(0);
        self.pending.iter().filter(|(index, ..)| *index < made).find_map(|(_, copy, _)| {
            let changed = (writes && copy.source.overlaps(bytes)).then_some(CopyFault::SourceChanged(copy.site));
            copy.target.overlaps(bytes).then_some(CopyFault::TargetAccessed(copy.site)).or(changed)
        })
    }

    /// For when the group has ended.
    pub fn abandoned(&self) -> impl Iterator<Item = CopyFault> + '_ {
        self.pending.iter().map(|(_, copy, _)| CopyFault::NotWaitedFor(copy.site))
    }
}
