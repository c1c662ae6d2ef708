//! All that is known of the order of the process's commands, and the steps that change it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use clarify_api::sys::*;
use clarify_report::journal;
use parking_lot::{Mutex, MutexGuard};

use super::agenda::Agenda;
use super::clock::{Clock, Known, Past, Stamp};
use super::history::History;
use super::host_pointers::HostPointers;
use super::in_flight::InFlight;
use super::job::{Access, Effect, Job, Record};
use super::lanes::{Lanes, QueueClocks};
use super::needs::Needs;
use super::story;
use super::verdict::{Mend, Verdict};
use crate::command::Command;
use crate::objects::{self, Object, ObjectId, unseen};
use crate::site::thread_number;
use crate::{CallSite, Report, trace};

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
    pub host_pointers: HostPointers,
    pub needs: Needs,
    pub known: Arc<Known>,
    lanes: Lanes,
    pub agenda: Agenda,
    mends: VecDeque<Mend>,
    host: History,
    /// The thread of each running CL_COMPLETE callback, and the clock of its event.
    callbacks: Vec<(u32, Clock)>,
}

impl State {
    /// Gives a command its place, its past, and the unset user events that it waits for.
    pub fn place(
        &mut self,
        command: &Command<'_>,
        queue: &Object,
        waits: &[Arc<Object>],
    ) -> (Stamp, Past, Vec<ObjectId>) {
        self.follow_callback();
        let (mut clock, mut gates) = (Clock::default(), Vec::new());
        for event in waits {
            let is_user = event.event().is_some_and(|event| event.is_user);
            if is_user && !event.state::<Signal>().is_set.load(Ordering::Relaxed) {
                gates.push(event.id);
            }
            self.join_event(&mut clock, event);
        }
        let position = command.position(queue);
        let stamp = self.lanes.add(&mut clock, (queue.id, &mut queue_clocks(queue)), position, &self.known);
        (stamp, Past { clock, known: Arc::clone(&self.known) }, gates)
    }

    pub fn join_event(&mut self, clock: &mut Clock, event: &Object) {
        match event.state::<Signal>().clock.get() {
            Some(theirs) => clock.join(theirs, &self.known),
            None if event.event().is_some_and(|event| event.is_user || event.is_fence) => {}
            None => unseen::expect_commands("an event from an extension"),
        }
    }

    pub fn add(&mut self, mut job: Job) {
        let may_wait = job.footprint.is_some() || !self.agenda.is_empty();
        let mut doubtful = false;
        for (access, object) in job.effect.accesses().iter().filter_map(|it| Some((it, it.object.as_ref()?))) {
            if object.root().0.svm().is_some() {
                History::of(object).add_user(&job.record);
            }
            doubtful |= may_wait && History::of(object).casts_doubt(access, &job);
        }
        job.doubtful = doubtful;
        if let Some(job) = self.agenda.add(job) {
            watch_source(&mut self.in_flight, job);
        }
        self.judge_ready(false);
    }

    pub fn set_user_event(&mut self, event: &Object, status: cl_int) {
        if status > CL_COMPLETE || event.state::<Signal>().is_set.swap(true, Ordering::Relaxed) {
            return;
        }
        self.follow_callback();
        if status < CL_COMPLETE {
            self.agenda.abandon_held();
        }
        self.agenda.open(event.id, &self.known, |job| watch_source(&mut self.in_flight, job));
        self.judge_ready(false);
    }

    /// A wait at `site` has returned.
    pub fn waited(&mut self, clock: &Clock, site: CallSite) {
        self.learn(clock, site);
        Arc::make_mut(&mut self.known).proven.join(clock);
    }

    /// On this thread. The callback was registered at `site`.
    pub fn begin_callback(&mut self, clock: Clock, site: CallSite) {
        self.learn(&clock, site);
        self.callbacks.push((thread_number(), clock));
    }

    pub fn end_callback(&mut self) {
        let innermost = self.callbacks.iter().rposition(|&(thread, _)| thread == thread_number());
        innermost.map(|index| self.callbacks.remove(index));
    }

    /// What a callback itself enqueues or sets free is sure to follow its event.
    fn follow_callback(&mut self) {
        for (_, clock) in self.callbacks.iter().filter(|&&(thread, _)| thread == thread_number()) {
            Arc::make_mut(&mut self.known).proven.join(clock);
        }
    }

    fn learn(&mut self, clock: &Clock, site: CallSite) {
        self.judge_ready(false);
        Arc::make_mut(&mut self.known).waited.join(clock);
        for (write, bytes) in self.in_flight.retire(&self.known) {
            send(story::source_changed(&write, &bytes, site, &self.known), &[&write]);
        }
        self.needs.retire(&self.known);
        for (user, misuse) in self.host_pointers.retire(&self.known) {
            send(misuse.report(&user, &self.known), &[&user]);
        }
    }

    pub fn polled(&mut self, clock: &Clock) {
        Arc::make_mut(&mut self.known).polled.join(clock);
    }

    /// A call that `blocks` waits for the commands that use the allocation.
    pub fn free_svm(&mut self, address: usize, site: CallSite, blocks: bool) {
        let Some(allocation) = objects::svm_at(address).filter(|svm| svm.handle().addr() == address) else { return };
        self.host_pointers.remove(&allocation);
        let users = std::mem::take(&mut History::of(&allocation).users);
        let pending = users.iter().rfind(|user| !self.known.waited.covers(user.stamp));
        allocation.state::<objects::svm::Busy>().0.store(pending.is_some(), Ordering::Relaxed);
        if let Some(user) = pending.filter(|_| !blocks) {
            send(story::freed_early(&allocation, user, site, None, &self.known), &[user]);
        } else if let Some(view) = objects::held_view_of(&allocation) {
            story::freed_under(&allocation, &view, site).send();
        }
    }

    pub fn exit(&mut self) {
        self.judge_ready(true);
        self.in_flight.unfinished().for_each(|record| send(story::unfinished(record, &self.known), &[record]));
    }

    pub fn judge_ready(&mut self, at_end: bool) {
        while let Some(job) = self.agenda.next(at_end) {
            self.judge(&job);
        }
    }

    fn judge(&mut self, job: &Job) {
        let mut verdict = Verdict::new(job, &mut self.mends);
        match &job.effect {
            Effect::Use(accesses) => {
                let is_on_device = |object: &Option<Arc<Object>>| object.is_some();
                let between_stores = job.record.kernel.is_none()
                    && matches!(&accesses[..], [from, to] if is_on_device(&from.object) && is_on_device(&to.object));
                for alike in accesses.chunk_by(Access::is_like) {
                    match &alike[0].object {
                        Some(object) => {
                            let as_host = between_stores && object.svm().is_some();
                            History::of(object).access(alike, as_host, job, &mut verdict);
                        }
                        None => self.host.access(alike, true, job, &mut verdict),
                    }
                }
            }
            Effect::Map(access, address) => {
                access.object.iter().for_each(|object| History::of(object).map(access, *address, job, &mut verdict));
            }
            Effect::Unmap(object, address) => History::of(object).unmap(object, *address, &job.record),
            Effect::Free(allocations) => allocations.iter().for_each(|(it, users)| judge_free(it, users, job)),
        }
        if let Some(conflict) = verdict.finish() {
            send(conflict.report(&job.record), &[&conflict.earlier.record, &job.record]);
        }
    }
}

fn watch_source(in_flight: &mut InFlight, job: &Job) {
    if let Some(gone) = in_flight.watch(job) {
        send(story::source_gone(&job.record, &gone), &[&job.record]);
    }
}

fn judge_free(allocation: &Arc<Object>, users: &[Arc<Record>], job: &Job) {
    let free = &*job.record;
    // A function of the program's own may keep the allocation, and is judged by its clSVMFree if not.
    let is_freed = allocation.released() == Some(free.site);
    if let Some(user) = users.iter().rfind(|user| !job.past.covers(user.stamp)) {
        send(story::freed_early(allocation, user, free.site, Some(free), &job.past.known), &[user, free]);
    } else if let Some(view) = objects::held_view_of(allocation).filter(|_| is_freed) {
        story::freed_under(allocation, &view, free.site).send();
    }
}

/// Reports a finding and marks its commands in the trace, unless what we cannot see may have ordered them.
pub fn send(report: Report, commands: &[&Record]) {
    if let Some(what) = unseen::commands() {
        return journal::not_checked(format!("the order of some commands, which may rest on {what}"));
    }
    trace::hazard(report.rule(), commands.iter().map(|command| command.id));
    report.send();
}
