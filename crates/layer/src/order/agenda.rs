//! The commands that cannot be judged yet.
//!
//! A command behind an unset user event gains edges when that is set, so it is held until then. The others are judged
//! in the order in which they became free, which no edge goes against, each as soon as its footprint is there.

use std::collections::VecDeque;
use std::sync::Arc;

use clarify_report::journal;
use rustc_hash::FxHashMap;

use super::Job;
use super::clock::Known;
use crate::objects::ObjectId;

/// How many commands may pile up behind a launch that has not run.
const MOST_WAITING: usize = 1 << 14;

#[derive(Default)]
pub struct Agenda {
    held: Vec<Job>,
    /// The number of the first held command of each lane that has one.
    held_from: FxHashMap<usize, u64>,
    free: VecDeque<Job>,
    /// How many of those are doubtful.
    doubts: usize,
}

impl Agenda {
    /// Holds the job or frees it, and gives it in the second case.
    pub fn add(&mut self, job: Job) -> Option<&Job> {
        let mut stamps = job.past.clock.stamps().iter();
        let follows_held = stamps.any(|stamp| self.held_from.get(&stamp.lane).is_some_and(|&n| n <= stamp.number));
        if follows_held || !job.gates.is_empty() {
            self.held_from.entry(job.record.stamp.lane).or_insert(job.record.stamp.number);
            self.held.push(job);
            return None;
        }
        self.doubts += usize::from(job.doubtful);
        Some(self.free.push_back_mut(job))
    }

    /// Shows `freed` the jobs that were held by `event` alone. They come after all that the host knows now.
    pub fn open(&mut self, event: ObjectId, known: &Arc<Known>, mut freed: impl FnMut(&Job)) {
        self.held_from.clear();
        for mut job in std::mem::take(&mut self.held) {
            job.gates.retain(|&gate| gate != event);
            job.past.known = Arc::clone(known);
            self.add(job).into_iter().for_each(&mut freed);
        }
    }

    /// After a user event has failed, the driver may end any of the held commands without running it.
    pub fn abandon_held(&mut self) {
        self.held.iter_mut().for_each(Job::abandon);
    }

    pub fn is_empty(&self) -> bool {
        self.free.is_empty() && self.held.is_empty()
    }

    /// Whether the host has the result of a command that may yet prove to have raced with a launch.
    pub fn is_in_doubt(&self, known: &Known) -> bool {
        self.doubts > 0 && self.free.iter().any(|job| job.doubtful && known.waited.covers(job.record.stamp))
    }

    pub fn drop_doubts(&mut self) {
        self.free.iter_mut().for_each(|job| job.doubtful = false);
        self.doubts = 0;
    }

    /// The next job that can be judged. At the end, a launch that has not run counts as having touched nothing.
    pub fn next(&mut self, at_end: bool) -> Option<Job> {
        let is_full = self.free.len() > MOST_WAITING;
        let job = self.free.front_mut()?;
        if !job.settle() {
            match (at_end, is_full) {
                (false, false) => return None,
                (false, true) => journal::not_checked("the order of a launch that ran too long after its enqueue"),
                (true, _) => {}
            }
            job.abandon();
        }
        self.doubts -= usize::from(job.doubtful);
        self.free.pop_front()
    }
}
