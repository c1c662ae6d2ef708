//! All that is known of the order of the process's commands, and the steps that change it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use clarify_api::sys::*;
use clarify_report::{Rule, journal};
use parking_lot::{Mutex, MutexGuard};

use super::agenda::Agenda;
use super::clock::{Clock, Known, Past, Stamp};
use super::history::History;
use super::in_flight::InFlight;
use super::job::{Effect, Job};
use super::lanes::{Lanes, Position, QueueClocks};
use super::story;
use super::verdict::{Mend, Verdict};
use crate::command::{Command, Work};
use crate::objects::{self, Object, ObjectId};
use crate::{CallSite, Report};

/// Told of two commands in conflict, by their [`Command::id`]s, the earlier first.
pub type OnHazard = Box<dyn Fn(u64, u64, Rule) + Send + Sync>;

/// Kept with each event.
#[derive(Default)]
pub struct Signal {
    /// That of its command, if we saw one.
    pub clock: OnceLock<Clock>,
    is_set: AtomicBool,
}

pub fn queue_clocks(queue: &Object) -> MutexGuard<'_, QueueClocks> {
    queue.state::<Mutex<QueueClocks>>().lock()
}

#[derive(Default)]
pub struct State {
    pub in_flight: InFlight,
    on_hazard: Option<OnHazard>,
    /// Something that may order commands in a way that we do not know.
    pub unmodelled: Option<String>,
    known: Arc<Known>,
    lanes: Lanes,
    agenda: Agenda,
    mends: VecDeque<Mend>,
    host: History,
    /// How many ranges the host's history may have before the next sweep.
    host_ranges: usize,
}

impl State {
    pub fn new(on_hazard: Option<OnHazard>) -> Self {
        Self { on_hazard, ..Self::default() }
    }

    /// Gives a command its place, its past, and the unset user events that it waits for.
    pub fn place(
        &mut self,
        command: &Command<'_>,
        queue: &Object,
        waits: &[Arc<Object>],
    ) -> (Stamp, Past, Vec<ObjectId>) {
        let (mut clock, mut gates) = (Clock::default(), Vec::new());
        for event in waits {
            let is_user = event.event().is_some_and(|event| event.is_user);
            if is_user && !event.state::<Signal>().is_set.load(Ordering::Relaxed) {
                gates.push(event.id);
            }
            self.join_event(&mut clock, event);
        }
        let in_order = queue.queue().is_some_and(|queue| !queue.is_out_of_order());
        let position = Position {
            after_earlier: in_order || matches!(command.work, Work::Marker | Work::Barrier) && command.waits.is_empty(),
            before_later: in_order || matches!(command.work, Work::Barrier),
        };
        let stamp = self.lanes.add(&mut clock, (queue.id, &mut queue_clocks(queue)), position, &self.known);
        (stamp, Past { clock, known: Arc::clone(&self.known) }, gates)
    }

    pub fn join_event(&mut self, clock: &mut Clock, event: &Object) {
        match event.state::<Signal>().clock.get() {
            Some(theirs) => clock.join(theirs, &self.known),
            None if event.event().is_some_and(|event| event.is_user) => {}
            None => drop(self.unmodelled.get_or_insert_with(|| "an event from an extension".into())),
        }
    }

    pub fn add(&mut self, job: Job) {
        let objects = job.effect.accesses().iter().filter_map(|access| access.object.as_ref());
        objects.filter(|object| object.svm().is_some()).for_each(|svm| History::of(svm).add_user(&job.record));
        if let Some(job) = self.agenda.add(job) {
            self.in_flight.watch(job);
        }
        self.judge_ready(false);
    }

    pub fn set_user_event(&mut self, event: &Object, status: cl_int) {
        if status > CL_COMPLETE || event.state::<Signal>().is_set.swap(true, Ordering::Relaxed) {
            return;
        }
        if status < CL_COMPLETE {
            self.agenda.abandon_held();
        }
        self.agenda.open(event.id, &self.known, |job| self.in_flight.watch(job));
        self.judge_ready(false);
    }

    /// A wait at `site` has returned, or a callback has begun.
    pub fn waited(&mut self, clock: &Clock, site: CallSite) {
        self.judge_ready(false);
        Arc::make_mut(&mut self.known).waited.join(clock);
        for (write, bytes) in self.in_flight.retire(&self.known) {
            self.send(story::source_changed(&write, &bytes, site, &self.known));
        }
    }

    pub fn polled(&mut self, clock: &Clock) {
        Arc::make_mut(&mut self.known).polled.join(clock);
    }

    pub fn free_svm(&mut self, address: usize, site: CallSite) {
        let Some(allocation) = objects::svm_at(address).filter(|svm| svm.handle().addr() == address) else { return };
        let users = std::mem::take(&mut History::of(&allocation).users);
        if let Some(user) = users.iter().rfind(|user| !self.known.waited.covers(user.stamp)) {
            self.send(story::freed_early(&allocation, user, site, None, &self.known));
        }
    }

    pub fn exit(&mut self) {
        self.judge_ready(true);
        self.in_flight.unfinished().for_each(|record| self.send(story::unfinished(record, &self.known)));
    }

    fn judge_ready(&mut self, at_end: bool) {
        while let Some(job) = self.agenda.next(at_end) {
            self.judge(&job);
            // Later jobs know at least as much as this one.
            if self.host.shadow.ranges() > self.host_ranges {
                self.host.shadow.sweep(&job.past.known);
                self.host_ranges = 2 * self.host.shadow.ranges() + 64;
            }
        }
    }

    fn judge(&mut self, job: &Job) {
        let mut verdict = Verdict::new(job, &mut self.mends);
        match &job.effect {
            Effect::Use(accesses) => {
                let is_on_device = |object: &Option<Arc<Object>>| object.is_some();
                let between_stores = job.record.kernel.is_none()
                    && matches!(&accesses[..], [from, to] if is_on_device(&from.object) && is_on_device(&to.object));
                for access in accesses {
                    match &access.object {
                        Some(object) => {
                            let as_host = between_stores && object.svm().is_some();
                            History::of(object).access(access, as_host, job, &mut verdict);
                        }
                        None => self.host.access(access, true, job, &mut verdict),
                    }
                }
            }
            Effect::Map(access, address) => {
                access.object.iter().for_each(|object| History::of(object).map(access, *address, job, &mut verdict));
            }
            Effect::Unmap(object, address) => History::of(object).unmap(object, *address, &job.record),
            Effect::Free(users) => {
                if let Some((allocation, user)) = users.iter().rfind(|(_, user)| !job.past.covers(user.stamp)) {
                    let (free, known) = (&*job.record, &job.past.known);
                    return self.send(story::freed_early(allocation, user, free.site, Some(free), known));
                }
            }
        }
        let Some(conflict) = verdict.finish() else { return };
        self.send(conflict.report(&job.record));
        if let (Some(on_hazard), None) = (&self.on_hazard, &self.unmodelled) {
            on_hazard(conflict.earlier.record.id, job.record.id, conflict.rule());
        }
    }

    fn send(&self, report: Report) {
        match &self.unmodelled {
            Some(what) => journal::not_checked(format!("the order of some commands, which may rest on {what}")),
            None => report.send(),
        }
    }
}
