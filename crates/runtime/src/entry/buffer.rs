//! Buffers and sub-buffers.

use std::sync::Arc;

use clarify_api::conditions::{
    Rect, RectPair, check_host_pointer, check_memory_flags, check_pattern, inherit_memory_flags,
};
use clarify_api::sys::*;
use clarify_api::{Events, List, Object, Properties, Result, ensure, fail};

use super::memory::{check_properties, enqueue_copy, enqueue_map, enqueue_transfer, publish_filled};
use crate::command::Enqueue;
use crate::context::Context;
use crate::memory::{BASE_ALIGNMENT, Backing, HeldBytes, Memory};

pub fn clCreateBuffer(context: cl_context, flags: cl_mem_flags, size: usize, host: *mut c_void) -> Result<cl_mem> {
    clCreateBufferWithProperties(context, Properties::default(), flags, size, host)
}

/// SYCL's runtime needs it. Its one property is a hint at where to place the buffer.
pub fn clCreateBufferWithPropertiesINTEL(
    context: cl_context,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    properties.values([CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?;
    clCreateBuffer(context, flags, size, host)
}

pub fn clCreateBufferWithProperties(
    context: cl_context,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    let context = Context::lookup(context)?;
    check_properties(&properties)?;
    check_memory_flags(flags)?;
    context.device.check_buffer_size(size)?;
    check_host_pointer(flags, host)?;
    let backing = Backing::new(&context.device, flags, size, host)?;
    let mut buffer = Memory::new(context, flags, size, backing);
    buffer.properties = properties;
    publish_filled(buffer, host, [Rect::linear(0, size)?; 2])
}

pub fn clCreateSubBuffer(
    buffer: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
) -> Result<cl_mem> {
    let parent = Memory::lookup(buffer)?.buffer()?;
    ensure!(parent.parent().is_none(), CL_INVALID_MEM_OBJECT, "{buffer:p} is itself a sub-buffer");
    let flags = inherit_memory_flags(flags, parent.flags)?;
    ensure!(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "{kind:#x} is not CL_BUFFER_CREATE_TYPE_REGION");
    #[allow(unsafe_code)]
    // SAFETY: with this type, the program passes null or a region.
    let region = unsafe { clarify_api::FromC::from_c(region) };
    let Some(cl_buffer_region { origin, size }) = region else { fail!(CL_INVALID_VALUE, "the region is null") };
    Rect::linear(origin, size)?.within(parent.size)?;
    ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
    let aligned = origin.is_multiple_of(BASE_ALIGNMENT);
    ensure!(aligned, CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin {origin} is not a multiple of {BASE_ALIGNMENT}");
    let context = parent.context.clone();
    Ok(Arc::new(Memory::new(context, flags, size, Backing::Part { parent, offset: origin })).publish())
}

pub(super) fn buffer_for(enqueue: &Enqueue, buffer: cl_mem) -> Result<Arc<Memory>> {
    Memory::within(&enqueue.queue.context, buffer)?.buffer()
}

fn begin(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: bool,
    events: Events<'_>,
) -> Result<(Enqueue, Arc<Memory>)> {
    let enqueue = Enqueue::new(queue, events)?.blocking(blocking);
    buffer_for(&enqueue, buffer).map(|buffer| (enqueue, buffer))
}

fn linear_pair(offset: usize, size: usize) -> Result<[Rect; 2]> {
    Ok([Rect::linear(offset, size)?, Rect::linear(0, size)?])
}

pub fn clEnqueueReadBuffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
    events: Events<'_>,
) -> Result<()> {
    let (enqueue, buffer) = begin(queue, buffer, blocking, events)?;
    enqueue_transfer(enqueue, CL_COMMAND_READ_BUFFER, &buffer, host, linear_pair(offset, size)?)
}

pub fn clEnqueueWriteBuffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    events: Events<'_>,
) -> Result<()> {
    let (enqueue, buffer) = begin(queue, buffer, blocking, events)?;
    enqueue_transfer(enqueue, CL_COMMAND_WRITE_BUFFER, &buffer, host, linear_pair(offset, size)?)
}

pub fn clEnqueueReadBufferRect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: bool,
    rects: RectPair,
    host: *mut c_void,
    events: Events<'_>,
) -> Result<()> {
    let (enqueue, buffer) = begin(queue, buffer, blocking, events)?;
    enqueue_transfer(enqueue, CL_COMMAND_READ_BUFFER_RECT, &buffer, host, rects.check()?)
}

pub fn clEnqueueWriteBufferRect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: bool,
    rects: RectPair,
    host: *const c_void,
    events: Events<'_>,
) -> Result<()> {
    let (enqueue, buffer) = begin(queue, buffer, blocking, events)?;
    enqueue_transfer(enqueue, CL_COMMAND_WRITE_BUFFER_RECT, &buffer, host, rects.check()?)
}

pub fn clEnqueueCopyBuffer(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    events: Events<'_>,
) -> Result<()> {
    let (enqueue, source) = begin(queue, source, false, events)?;
    let target = HeldBytes::of(&buffer_for(&enqueue, target)?, Rect::linear(target_offset, size)?)?;
    enqueue_copy(enqueue, CL_COMMAND_COPY_BUFFER, HeldBytes::of(&source, Rect::linear(source_offset, size)?)?, target)
}

pub fn clEnqueueCopyBufferRect(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    rects: RectPair,
    events: Events<'_>,
) -> Result<()> {
    let (enqueue, source) = begin(queue, source, false, events)?;
    let target = buffer_for(&enqueue, target)?;
    let [from, to] = rects.check()?;
    let consistent = !Arc::ptr_eq(&source, &target) || from.pitches() == to.pitches();
    ensure!(consistent, CL_INVALID_VALUE, "one buffer has the pitches {:?} and {:?}", from.pitches(), to.pitches());
    enqueue_copy(enqueue, CL_COMMAND_COPY_BUFFER_RECT, HeldBytes::of(&source, from)?, HeldBytes::of(&target, to)?)
}

pub fn clEnqueueFillBuffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    pattern: List<'_, u8>,
    offset: usize,
    size: usize,
    events: Events<'_>,
) -> Result<()> {
    let (enqueue, buffer) = begin(queue, buffer, false, events)?;
    let pattern = check_pattern(pattern, ("offset", offset), size)?.to_vec();
    let place = HeldBytes::of(&buffer, Rect::linear(offset, size)?)?;
    enqueue.run(CL_COMMAND_FILL_BUFFER, move || place.fill(&pattern))
}

pub fn clEnqueueMapBuffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events<'_>,
) -> Result<*mut c_void> {
    let (enqueue, buffer) = begin(queue, buffer, blocking, events)?;
    ensure!(size > 0, CL_INVALID_VALUE, "the size is 0");
    enqueue_map(enqueue, CL_COMMAND_MAP_BUFFER, buffer, Rect::linear(offset, size)?, flags)
}
