//! Tells ThreadSanitizer what each command does to the host's memory, and which waits order that.
//!
//! Each queue is a fiber, which makes a command's accesses as it is enqueued. Where in doubt there is an edge too many.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};

use clarify_api::Result;
use clarify_tsan::{self as tsan, Edge, Fiber};
use parking_lot::Mutex;

use crate::calls::*;
use crate::command::{Command, Endpoint, Enqueued, Work};
use crate::objects::{self, Object};
use crate::{Call, Check, Onward, Reply, callback};

/// From the setting of any user event, and from anything that may lead to a callback.
static USER_EVENTS: Edge = Edge::new();
static CALLBACKS: Edge = Edge::new();

#[derive(Default)]
pub struct Sanitizer {
    unset_events: AtomicUsize,
}

/// From an event's command, or from all of a queue's.
fn edge(object: &Object) -> &Edge {
    object.state()
}

fn has_waited_for(object: &Object) {
    edge(object).acquire();
    USER_EVENTS.acquire();
}

fn in_callback(run: &dyn Fn()) {
    CALLBACKS.acquire();
    tsan::seen(run);
}

macro_rules! hooks {
    ($($destructor:ident)*; $($release:ident)*) => {
        $(fn $destructor(&self, call: Call<'_, $destructor>) -> Result<()> {
            CALLBACKS.release();
            let with = |notify, data| $destructor { notify, data, ..*call };
            // SAFETY: these are the call's own function and data, and `with` changes only those.
            unsafe { callback::around_destructor(call, (call.notify, call.data), with, in_callback) }
        })*
        $(fn $release(&self, call: Call<'_, $release>) -> Result<()> {
            CALLBACKS.release();
            call.forward()
        })*
    };
}

impl Check for Sanitizer {
    hooks!(clSetMemObjectDestructorCallback clSetContextDestructorCallback; clReleaseMemObject clReleaseContext);

    fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
        let Some(queue) = objects::find(command.queue) else { return onward.forward(command) };
        let (awaited, caller, fiber) =
            (command.awaited(), command.site.return_address().unwrap_or(0), queue.state::<Mutex<Fiber>>());
        let enqueued = onward.forward(command)?;
        let event = objects::find(enqueued.event);
        let (own, earlier): (_, Vec<_>) = (event.as_deref().map(edge), awaited.iter().map(|it| edge(it)).collect());
        // A command that waits for a user event may rightly touch memory that the host is still filling.
        let is_gated = self.unset_events.load(Ordering::Relaxed) > 0;
        let queue = edge(&queue);
        fiber.lock().run(|| {
            earlier.iter().copied().chain([&USER_EVENTS]).for_each(Edge::acquire);
            if let Work::Transfer { from, to } = command.work {
                for (endpoint, writes) in [(from, false), (to, true)] {
                    let Endpoint::Pointer(rect) = endpoint else { continue };
                    rect.runs().filter(|_| !is_gated).for_each(|bytes| tsan::access(bytes, writes, caller));
                }
            }
            own.into_iter().chain([queue, &CALLBACKS]).for_each(Edge::release);
        });
        command.blocking.then(|| [queue, &USER_EVENTS].map(Edge::acquire));
        Ok(enqueued)
    }

    fn clFinish(&self, call: Call<'_, clFinish>) -> Reply<clFinish> {
        call.forward().inspect(|()| _ = objects::find(call.queue).as_deref().map(has_waited_for))
    }

    fn clWaitForEvents(&self, call: Call<'_, clWaitForEvents>) -> Reply<clWaitForEvents> {
        let (awaited, reply) = (call.awaited(), call.forward());
        awaited.iter().for_each(|event| has_waited_for(event));
        reply
    }

    fn clGetEventInfo(&self, call: Call<'_, clGetEventInfo>) -> Reply<clGetEventInfo> {
        call.forward_poll().map(|ended| _ = ended.as_deref().map(has_waited_for))
    }

    fn clCreateUserEvent(&self, call: Call<'_, clCreateUserEvent>) -> Reply<clCreateUserEvent> {
        call.forward().inspect(|_| _ = self.unset_events.fetch_add(1, Ordering::Relaxed))
    }

    fn clSetUserEventStatus(&self, call: Call<'_, clSetUserEventStatus>) -> Reply<clSetUserEventStatus> {
        [&USER_EVENTS, &CALLBACKS].into_iter().for_each(Edge::release);
        call.forward().inspect(|()| _ = self.unset_events.fetch_sub(1, Ordering::Relaxed))
    }

    fn clSetEventCallback(&self, call: Call<'_, clSetEventCallback>) -> Result<()> {
        CALLBACKS.release();
        callback::around_event(call, |_, run| in_callback(run))
    }
}
