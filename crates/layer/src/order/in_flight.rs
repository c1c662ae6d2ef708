//! The host's memory while commands may be using it.
//!
//! The host's own stores show only in the contents, so the source of a non-blocking write is hashed when the write is
//! free to start, and again when the host learns that it is complete. A source that some command may store to is not
//! watched: whether that command is ordered with the write is a question for the clocks.

use std::ops::Range;
use std::sync::Arc;

use clarify_api::conditions::Rect;
use clarify_api::footprint::Usage;
use smallvec::SmallVec;

use super::clock::Known;
use super::contents;
use super::history::common;
use super::job::{Effect, Job, Record};
use super::resolve::span;

/// Beyond this many of each, further sources go unwatched and further targets are merged.
const MOST_IN_FLIGHT: usize = 256;

struct Source {
    record: Arc<Record>,
    bytes: Rect,
    digest: u64,
}

/// Addresses whose contents a command may change.
#[derive(Clone)]
pub struct Target {
    addresses: Range<usize>,
    /// The command is a read or a map, and is pointless unless the host waits for it.
    is_result: bool,
}

impl Target {
    /// A native kernel is the program's own code.
    pub const ANYWHERE: Self = Self { addresses: 0..usize::MAX, is_result: false };

    /// A map's address is known only once it has been enqueued.
    pub fn all_of(effect: &Effect) -> SmallVec<[Self; 1]> {
        let from = |start: usize, size, is_result| Self { addresses: start..start.saturating_add(size), is_result };
        let stored = effect.accesses().iter().filter(|access| access.usage != Usage::Read);
        let targets = stored.filter_map(|access| {
            let Some(object) = &access.object else {
                return Some(Self { addresses: access.bytes.span(), is_result: true });
            };
            let host = object.root().0.memory()?.host;
            (host != 0).then(|| from(host + access.bytes.span().start, access.bytes.span().len(), false))
        });
        match effect {
            Effect::Map(access, address) => [from(*address, access.bytes.span().len(), true)].into(),
            Effect::Unmap(object, address) => [from(*address, span(object).len(), false)].into(),
            _ => targets.collect(),
        }
    }
}

#[derive(Default)]
pub struct InFlight {
    sources: Vec<Source>,
    targets: Vec<(Target, Arc<Record>)>,
}

impl InFlight {
    /// Stops watching the sources that a command is about to be let loose on.
    pub fn disturb(&mut self, target: &Target) {
        self.sources.retain(|source| common(&source.bytes.span(), &target.addresses).is_empty());
    }

    pub fn add_target(&mut self, mut target: Target, record: &Arc<Record>) {
        self.disturb(&target);
        let is_full = self.targets.len() >= MOST_IN_FLIGHT;
        let gives_way = |(older, by): &(Target, Arc<Record>)| {
            let is_alike = by.stamp.lane == record.stamp.lane && older.is_result == target.is_result;
            is_alike && (is_full || older.addresses == target.addresses)
        };
        if let Some(index) = self.targets.iter().rposition(gives_way) {
            let older = self.targets.remove(index).0.addresses;
            target.addresses = older.start.min(target.addresses.start)..older.end.max(target.addresses.end);
        }
        self.targets.push((target, Arc::clone(record)));
    }

    /// Starts to watch the source of a command that is free to run.
    pub fn watch(&mut self, job: &Job) {
        let mut accesses = job.effect.accesses().iter();
        let Some(source) = accesses.find(|access| access.object.is_none() && access.usage == Usage::Read) else {
            return;
        };
        let is_calm = |(target, _): &(Target, _)| common(&target.addresses, &source.bytes.span()).is_empty();
        if !job.blocking
            && !job.past.known.waited.covers(job.record.stamp)
            && self.sources.len() < MOST_IN_FLIGHT
            && self.targets.iter().all(is_calm)
            && let Some(digest) = contents::digest(&source.bytes)
        {
            self.sources.push(Source { record: Arc::clone(&job.record), bytes: source.bytes, digest });
        }
    }

    /// Retires the commands that the host now knows to be complete, and gives the writes whose sources have changed.
    pub fn retire(&mut self, known: &Known) -> Vec<(Arc<Record>, Rect)> {
        self.targets.retain(|(_, record)| !known.waited.covers(record.stamp));
        let complete = self.sources.extract_if(.., |source| known.waited.covers(source.record.stamp));
        let changed = complete.filter(|source| contents::digest(&source.bytes) != Some(source.digest));
        changed.map(|source| (source.record, source.bytes)).collect()
    }

    /// The reads and maps that have not been waited for.
    pub fn unfinished(&self) -> impl Iterator<Item = &Record> {
        self.targets.iter().filter(|(target, _)| target.is_result).map(|(_, record)| &**record)
    }
}
