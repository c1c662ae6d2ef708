//! The rules on the order of commands: `unordered-access`, `mapped-access`, `host-memory-in-flight` and
//! `unfinished-work`, and SVM that is freed too early.
//!
//! Each command gets a vector clock ([`clock`], [`lanes`]) and a list of the bytes it uses ([`resolve`], [`launch`]).
//! Once both are final ([`agenda`]) it is compared with the history of each store that it uses ([`history`],
//! [`shadow`]). So a verdict depends on the order of the program's calls, and not on how fast the device ran.
//!
//! A command is recorded after the driver has taken it. Until then no other call can depend on it, and a call that
//! fails leaves nothing to undo. The lock is never held while the driver or the program runs.
#![allow(unsafe_code)]

mod agenda;
mod clock;
mod history;
mod in_flight;
mod job;
mod lanes;
mod launch;
mod resolve;
mod shadow;
mod state;
mod story;
mod verdict;

use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{FromC, List, Result};
use clock::Clock;
use in_flight::Target;
use job::{Effect, Footprint, Job, Record};
use launch::Launch;
use parking_lot::Mutex;
use smallvec::SmallVec;
pub use state::OnHazard;
use state::{Signal, State, queue_clocks};

use crate::calls::*;
use crate::command::{Command, Enqueued, Onward, Work};
use crate::objects::{self, Object};
use crate::{Call, Check, Reply, callback, site};

pub struct Order(Arc<Mutex<State>>);

impl Order {
    pub fn new(on_hazard: Option<OnHazard>) -> Self {
        Self(Arc::new(Mutex::new(State::new(on_hazard))))
    }

    fn clock_of(&self, events: &[cl_event]) -> Clock {
        let (mut clock, events) = (Clock::default(), find_all(events));
        let mut state = self.0.lock();
        events.iter().for_each(|event| state.join_event(&mut clock, event));
        clock
    }

    fn note_poll(&self, event: cl_event) {
        if let Some(clock) = objects::find(event).as_ref().and_then(|event| event.state::<Signal>().clock.get()) {
            self.0.lock().polled(clock);
        }
    }

    /// Calls to such a function do not pass through a layer.
    fn note_extension(&self, name: *const c_char, address: *mut c_void) {
        // SAFETY: it is the program's argument.
        let name = String::from_utf8_lossy(unsafe { FromC::from_c(name) });
        let may_order = name.starts_with("clEnqueue") || name.contains("Blocking");
        if may_order && !address.is_null() {
            self.0.lock().unmodelled.get_or_insert_with(|| name.into_owned());
        }
    }
}

impl Check for Order {
    fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
        let Some(queue) = objects::find(command.queue) else { return onward.forward(command) };
        let waits = find_all(command.waits);
        let launch = if let Work::Launch(kernel) = command.work { Launch::new(kernel, onward.beneath) } else { None };
        let observation = launch.as_ref().and_then(|launch| {
            let (footprints, footprint) = (launch.footprints(&queue, onward.beneath)?, Footprint::default());
            Some(((footprints, launch.observer(Arc::clone(&footprint))), footprint))
        });
        let (observation, footprint) = observation.unzip();
        let (kernel, mut effect) = match launch {
            Some(launch) => (Some(launch.kernel), Effect::Use(launch.estimate)),
            None => (None, resolve::effect(command.work).unwrap_or_else(Effect::none)),
        };
        targets(command, &effect).iter().for_each(|target| self.0.lock().in_flight.disturb(target));

        let enqueued = match observation {
            Some((footprints, observer)) => footprints.observe(observer, || onward.forward(command)),
            None => onward.forward(command),
        }?;

        if let Effect::Map(_, address @ 0) = &mut effect {
            *address = enqueued.mapped;
        }
        let event = objects::find(enqueued.event);
        let mut state = self.0.lock();
        let (stamp, past, gates) = state.place(command, &queue, &waits);
        let Command { id, call, site, blocking, .. } = *command;
        let record = Arc::new(Record { id, stamp, call, kernel, queue, site, thread: site::thread_number() });
        if let Some(event) = event {
            event.state::<Signal>().clock.get_or_init(|| past.clock.clone());
        }
        targets(command, &effect).into_iter().for_each(|target| state.in_flight.add_target(target, &record));
        let completed = blocking.then(|| past.clock.clone());
        state.add(Job { record, past, blocking, gates, effect, footprint });
        if let Some(clock) = completed {
            state.waited(&clock, site);
        }
        Ok(enqueued)
    }

    fn clFinish(&self, call: Call<'_, clFinish>) -> Reply<clFinish> {
        let clock = objects::find(call.queue).map(|queue| queue_clocks(&queue).all.clone()).unwrap_or_default();
        call.forward().inspect(|()| self.0.lock().waited(&clock, call.site))
    }

    fn clWaitForEvents(&self, call: Call<'_, clWaitForEvents>) -> Reply<clWaitForEvents> {
        // SAFETY: they are the program's arguments.
        let clock = self.clock_of(unsafe { List::from_c((call.count, call.events)) }.items.unwrap_or_default());
        let reply = call.forward();
        // Commands that failed have ended too.
        if reply.as_ref().err().is_none_or(|error| error.code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
            self.0.lock().waited(&clock, call.site);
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
        let (state, clock, site) = (Arc::clone(&self.0), self.clock_of(&[call.event]), call.site);
        callback::around_event(call, move |_, run| {
            state.lock().waited(&clock, site);
            run();
        })
    }

    fn clGetEventInfo(&self, call: Call<'_, clGetEventInfo>) -> Reply<clGetEventInfo> {
        call.forward()?;
        if call.name == CL_EVENT_COMMAND_EXECUTION_STATUS {
            // SAFETY: the call has put a status there, unless the place is null.
            let status = unsafe { Option::<cl_int>::from_c(call.answer.cast_const()) };
            if status.is_some_and(|status| status <= CL_COMPLETE) {
                self.note_poll(call.event);
            }
        }
        Ok(())
    }

    /// It answers only for a command that is complete.
    fn clGetEventProfilingInfo(&self, call: Call<'_, clGetEventProfilingInfo>) -> Reply<clGetEventProfilingInfo> {
        call.forward().inspect(|()| self.note_poll(call.event))
    }

    fn clSVMFree(&self, call: Call<'_, clSVMFree>) -> Reply<clSVMFree> {
        self.0.lock().free_svm(call.pointer.addr(), call.site);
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

    fn clGetExtensionFunctionAddress(
        &self,
        call: Call<'_, clGetExtensionFunctionAddress>,
    ) -> Reply<clGetExtensionFunctionAddress> {
        call.forward().inspect(|&address| self.note_extension(call.name, address))
    }

    fn clGetExtensionFunctionAddressForPlatform(
        &self,
        call: Call<'_, clGetExtensionFunctionAddressForPlatform>,
    ) -> Reply<clGetExtensionFunctionAddressForPlatform> {
        call.forward().inspect(|&address| self.note_extension(call.name, address))
    }

    fn exiting(&self) {
        self.0.lock().exit();
    }
}

fn find_all(events: &[cl_event]) -> SmallVec<[Arc<Object>; 4]> {
    events.iter().copied().filter_map(objects::find).collect()
}

fn targets(command: &Command<'_>, effect: &Effect) -> SmallVec<[Target; 1]> {
    if matches!(command.work, Work::Native(_)) { [Target::ANYWHERE].into() } else { Target::all_of(effect) }
}
