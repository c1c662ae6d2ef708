//! The commands that cannot be judged yet.
//!
//! A command behind an unset user event gains edges when that is set, so it is held until then. The others are judged
//! in the order in which they became free, which no edge goes against, each as soon as its footprint is there.
//!
//! Only the first held command of a lane can be the next to go, and it is filed under one thing that holds it. So
//! setting an event costs no more than the commands that it frees.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use clarify_report::journal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Job;
use super::clock::{Known, Stamp};
use crate::objects::ObjectId;

/// How many commands may pile up behind a launch that has not run.
const MOST_WAITING: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Obstacle {
    Event(ObjectId),
    /// The held command with this number.
    Command(u64),
}

#[derive(Default)]
pub struct Agenda {
    /// By lane, oldest first. No list is empty.
    held: FxHashMap<usize, VecDeque<Job>>,
    /// The user events that held commands name, until they are set.
    unset: FxHashSet<ObjectId>,
    /// The first held command of each lane.
    behind: FxHashMap<Obstacle, Vec<Stamp>>,
    last_held: u64,
    /// Held commands up to this number may never run.
    last_abandoned: u64,
    free: VecDeque<Job>,
    /// How many of those are doubtful.
    doubts: usize,
}

impl Agenda {
    /// Holds the job or frees it, and gives it in the second case.
    pub fn add(&mut self, mut job: Job) -> Option<&Job> {
        let stamp = job.record.stamp;
        self.unset.extend(&job.gates);
        if !self.held.contains_key(&stamp.lane) && !self.file(&mut job) {
            return Some(self.set_free(job));
        }
        self.last_held = stamp.number;
        self.held.entry(stamp.lane).or_default().push_back(job);
        None
    }

    /// Shows `freed` the jobs that were held by `event` alone. They come after all that the host knows now.
    pub fn open(&mut self, event: ObjectId, known: &Arc<Known>, mut freed: impl FnMut(&Job)) {
        self.unset.remove(&event);
        let mut candidates: BTreeMap<_, _> = self.take_behind(Obstacle::Event(event)).collect();
        while let Some((number, lane)) = candidates.pop_first() {
            let mut jobs = self.held.remove(&lane).expect("a filed command is held");
            if !self.file(&mut jobs[0])
                && let Some(mut job) = jobs.pop_front()
            {
                job.past.known = Arc::clone(known);
                if number <= self.last_abandoned {
                    job.abandon();
                }
                freed(self.set_free(job));
                candidates.extend(self.take_behind(Obstacle::Command(number)));
                candidates.extend(jobs.front().map(|next| (next.record.stamp.number, lane)));
            }
            if !jobs.is_empty() {
                self.held.insert(lane, jobs);
            }
        }
    }

    /// After a user event has failed, the driver may end any of the held commands without running it.
    pub fn abandon_held(&mut self) {
        self.last_abandoned = self.last_held;
    }

    /// Files a job under something that holds it, if anything does. Its own lane must be out of `held`.
    fn file(&mut self, job: &mut Job) -> bool {
        while job.gates.pop_if(|gate| !self.unset.contains(gate)).is_some() {}
        let is_held =
            |stamp: &&Stamp| self.held.get(&stamp.lane).is_some_and(|jobs| stamp.covers(jobs[0].record.stamp));
        let command = || job.past.clock.stamps().iter().filter(is_held).map(|stamp| stamp.number).max();
        let obstacle = job.gates.last().copied().map(Obstacle::Event).or_else(|| command().map(Obstacle::Command));
        obstacle.map(|obstacle| self.behind.entry(obstacle).or_default().push(job.record.stamp)).is_some()
    }

    /// Gives each command's number and lane.
    fn take_behind(&mut self, obstacle: Obstacle) -> impl Iterator<Item = (u64, usize)> + use<> {
        self.behind.remove(&obstacle).into_iter().flatten().map(|stamp| (stamp.number, stamp.lane))
    }

    fn set_free(&mut self, job: Job) -> &Job {
        self.doubts += usize::from(job.doubtful);
        self.free.push_back_mut(job)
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
