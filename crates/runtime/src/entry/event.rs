//! Events.

use clarify_api::sys::*;
use clarify_api::{List, Object, Query, Result, UserData, ensure, fail};

use super::callback;
use crate::command::{self, Event};
use crate::context::Context;

pub fn clCreateUserEvent(context: cl_context) -> Result<cl_event> {
    Ok(Event::outside_queues(Context::lookup(context)?, CL_COMMAND_USER).publish())
}

pub fn clSetUserEventStatus(event: cl_event, status: cl_int) -> Result<()> {
    let event = Event::lookup(event)?;
    ensure!(event.kind == CL_COMMAND_USER, CL_INVALID_EVENT, "{:p} is not a user event", event.raw());
    ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status {status} is neither CL_COMPLETE nor negative");
    event.set_user_status(status)
}

pub fn clWaitForEvents(events: List<'_, cl_event>) -> Result<()> {
    let events =
        events.required("event list")?.iter().map(|&event| Event::lookup(event)).collect::<Result<Vec<_>>>()?;
    events.iter().try_for_each(|event| events[0].context.check_owns(&**event, &event.context))?;
    let worst = events.iter().map(|event| command::wait(event)).min();
    events[0].context.host_has_waited();
    match worst {
        Some(status @ ..0) => {
            fail!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event ended with status {status}")
        }
        _ => Ok(()),
    }
}

pub fn clRetainEvent(event: cl_event) -> Result<()> {
    Event::retain(event)
}

pub fn clReleaseEvent(event: cl_event) -> Result<()> {
    Event::release(event)
}

pub fn clGetEventInfo(event: cl_event, name: cl_event_info, query: Query) -> Result<()> {
    let event = Event::lookup(event)?;
    match name {
        CL_EVENT_COMMAND_QUEUE => query.value(event.queue.as_ref().map(|queue| queue.raw()).unwrap_or_default()),
        CL_EVENT_CONTEXT => query.value(event.context.raw()),
        CL_EVENT_COMMAND_TYPE => query.value(event.kind),
        CL_EVENT_COMMAND_EXECUTION_STATUS => query.value(event.status()),
        CL_EVENT_REFERENCE_COUNT => query.value(event.reference_count()),
        _ => query.unknown(name),
    }
}

pub fn clGetEventProfilingInfo(event: cl_event, name: cl_profiling_info, query: Query) -> Result<()> {
    let event = Event::lookup(event)?;
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return query.unknown(name),
    };
    query.value(event.time(status)?)
}

#[allow(unsafe_code)]
pub fn clSetEventCallback(event: cl_event, status: cl_int, notify: EventCallback, data: UserData) -> Result<()> {
    let event = Event::lookup(event)?;
    let notify = callback::required(notify)?;
    let valid = matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE);
    ensure!(valid, CL_INVALID_VALUE, "{status} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
    let held = event.clone();
    // SAFETY: the program gave the function to be called with these arguments.
    event.listen(status, Box::new(move |status| unsafe { notify(held.raw(), status, data.pointer()) }));
    Ok(())
}
