//! The rules on the order of commands: `unordered-access`, `mapped-access`, `host-memory-in-flight`,
//! `host-pointer-misuse` and `unfinished-work`, and SVM that is freed too early.
//!
//! Each command gets a vector clock ([`clock`], [`lanes`]) and a list of the bytes it uses ([`resolve`], [`launch`]).
//! Once both are final ([`agenda`]) it is compared with the history of each store that it uses ([`history`],
//! [`shadow`]). So a verdict depends on the order of the program's calls, and not on how fast the device ran.
//!
//! A command is recorded after the driver has taken it. Until then no other call can depend on it, and a call that
//! fails leaves nothing to undo. The lock is never held while the driver or the program runs.

mod agenda;
mod clock;
mod contents;
mod crash;
mod history;
mod host_pointers;
mod in_flight;
pub(crate) mod job;
mod lanes;
mod launch;
mod needs;
pub(crate) mod resolve;
mod shadow;
mod state;
mod story;
mod svm;
mod verdict;

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use clarify_api::Result;
use clarify_api::sys::*;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use crate::calls::*;
use crate::command::{Command, Enqueued, Work};
use crate::objects::{self, Object};
use crate::replay;
use crate::{Call, CallSite, Check, Onward, Reply, callback, site};
use clock::Clock;
use in_flight::Target;
use job::{Effect, Footprint, Job, Record};
use launch::KernelUse;
pub(crate) use launch::footprints;
use state::{Signal, State, queue_clocks};

/// How long a wait of the host may be drawn out for the sake of a verdict.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Order(Arc<Mutex<State>>);

impl Order {
    fn known(&self) -> Arc<clock::Known> {
        Arc::clone(&self.0.lock().known)
    }

    fn clock_of(&self, events: impl IntoIterator<Item = Arc<Object>>) -> Clock {
        let (mut clock, mut state) = (Clock::default(), self.0.lock());
        events.into_iter().for_each(|event| state.join_event(&mut clock, &event));
        clock
    }

    fn note_poll(&self, event: Option<Arc<Object>>) {
        if let Some(clock) = event.as_ref().and_then(|event| event.state::<Signal>().clock.get()) {
            self.0.lock().polled(clock);
        }
    }

    fn note_buffer(&self, buffer: cl_mem, flags: cl_mem_flags) {
        if let Some(buffer) = objects::find(buffer).filter(|_| flags & CL_MEM_USE_HOST_PTR != 0) {
            self.0.lock().host_pointers.add(buffer);
        }
    }
}

/// A program that gets a wrong result may give up at once, so the launch that it may have raced with is judged first.
fn end_wait(mut state: MutexGuard<'_, State>, clock: &Clock, site: CallSite) {
    state.waited(clock, site);
    let mut since = None;
    while state.agenda.is_in_doubt(&state.known) {
        if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return state.agenda.drop_doubts();
        }
        MutexGuard::unlocked(&mut state, || thread::sleep(Duration::from_micros(50)));
        state.judge_ready(false);
    }
}

impl Check for Order {
    fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
        let Some(queue) = objects::find(command.queue) else { return onward.forward(command) };
        let waits = command.awaited();
        let mut launch =
            if let Work::Launch(kernel, _) = command.work { KernelUse::new(kernel, onward.beneath) } else { None };
        if let (Some(launch), Work::Launch(kernel, Some(range))) = (&mut launch, command.work)
            && launch::footprints(&queue, onward.beneath).is_none()
            && launch.has_company(&queue, &self.known())
        {
            launch.narrow(kernel, &queue, range);
        }
        let observation = launch.as_ref().and_then(|launch| {
            let footprints = launch::footprints(&queue, onward.beneath)?;
            let footprint = launch.has_company(&queue, &self.0.lock().known).then(Footprint::default)?;
            Some(((footprints, launch.observer(Arc::clone(&footprint))), footprint))
        });
        let (observation, footprint) = observation.unzip();
        let (kernel, mut effect) = match launch {
            Some(launch) => (Some(launch.kernel), Effect::Use(launch.estimate)),
            None => (None, resolve::effect(command.work).unwrap_or_else(Effect::none)),
        };
        let mut state = self.0.lock();
        targets(command, &effect).iter().for_each(|target| state.in_flight.disturb(target));
        let entry = state.host_pointers.enter(&effect, kernel.is_some());
        state.needs.add(command, &kernel, &effect);
        if !state.needs.is_empty() {
            crash::watch(&self.0);
        }
        drop(state);
        entry.stale_svm().for_each(replay::take_as_written);
        if entry.stale_svm().next().is_some() && launch::footprints(&queue, onward.beneath).is_some() {
            entry.stale_svm().for_each(|allocation| svm::take_as_written(allocation, command.queue, onward.beneath));
        }

        let enqueued = match observation {
            Some((footprints, observer)) => footprints.observe(observer, || onward.forward(command)),
            None => onward.forward(command),
        };

        let mut state = self.0.lock();
        let Ok(Enqueued { event, mapped }) = enqueued else {
            state.host_pointers.entered(entry, &effect, None);
            state.needs.place(command.id, None);
            return enqueued;
        };
        if let Effect::Map(_, address @ 0) = &mut effect {
            *address = mapped;
        }
        let (stamp, past, gates) = state.place(command, &queue, &waits);
        let Command { id, call, site, blocking, .. } = *command;
        state.needs.place(id, Some(stamp));
        let record = Arc::new(Record { id, stamp, call, kernel, queue, site, thread: site::thread_number() });
        if let Some(event) = objects::find(event) {
            event.state::<Signal>().clock.get_or_init(|| past.clock.clone());
        }
        targets(command, &effect).into_iter().for_each(|target| state.in_flight.add_target(target, &record));
        for misuse in state.host_pointers.entered(entry, &effect, Some(&record)) {
            state::send(misuse.report(&record, &state.known), &[&record]);
        }
        let completed = blocking.then(|| past.clock.clone());
        state.add(Job { record, past, blocking, gates, effect, footprint, doubtful: false });
        if let Some(clock) = completed {
            end_wait(state, &clock, site);
        }
        enqueued
    }

    fn clFinish(&self, call: Call<'_, clFinish>) -> Reply<clFinish> {
        let clock = objects::find(call.queue).map(|queue| queue_clocks(&queue).all.clone()).unwrap_or_default();
        call.forward().inspect(|()| end_wait(self.0.lock(), &clock, call.site))
    }

    fn clWaitForEvents(&self, call: Call<'_, clWaitForEvents>) -> Reply<clWaitForEvents> {
        let clock = self.clock_of(call.awaited());
        let reply = call.forward();
        // Commands that failed have ended too.
        if reply.as_ref().err().is_none_or(|error| error.code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
            end_wait(self.0.lock(), &clock, call.site);
        }
        reply
    }

    fn clSetUserEventStatus(&self, call: Call<'_, clSetUserEventStatus>) -> Reply<clSetUserEventStatus> {
        if let Some(event) = objects::find(call.event) {
            self.0.lock().set_user_event(&event, call.status);
        }
        call.forward()
    }

    fn clSetEventCallback(&self, call: Call<'_, clSetEventCallback>) -> Reply<clSetEventCallback> {
        if call.status != CL_COMPLETE {
            return call.forward();
        }
        let (state, clock, site) = (Arc::clone(&self.0), self.clock_of(objects::find(call.event)), call.site);
        callback::around_event(call, move |_, run| {
            state.lock().begin_callback(clock, site);
            run();
            state.lock().end_callback();
        })
    }

    fn clGetEventInfo(&self, call: Call<'_, clGetEventInfo>) -> Reply<clGetEventInfo> {
        call.forward_poll().map(|ended| self.note_poll(ended))
    }

    /// It answers only for a command that is complete.
    fn clGetEventProfilingInfo(&self, call: Call<'_, clGetEventProfilingInfo>) -> Reply<clGetEventProfilingInfo> {
        call.forward().inspect(|()| self.note_poll(objects::find(call.event)))
    }

    fn clSVMAlloc(&self, call: Call<'_, clSVMAlloc>) -> Reply<clSVMAlloc> {
        let pointer = call.forward()?;
        let is_coarse = call.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0;
        if let Some(allocation) =
            objects::svm_at(pointer.addr()).filter(|_| is_coarse && svm::is_on_host(call.context, call.beneath))
        {
            self.0.lock().host_pointers.add(allocation);
        }
        Ok(pointer)
    }

    fn clSetMemObjectDestructorCallback(
        &self,
        call: Call<'_, clSetMemObjectDestructorCallback>,
    ) -> Reply<clSetMemObjectDestructorCallback> {
        objects::find(call.memory).inspect(|buffer| self.0.lock().host_pointers.expect_destructor(buffer));
        call.forward()
    }

    fn clSVMFree(&self, call: Call<'_, clSVMFree>) -> Reply<clSVMFree> {
        self.0.lock().free_svm(call.pointer.addr(), call.site, false);
        call.forward()
    }

    fn clMemFreeINTEL(&self, call: Call<'_, clMemFreeINTEL>) -> Reply<clMemFreeINTEL> {
        self.0.lock().free_svm(call.pointer.addr(), call.site, false);
        call.forward()
    }

    fn clMemBlockingFreeINTEL(&self, call: Call<'_, clMemBlockingFreeINTEL>) -> Reply<clMemBlockingFreeINTEL> {
        self.0.lock().free_svm(call.pointer.addr(), call.site, true);
        call.forward()
    }

    fn clCreateCommandQueue(&self, call: Call<'_, clCreateCommandQueue>) -> Reply<clCreateCommandQueue> {
        call.forward().inspect(|&queue| launch::note_new_queue(queue))
    }

    fn clCreateCommandQueueWithProperties(
        &self,
        call: Call<'_, clCreateCommandQueueWithProperties>,
    ) -> Reply<clCreateCommandQueueWithProperties> {
        call.forward().inspect(|&queue| launch::note_new_queue(queue))
    }

    fn clCreateBuffer(&self, call: Call<'_, clCreateBuffer>) -> Reply<clCreateBuffer> {
        call.forward().inspect(|&buffer| self.note_buffer(buffer, call.flags))
    }

    fn clCreateBufferWithProperties(
        &self,
        call: Call<'_, clCreateBufferWithProperties>,
    ) -> Reply<clCreateBufferWithProperties> {
        call.forward().inspect(|&buffer| self.note_buffer(buffer, call.flags))
    }

    fn clReleaseMemObject(&self, call: Call<'_, clReleaseMemObject>) -> Reply<clReleaseMemObject> {
        if let Some(buffer) = objects::find(call.memory).filter(|buffer| buffer.references() == 1) {
            self.0.lock().host_pointers.release(&buffer);
        }
        call.forward()
    }

    fn exiting(&self) {
        self.0.lock().exit();
    }
}

fn targets(command: &Command<'_>, effect: &Effect) -> SmallVec<[Target; 1]> {
    if matches!(command.work, Work::Native(_)) { [Target::ANYWHERE].into() } else { Target::all_of(effect) }
}
