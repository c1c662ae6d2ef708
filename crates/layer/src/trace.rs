//! Records the commands and the host's waits for `--trace`. It is in the chain only when that is asked for.

use std::sync::OnceLock;

use clarify_api::Result;
use clarify_report::Rule;
use clarify_report::journal::trace::{self, Record, Slice, Step, Track};
use parking_lot::{Mutex, MutexGuard};

use crate::Check;
use crate::calls::*;
use crate::command::{Command, Enqueued, Work};
use crate::objects::{self, Object};
use crate::site::thread_number;
use crate::{Call, CallSite, Onward};

pub struct Trace;

/// Kept with an event: its command.
#[derive(Default)]
struct Source(OnceLock<Step>);

/// How many arrows lead from an out-of-order queue to what waits for all of it.
const MOST_ARROWS: usize = 64;

/// Kept with a queue.
#[derive(Default)]
struct Ends {
    /// The latest commands that no other of the queue waits for.
    open: Vec<Step>,
    /// The command that all later ones follow.
    fence: Option<Step>,
}

fn ends(queue: &Object) -> MutexGuard<'_, Ends> {
    queue.state::<Mutex<Ends>>().lock()
}

/// Marks the commands of a finding, by their ids.
pub fn hazard(rule: Rule, commands: impl Iterator<Item = u64>) {
    trace::record(&Record::Hazard(rule, commands.collect()));
}

fn source(event: &Object) -> Option<Step> {
    if event.event()?.is_user {
        Some(Step::UserEvent(event.id.number))
    } else {
        event.state::<Source>().0.get().copied()
    }
}

/// A call of this thread that began at `start` and has just returned.
fn host_slice(call: &str, site: CallSite, start: u64) -> Slice {
    let thread = thread_number();
    let details = vec![("place".into(), site.to_string()), ("thread".into(), thread.to_string())];
    let (step, follows, after) = Default::default();
    Slice { step, track: Track::Thread(thread), name: call.into(), start, end: trace::now(), follows, after, details }
}

fn command_slice(command: &Command<'_>, queue: &Object, start: u64) -> Slice {
    let (mut slice, step) = (host_slice(command.call, command.site, start), Step::Command(command.id));
    (slice.step, slice.track) = (Some(step), Track::Queue(queue.id.number));
    let (position, mut ends) = (command.position(queue), ends(queue));
    slice.after.extend(command.awaited().iter().filter_map(|event| source(event)));
    if queue.queue().is_some_and(|queue| !queue.is_out_of_order()) {
        slice.follows = ends.open.pop();
    } else if position.after_earlier {
        slice.after.append(&mut ends.open);
    } else {
        slice.after.extend(ends.fence);
    }
    ends.open.retain(|open| !slice.after.contains(open));
    if ends.open.len() == MOST_ARROWS {
        ends.open.remove(0);
    }
    ends.open.push(step);
    ends.fence = if position.before_later { Some(step) } else { ends.fence };
    slice.details.push(("command".into(), command.id.to_string()));
    let mut used: Vec<_> = command.work.objects().filter_map(objects::find).collect();
    if let Work::Launch(kernel, _) = command.work
        && let Some(kernel) = objects::find(kernel).as_deref().and_then(Object::kernel)
    {
        slice.name.clone_from(&kernel.name);
        used.extend(kernel.lock_arguments().iter().flatten().filter_map(|argument| argument.value.object().cloned()));
    }
    slice.details.push(("objects".into(), itertools::join(used, ", ")));
    slice
}

fn record_wait(call: &str, site: CallSite, start: u64, after: Vec<Step>) {
    trace::record(&Record::Slice(Slice { after, ..host_slice(call, site, start) }));
}

impl Check for Trace {
    fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
        let Some(queue) = objects::find(command.queue) else { return onward.forward(command) };
        let (start, step) = (trace::now(), Step::Command(command.id));
        let enqueued = onward.forward(command)?;
        objects::find(enqueued.event).inspect(|event| _ = event.state::<Source>().0.set(step));
        trace::record(&Record::Slice(command_slice(command, &queue, start)));
        if command.blocking {
            record_wait(command.call, command.site, start, vec![step]);
        }
        Ok(enqueued)
    }

    fn clFinish(&self, call: Call<'_, clFinish>) -> Result<()> {
        let (start, after) = (trace::now(), objects::find(call.queue).map(|queue| ends(&queue).open.clone()));
        call.forward().inspect(|()| record_wait("clFinish", call.site, start, after.unwrap_or_default()))
    }

    fn clWaitForEvents(&self, call: Call<'_, clWaitForEvents>) -> Result<()> {
        let (start, after) = (trace::now(), call.awaited().iter().filter_map(|event| source(event)).collect());
        call.forward().inspect(|()| record_wait("clWaitForEvents", call.site, start, after))
    }

    fn clSetUserEventStatus(&self, call: Call<'_, clSetUserEventStatus>) -> Result<()> {
        let step = objects::find(call.event).as_deref().and_then(source);
        trace::record(&Record::Slice(Slice { step, ..host_slice("clSetUserEventStatus", call.site, trace::now()) }));
        call.forward()
    }
}
