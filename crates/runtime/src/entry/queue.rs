//! Command-queues, markers and barriers.

use std::ptr;

use clarify_api::sys::*;
use clarify_api::{Events, List, Object, Out, Properties, Query, Result, ensure, fail};

use crate::command::{self, Enqueue, Event, Queue};
use crate::context::Context;
use crate::device::Device;

pub fn clCreateCommandQueue(context: cl_context, device: cl_device_id, flags: cl_bitfield) -> Result<cl_command_queue> {
    let context = Context::lookup(context)?;
    let device = Device::lookup(device)?;
    check_flags(flags, Queue::SUPPORTED_FLAGS)?;
    Ok(Queue::new(context, device, flags, Properties::default()).publish())
}

pub fn clCreateCommandQueueWithProperties(
    context: cl_context,
    device: cl_device_id,
    properties: Properties<cl_queue_properties>,
) -> Result<cl_command_queue> {
    let context = Context::lookup(context)?;
    let device = Device::lookup(device)?;
    let [flags, size] = properties.values([CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()], CL_INVALID_VALUE)?;
    let flags = flags.unwrap_or(0);
    if flags & CL_QUEUE_ON_DEVICE != 0 {
        check_flags(flags, Queue::SUPPORTED_FLAGS | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)?;
        let out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
        ensure!(out_of_order, CL_INVALID_VALUE, "a queue on the device must be out of order");
        fail!(CL_INVALID_QUEUE_PROPERTIES, "the device has no queues of its own");
    }
    check_flags(flags, Queue::SUPPORTED_FLAGS)?;
    ensure!(size.is_none(), CL_INVALID_VALUE, "CL_QUEUE_SIZE needs CL_QUEUE_ON_DEVICE");
    Ok(Queue::new(context, device, flags, properties).publish())
}

fn check_flags(flags: cl_command_queue_properties, valid: cl_command_queue_properties) -> Result<()> {
    ensure!(flags & !valid == 0, CL_INVALID_VALUE, "{:#x} is not a valid property of this queue", flags & !valid);
    Ok(())
}

pub fn clRetainCommandQueue(queue: cl_command_queue) -> Result<()> {
    Queue::retain(queue)
}

pub fn clReleaseCommandQueue(queue: cl_command_queue) -> Result<()> {
    Queue::release(queue).map(|()| command::flush())
}

pub fn clGetCommandQueueInfo(queue: cl_command_queue, name: cl_command_queue_info, query: Query) -> Result<()> {
    let queue = Queue::lookup(queue)?;
    match name {
        CL_QUEUE_CONTEXT => query.value(queue.context.raw()),
        CL_QUEUE_DEVICE => query.value(queue.device.raw()),
        CL_QUEUE_REFERENCE_COUNT => query.value(queue.reference_count()),
        CL_QUEUE_PROPERTIES => query.value(queue.flags),
        CL_QUEUE_PROPERTIES_ARRAY => query.slice(queue.properties.as_given()),
        CL_QUEUE_DEVICE_DEFAULT => query.value::<cl_command_queue>(ptr::null_mut()),
        CL_QUEUE_SIZE => fail!(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size"),
        _ => query.unknown(name),
    }
}

pub fn clFlush(queue: cl_command_queue) -> Result<()> {
    Queue::lookup(queue).map(|_| command::flush())
}

pub fn clFinish(queue: cl_command_queue) -> Result<()> {
    Queue::lookup(queue).map(|queue| queue.finish())
}

pub fn clEnqueueMarkerWithWaitList(queue: cl_command_queue, events: Events<'_>) -> Result<()> {
    Enqueue::new(queue, events)?.mark(CL_COMMAND_MARKER)
}

pub fn clEnqueueBarrierWithWaitList(queue: cl_command_queue, events: Events<'_>) -> Result<()> {
    Enqueue::new(queue, events)?.mark(CL_COMMAND_BARRIER)
}

pub fn clEnqueueMarker(queue: cl_command_queue, event: Out<cl_event>) -> Result<()> {
    Queue::lookup(queue)?;
    ensure!(event.is_wanted(), CL_INVALID_VALUE, "the place for the marker's event is null");
    clEnqueueMarkerWithWaitList(queue, Events { wait_list: List::EMPTY, event })
}

pub fn clEnqueueBarrier(queue: cl_command_queue) -> Result<()> {
    clEnqueueBarrierWithWaitList(queue, Events { wait_list: List::EMPTY, event: Out::NONE })
}

pub fn clEnqueueWaitForEvents(queue: cl_command_queue, wait_list: List<'_, cl_event>) -> Result<()> {
    Queue::lookup(queue)?;
    wait_list.required("event list")?.iter().try_for_each(|&event| Event::lookup(event).map(drop))?;
    clEnqueueBarrierWithWaitList(queue, Events { wait_list, event: Out::NONE })
}
