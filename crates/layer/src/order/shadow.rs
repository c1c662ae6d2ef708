//! The accesses to each byte that a later command could still be in conflict with.
//!
//! An access takes the place of those that precede it and are no stronger: a write of all, a read of the reads. What is
//! unordered with one that has gone is unordered with its successor too. So a range keeps its last write and the reads
//! since, at most one of each a lane, however many commands there have been.
//!
//! A footprint may have a million ranges. They are put off, and mostly dropped unread once the host has waited.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use clarify_api::footprint::Usage;
use smallvec::SmallVec;

use super::clock::{Clock, Known, Past};
use super::job::Record;

const FEW_RANGES: usize = 64;
const MOST_PUT_OFF: usize = 16;

#[derive(Clone)]
pub struct Mark {
    pub record: Arc<Record>,
    pub usage: Usage,
    pub exact: bool,
}

impl Mark {
    /// `past` is that of this mark's command.
    pub fn replaces(&self, older: &Self, past: &Past) -> bool {
        let is_as_strong = self.usage == Usage::Written || self.usage == older.usage;
        is_as_strong && (self.exact || !older.exact) && past.covers(older.record.stamp)
    }
}

impl PartialEq for Mark {
    fn eq(&self, other: &Self) -> bool {
        (self.record.stamp, self.usage, self.exact) == (other.record.stamp, other.usage, other.exact)
    }
}

type Marks = SmallVec<[Mark; 2]>;

#[derive(Default)]
pub struct Shadow {
    /// Disjoint, by their starts, each with its end.
    ranges: BTreeMap<usize, (usize, Marks)>,
    /// How many there were after the last sweep.
    kept: usize,
    /// Oldest first, and later than all in `ranges`.
    put_off: VecDeque<(Vec<Range<usize>>, Mark, Past)>,
    /// The commands of all the marks.
    commands: Clock,
}

impl Shadow {
    /// Whether every mark is sure to precede the command with this past.
    pub fn precedes(&self, past: &Past) -> bool {
        self.commands.stamps().iter().all(|&stamp| past.covers(stamp) && !past.rests_on_callback(stamp))
    }

    /// The marks within `bytes`, each with the part that it covers.
    pub fn marks(&mut self, bytes: Range<usize>) -> impl Iterator<Item = (Range<usize>, &Mark)> {
        self.catch_up(0);
        let ranges = self.ranges.range(..bytes.end).rev().take_while(move |(_, (end, _))| *end > bytes.start);
        ranges.flat_map(move |(&start, (end, marks))| {
            marks.iter().map(move |mark| (start.max(bytes.start)..bytes.end.min(*end), mark))
        })
    }

    pub fn add(&mut self, runs: impl Iterator<Item = Range<usize>>, mark: &Mark, past: &Past) {
        let runs: SmallVec<[_; 1]> = runs.collect();
        self.commands.add(mark.record.stamp);
        self.put_off.retain(|(_, older, _)| !past.known.proven.covers(older.record.stamp));
        if runs.len() > FEW_RANGES || !self.put_off.is_empty() {
            self.put_off.push_back((runs.into_vec(), mark.clone(), past.clone()));
            self.catch_up(MOST_PUT_OFF);
        } else {
            runs.into_iter().for_each(|bytes| self.mark(bytes, mark, past));
        }
    }

    fn catch_up(&mut self, left: usize) {
        while self.put_off.len() > left
            && let Some((runs, mark, past)) = self.put_off.pop_front()
        {
            runs.into_iter().for_each(|bytes| self.mark(bytes, &mark, &past));
        }
    }

    fn mark(&mut self, bytes: Range<usize>, mark: &Mark, past: &Past) {
        let update = |marks: &mut Marks| {
            marks.retain(|older| !mark.replaces(older, past));
            marks.push(mark.clone());
        };
        if let Some((_, marks)) = self.ranges.get_mut(&bytes.start).filter(|(end, _)| *end == bytes.end) {
            return update(marks);
        }
        if self.ranges.len() > 2 * self.kept + FEW_RANGES {
            self.sweep(&past.known);
        }
        self.split(bytes.start);
        self.split(bytes.end);
        let mut start = bytes.start;
        while start < bytes.end {
            let (end, mut marks) = self.ranges.remove(&start).unwrap_or_else(|| {
                (self.ranges.range(start..bytes.end).next().map_or(bytes.end, |(&next, _)| next), Marks::new())
            });
            update(&mut marks);
            self.append(start..end, marks);
            start = end;
        }
    }

    /// Drops the marks that precede every later command: those know at least as much as the one being judged.
    fn sweep(&mut self, known: &Known) {
        self.ranges.retain(|_, (_, marks)| {
            marks.retain(|mark| !known.waited.covers(mark.record.stamp));
            !marks.is_empty()
        });
        self.kept = self.ranges.len();
    }

    fn split(&mut self, at: usize) {
        if let Some((_, (end, marks))) = self.ranges.range_mut(..at).next_back().filter(|(_, (end, _))| *end > at) {
            let tail = (std::mem::replace(end, at), marks.clone());
            self.ranges.insert(at, tail);
        }
    }

    /// Fills a gap, by growing the range before it if that is marked alike.
    fn append(&mut self, bytes: Range<usize>, marks: Marks) {
        match self.ranges.range_mut(..bytes.start).next_back() {
            Some((_, (end, before))) if *end == bytes.start && *before == marks => *end = bytes.end,
            _ => drop(self.ranges.insert(bytes.start, (bytes.end, marks))),
        }
    }
}
