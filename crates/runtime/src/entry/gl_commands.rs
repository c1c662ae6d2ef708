//! Handing objects between OpenGL and OpenCL, and OpenGL's fences.

use std::sync::Arc;

use clarify_api::footprint::Observer;
use clarify_api::sys::*;
use clarify_api::{Events, List, Object, Result};
use parking_lot::Mutex;

use crate::command::{Enqueue, Event};
use crate::context::Context;
use crate::memory::mirror::{Mirror, Watcher, unless_deleted};
use crate::memory::{HeldBytes, Memory};

/// One object of a command.
struct Handed {
    handle: usize,
    mirror: Arc<Mirror>,
    bytes: HeldBytes,
}

fn handed(context: &Context, objects: List<'_, cl_mem>) -> Result<Vec<Handed>> {
    context.sharing()?;
    let one = |&handle: &cl_mem| {
        let memory = Memory::within(context, handle)?;
        let mirror = memory.shared()?.mirror.clone();
        mirror.check_unchanged()?;
        Ok(Handed { handle: handle.addr(), mirror, bytes: HeldBytes::all_of(&memory)? })
    };
    objects.optional("list of memory objects")?.iter().map(one).collect()
}

pub fn clEnqueueAcquireGLObjects(queue: cl_command_queue, objects: List<'_, cl_mem>, events: Events<'_>) -> Result<()> {
    let enqueue = Enqueue::after_fences(queue, events)?;
    enqueue.queue.context.sharing()?.group.finish_callers_work();
    let objects = handed(&enqueue.queue.context, objects)?;
    let observer = Observer::take().map(|observer| Arc::new(Mutex::new(Some(observer))));
    let work = move || {
        for Handed { handle, mirror, bytes } in objects {
            unless_deleted(mirror.acquire(observer.clone().map(|observer| Watcher { observer, handle })))?;
            bytes.take_as_written();
        }
        Ok(None)
    };
    enqueue.try_run(CL_COMMAND_ACQUIRE_GL_OBJECTS, Box::new(work))
}

pub fn clEnqueueReleaseGLObjects(queue: cl_command_queue, objects: List<'_, cl_mem>, events: Events<'_>) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    let objects = handed(&enqueue.queue.context, objects)?;
    // What this thread asks of OpenGL next must see the results.
    let has_gl_context = enqueue.queue.context.sharing()?.group.is_current();
    let work = move || {
        for Handed { mirror, bytes, .. } in objects {
            bytes.show_to_host();
            unless_deleted(mirror.release())?;
        }
        Ok(None)
    };
    enqueue.blocking_if_free(has_gl_context).try_run(CL_COMMAND_RELEASE_GL_OBJECTS, Box::new(work))
}

pub fn clCreateEventFromGLsyncKHR(context: cl_context, sync: cl_GLsync) -> Result<cl_event> {
    let context = Context::lookup(context)?;
    let event = Event::outside_queues(context.clone(), CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
    let held = event.clone();
    context.sharing()?.group.follow_fence(sync.expose_provenance(), || held.complete_soon())?;
    Ok(event.publish())
}
