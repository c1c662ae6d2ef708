//! The rules about waits that may not end: `unflushed-wait`, `deadlock` and `release-before-user-event`.
//!
//! These go by what a command needs in order to complete ([`graph`]), which is less than what happens before it.

mod deadlock;
mod graph;
mod release;
mod threads;
mod unflushed;

use std::sync::Arc;

use clarify_api::Result;
use clarify_api::sys::*;

use crate::Check;
use crate::calls::*;
use crate::command::{Command, Enqueued, Work};
use crate::objects::{self, Object, unseen};
use crate::{Call, Onward, Reply, callback};
use deadlock::Watch;
use graph::{Caller, EventNeeds, Needs, QueueNeeds};
use release::Awaited;

pub use threads::inside_driver;

#[derive(Default)]
pub struct Waits {
    watch: Arc<Watch>,
    awaited: Awaited,
}

impl Waits {
    fn flush(&self, queue: &Object) {
        queue.state::<QueueNeeds>().flush();
        self.watch.suspicions.flushed();
    }

    /// Blocks by calling `wait`, once the queues that it flushes have been counted.
    fn block<T>(&self, origin: Caller, needs: &Needs, wait: impl FnOnce() -> Result<T>) -> Result<T> {
        // A call that we do not see may have flushed any queue.
        for command in needs.commands.iter().filter(|command| !command.is_flushed() && unseen::commands().is_none()) {
            self.watch.suspicions.raise(origin, command);
        }
        self.watch.during(origin, needs, wait)
    }

    fn expect_hidden_code(&self) {
        self.watch.expect_hidden_code();
        threads::distrust_names();
    }

    /// The host has learnt that what had these needs is complete.
    fn completed(watch: &Watch, needs: &Needs) {
        needs.count_as_flushed();
        watch.suspicions.flushed();
    }
}

macro_rules! start_threads {
    ($($name:ident)*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            inside_driver(|| call.forward())
        }
    )*};
}

macro_rules! release {
    ($($name:ident($object:ident))*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            self.awaited.releasing(call.$object, call.site);
            call.forward()
        }
    )*};
}

macro_rules! call_back_some_time {
    ($($name:ident($function:ident))*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            if call.$function.is_some() {
                self.expect_hidden_code();
            }
            call.forward()
        }
    )*};
}

impl Check for Waits {
    start_threads! {
        clGetPlatformIDs clGetDeviceIDs clCreateContext clCreateContextFromType
        clCreateCommandQueue clCreateCommandQueueWithProperties
    }

    release! {
        clReleaseContext(context) clReleaseMemObject(memory) clReleaseSampler(sampler)
        clReleaseProgram(program) clReleaseKernel(kernel) clReleaseDevice(device)
    }

    call_back_some_time! {
        clBuildProgram(notify) clCompileProgram(notify) clLinkProgram(notify) clSetProgramReleaseCallback(notify)
        clSetMemObjectDestructorCallback(notify) clSetContextDestructorCallback(notify) clEnqueueSVMFree(free)
    }

    fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
        let Some(queue) = objects::find(command.queue) else { return onward.forward(command) };
        let (state, origin) = (queue.state::<QueueNeeds>(), Caller { call: command.call, site: command.site });
        let awaited = command.awaited();
        let mut needs = state.before(&queue, command, &awaited);
        if matches!(command.work, Work::Native(_)) {
            self.expect_hidden_code();
        }
        let enqueued = if command.blocking {
            self.flush(&queue);
            self.block(origin, &needs, || onward.forward(command))?
        } else {
            let enqueued = onward.forward(command)?;
            for gate in awaited.iter().filter_map(|event| EventNeeds::gate(event)).filter(|gate| gate.is_shut()) {
                self.awaited.add(gate, origin);
                state.hold(gate);
            }
            enqueued
        };
        state.enter(&queue, command, origin, &mut needs);
        if !enqueued.event.is_null()
            && let Some(event) = objects::find(enqueued.event)
        {
            event.state::<EventNeeds>().0.get_or_init(|| needs);
        }
        Ok(enqueued)
    }

    fn clFlush(&self, call: Call<'_, clFlush>) -> Result<()> {
        objects::find(call.queue).inspect(|queue| self.flush(queue));
        call.forward()
    }

    fn clReleaseCommandQueue(&self, call: Call<'_, clReleaseCommandQueue>) -> Result<()> {
        objects::find(call.queue).inspect(|queue| self.flush(queue));
        self.awaited.releasing(call.queue, call.site);
        call.forward()
    }

    fn clFinish(&self, call: Call<'_, clFinish>) -> Result<()> {
        let Some(queue) = objects::find(call.queue) else { return call.forward() };
        let needs = queue.state::<QueueNeeds>().of_all();
        self.flush(&queue);
        self.block(Caller { call: "clFinish", site: call.site }, &needs, || call.forward())
    }

    fn clWaitForEvents(&self, call: Call<'_, clWaitForEvents>) -> Result<()> {
        let mut needs = Needs::default();
        for event in call.awaited() {
            event.event().and_then(|event| event.queue.as_ref()).inspect(|queue| self.flush(queue));
            EventNeeds::of(&event).inspect(|listed| needs.add(listed));
        }
        self.block(Caller { call: "clWaitForEvents", site: call.site }, &needs, || call.forward())
    }

    fn clGetEventInfo(&self, call: Call<'_, clGetEventInfo>) -> Result<()> {
        if let Some(event) = call.forward_poll()? {
            EventNeeds::of(&event).inspect(|needs| Self::completed(&self.watch, needs));
        }
        Ok(())
    }

    fn clSetEventCallback(&self, call: Call<'_, clSetEventCallback>) -> Result<()> {
        let needs = objects::find(call.event).and_then(|event| EventNeeds::of(&event).cloned()).unwrap_or_default();
        let (watch, mut expected) = (self.watch.clone(), self.watch.expect_callback(&needs));
        callback::around_event(call, move |status, run| {
            expected.begin();
            threads::distrust_names();
            if status <= CL_COMPLETE {
                Self::completed(&watch, &needs);
            }
            run();
        })
    }

    fn clCreateUserEvent(&self, call: Call<'_, clCreateUserEvent>) -> Reply<clCreateUserEvent> {
        call.forward().inspect(|&event| _ = objects::find(event).inspect(|event| EventNeeds::of_user_event(event)))
    }

    fn clSetUserEventStatus(&self, call: Call<'_, clSetUserEventStatus>) -> Result<()> {
        // Beforehand, since what waited may run before the call returns.
        if let Some(event) = objects::find(call.event).filter(|_| call.status <= CL_COMPLETE) {
            EventNeeds::gate(&event).inspect(|gate| gate.open());
            if call.status < CL_COMPLETE {
                self.watch.note_cancellation();
            }
        }
        call.forward()
    }

    fn clReleaseEvent(&self, call: Call<'_, clReleaseEvent>) -> Result<()> {
        if let Some(event) = objects::find(call.event).filter(|event| event.references() == 1) {
            EventNeeds::gate(&event).inspect(|gate| _ = gate.released.set(call.site));
        }
        call.forward()
    }

    fn exiting(&self) {
        self.watch.suspicions.confirm();
    }
}
