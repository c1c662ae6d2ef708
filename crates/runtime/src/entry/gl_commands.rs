//! Handing objects between OpenGL and OpenCL, and OpenGL's fences.

use std::sync::Arc;
use std::sync::atomic::Ordering;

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
    was_acquired: bool,
}

fn hand_over(context: &Context, objects: List<'_, cl_mem>, acquires: bool) -> Result<Vec<Handed>> {
    let check = |&handle: &cl_mem| {
        let memory = Memory::within(context, handle)?;
        memory.shared()?.mirror.check_unchanged().map(|()| memory)
    };
    let objects: Vec<_> = objects.optional("list of memory objects")?.iter().map(check).collect::<Result<_>>()?;
    let hand = |memory: &Arc<Memory>| {
        let (shared, bytes) = (memory.shared()?, HeldBytes::all_of(memory)?);
        let was_acquired = shared.is_acquired.swap(acquires, Ordering::Relaxed);
        Ok(Handed { handle: memory.raw().addr(), mirror: shared.mirror.clone(), bytes, was_acquired })
    };
    objects.iter().map(hand).collect()
}

pub fn clEnqueueAcquireGLObjects(queue: cl_command_queue, objects: List<'_, cl_mem>, events: Events<'_>) -> Result<()> {
    let enqueue = Enqueue::after_fences(queue, events)?;
    let group = &enqueue.queue.context.sharing()?.group;
    group.finish_callers_work();
    let objects = hand_over(&enqueue.queue.context, objects, true)?;
    // A second acquire stands for a release too.
    let blocks = objects.iter().any(|object| object.was_acquired) && group.is_current();
    let observer = Observer::take().map(|observer| Arc::new(Mutex::new(Some(observer))));
    let work = move || {
        for Handed { handle, mirror, bytes, was_acquired } in objects {
            if was_acquired {
                unless_deleted(mirror.write_back())?;
            }
            unless_deleted(mirror.acquire(observer.clone().map(|observer| Watcher { observer, handle })))?;
            bytes.take_as_written();
        }
        Ok(None)
    };
    enqueue.blocking_if_free(blocks).try_run(CL_COMMAND_ACQUIRE_GL_OBJECTS, Box::new(work))
}

pub fn clEnqueueReleaseGLObjects(queue: cl_command_queue, objects: List<'_, cl_mem>, events: Events<'_>) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    // What this thread asks of OpenGL next must see the results.
    let has_gl_context = enqueue.queue.context.sharing()?.group.is_current();
    let objects = hand_over(&enqueue.queue.context, objects, false)?;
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
