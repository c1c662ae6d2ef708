//! What buffers and images have in common.

use std::ptr;
use std::sync::Arc;

use clarify_api::conditions::{HostAccess, Rect, discards_contents, map_access};
use clarify_api::sys::*;
use clarify_api::{Events, List, Object, Properties, Query, Result, UserData, ensure};

use super::callback;
use crate::command::Enqueue;
use crate::memory::{Backing, HeldBytes, Memory};

pub fn clRetainMemObject(memory: cl_mem) -> Result<()> {
    Memory::retain(memory)
}

pub fn clReleaseMemObject(memory: cl_mem) -> Result<()> {
    Memory::release(memory)
}

pub fn clSetMemObjectDestructorCallback(memory: cl_mem, notify: ObjectCallback, data: UserData) -> Result<()> {
    Memory::lookup(memory)?.destructors.add(callback::required(callback::bind(notify, memory, data))?);
    Ok(())
}

pub fn clGetMemObjectInfo(memory: cl_mem, name: cl_mem_info, query: Query) -> Result<()> {
    let memory = Memory::lookup(memory)?;
    match name {
        CL_MEM_TYPE => query.value(memory.image.map_or(CL_MEM_OBJECT_BUFFER, |shape| shape.kind)),
        CL_MEM_FLAGS => query.value(memory.flags),
        CL_MEM_SIZE => query.value(memory.size),
        CL_MEM_HOST_PTR => query.value(if memory.flags & CL_MEM_USE_HOST_PTR != 0 { memory.address() } else { 0 }),
        CL_MEM_MAP_COUNT => query.value(memory.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => query.value(memory.reference_count()),
        CL_MEM_CONTEXT => query.value(memory.context.raw()),
        CL_MEM_ASSOCIATED_MEMOBJECT => query.value(memory.parent().map(|parent| parent.raw()).unwrap_or_default()),
        CL_MEM_OFFSET => query.value(if let Backing::Part { offset, .. } = memory.backing { offset } else { 0 }),
        CL_MEM_USES_SVM_POINTER => query.flag(memory.uses_svm()),
        CL_MEM_PROPERTIES => query.slice(memory.properties.as_given()),
        _ => query.unknown(name),
    }
}

pub fn clEnqueueUnmapMemObject(
    queue: cl_command_queue,
    memory: cl_mem,
    pointer: *mut c_void,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    let memory = Memory::within(&enqueue.queue.context, memory)?;
    let access = memory.unmap(pointer.addr())?;
    let work = move || _ = memory.mirror().filter(|_| access != HostAccess::READ).inspect(|mirror| mirror.note_write());
    enqueue.run(CL_COMMAND_UNMAP_MEM_OBJECT, work)
}

pub fn clEnqueueMigrateMemObjects(
    queue: cl_command_queue,
    objects: List<'_, cl_mem>,
    flags: cl_mem_migration_flags,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    let place = |&memory| HeldBytes::all_of(&Memory::within(&enqueue.queue.context, memory)?);
    let places = objects.required("list of memory objects")?.iter().map(place).collect::<Result<_>>()?;
    enqueue_migration(enqueue, CL_COMMAND_MIGRATE_MEM_OBJECTS, places, discards_contents(flags)?)
}

pub(super) fn enqueue_migration(
    enqueue: Enqueue,
    kind: cl_command_type,
    places: Vec<HeldBytes>,
    discard: bool,
) -> Result<()> {
    enqueue.run(kind, move || places.iter().filter(|_| discard).for_each(|place| place.mark(false)))
}

/// We do not see what the host does with a map, so all of it counts as written unless it is only for reading.
pub(super) fn host_may_write(mapped: &HeldBytes, access: HostAccess) {
    if access.reads {
        mapped.show_to_host();
    }
    if access != HostAccess::READ {
        mapped.mark(true);
    }
}

pub(super) fn check_properties(properties: &Properties<cl_mem_properties>) -> Result<()> {
    properties.values([], CL_INVALID_PROPERTY).map(drop)
}

pub(super) fn enqueue_map(
    enqueue: Enqueue,
    kind: cl_command_type,
    memory: Arc<Memory>,
    rect: Rect,
    flags: cl_map_flags,
) -> Result<*mut c_void> {
    let access = map_access(flags)?;
    let place = HeldBytes::of(&memory, rect)?;
    let address = memory.map(rect, access)?;
    if let Err(error) = enqueue.run(kind, move || host_may_write(&place, access)) {
        return memory.unmap(address).and(Err(error));
    }
    Ok(ptr::with_exposed_provenance_mut(address))
}

pub(super) fn enqueue_copy(
    enqueue: Enqueue,
    kind: cl_command_type,
    source: HeldBytes,
    target: HeldBytes,
) -> Result<()> {
    ensure!(!source.overlaps(&target), CL_MEM_COPY_OVERLAP, "the source and the target overlap");
    enqueue.run(kind, move || target.copy_from(&source))
}

/// Enqueues the read or write `kind` between `rects[0]` of `memory` and `rects[1]` of the program's memory at `host`.
#[allow(unsafe_code)]
pub(super) fn enqueue_transfer(
    enqueue: Enqueue,
    kind: cl_command_type,
    memory: &Arc<Memory>,
    host: *const c_void,
    rects: [Rect; 2],
) -> Result<()> {
    let on_device = HeldBytes::of(memory, rects[0])?;
    // SAFETY: the program keeps this memory valid until the command ends.
    let on_host = unsafe { HeldBytes::on_host(host, rects[1]) }?;
    let (access, source, target) = match kind {
        CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => {
            (HostAccess::READ, on_device, on_host)
        }
        _ => (HostAccess::WRITE, on_host, on_device),
    };
    access.check(memory.flags)?;
    enqueue_copy(enqueue, kind, source, target)
}

/// Gives a new object its handle. With `CL_MEM_COPY_HOST_PTR`, first fills `rects[0]` of it from `rects[1]` at `host`.
#[allow(unsafe_code)]
pub(super) fn publish_filled(memory: Memory, host: *const c_void, rects: [Rect; 2]) -> Result<cl_mem> {
    let memory = Arc::new(memory);
    if memory.flags & CL_MEM_COPY_HOST_PTR != 0 && memory.parent().is_none() {
        // SAFETY: the program's memory is valid during the call.
        HeldBytes::of(&memory, rects[0])?.copy_from(&unsafe { HeldBytes::on_host(host, rects[1]) }?);
    }
    Ok(memory.publish())
}
