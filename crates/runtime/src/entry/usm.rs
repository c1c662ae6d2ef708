//! Unified shared memory: `cl_intel_unified_shared_memory`.
//!
//! A device allocation is like coarse-grained SVM, and the other two kinds, which the host writes unseen, like fine-grained.

use std::ptr;
use std::sync::Arc;

use clarify_api::conditions::{check_pattern, discards_contents};
use clarify_api::sys::*;
use clarify_api::{Events, List, Object, Properties, Query, Result, ensure};

use super::memory::enqueue_migration;
use super::svm::{enqueue_copy, place};
use crate::command::{self, Enqueue};
use crate::context::Context;
use crate::device::{Device, USM};
use crate::kernel::Kernel;
use crate::memory::svm::{self, Unified};

const LARGEST_ALIGNMENT: cl_uint = 1 << 16;

pub fn clHostMemAllocINTEL(
    context: cl_context,
    properties: Properties<cl_mem_properties>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(context, CL_MEM_TYPE_HOST_INTEL, ptr::null_mut(), &properties, size, alignment)
}

pub fn clDeviceMemAllocINTEL(
    context: cl_context,
    device: cl_device_id,
    properties: Properties<cl_mem_properties>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(context, CL_MEM_TYPE_DEVICE_INTEL, device, &properties, size, alignment)
}

pub fn clSharedMemAllocINTEL(
    context: cl_context,
    device: cl_device_id,
    properties: Properties<cl_mem_properties>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(context, CL_MEM_TYPE_SHARED_INTEL, device, &properties, size, alignment)
}

fn allocate(
    context: cl_context,
    kind: cl_unified_shared_memory_type_intel,
    device: cl_device_id,
    properties: &Properties<cl_mem_properties>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let (context, is_of_device) = (Context::lookup(context)?, kind == CL_MEM_TYPE_DEVICE_INTEL);
    let owner = (is_of_device || !device.is_null()).then(|| Device::lookup(device)).transpose()?;
    context.device.require_extension(USM)?;
    let [flags] = properties.values([CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?;
    let is_possible = alignment.count_ones() <= 1 && alignment <= LARGEST_ALIGNMENT;
    ensure!(is_possible, CL_INVALID_VALUE, "the alignment {alignment} is not a power of two up to {LARGEST_ALIGNMENT}");
    context.device.check_buffer_size(size)?;
    let unified = Unified { kind, device: device.addr(), flags: flags.unwrap_or(0), alignment: alignment as usize };
    // On a CPU, libraries compute on the host, straight into device memory.
    let is_apart = is_of_device && owner.is_some_and(|owner| owner.kind != CL_DEVICE_TYPE_CPU);
    let grain = if is_apart { 0 } else { CL_MEM_SVM_FINE_GRAIN_BUFFER };
    let address =
        svm::allocate(context, grain, size, Some(unified)).map_err(|error| error.with_code(CL_OUT_OF_RESOURCES))?;
    Ok(ptr::with_exposed_provenance_mut(address))
}

pub fn clMemFreeINTEL(context: cl_context, pointer: *mut c_void) -> Result<()> {
    super::clSVMFree(context, pointer)
}

pub fn clMemBlockingFreeINTEL(context: cl_context, pointer: *mut c_void) -> Result<()> {
    let held = svm::around(pointer.addr()).as_ref().map(Arc::downgrade);
    clMemFreeINTEL(context, pointer)?;
    // Each command holds the allocations that it may use.
    command::wait_while(|| held.as_ref().is_some_and(|allocation| allocation.strong_count() > 0));
    Ok(())
}

pub fn clGetMemAllocInfoINTEL(context: cl_context, pointer: *const c_void, name: cl_uint, query: Query) -> Result<()> {
    let context = Context::lookup(context)?;
    let found = svm::find(&context, pointer.addr()).ok().flatten();
    let found = found.filter(|it| it.unified.is_some() && pointer.addr() < it.address() + it.size);
    let unified = found.as_ref().and_then(|allocation| allocation.unified);
    match name {
        CL_MEM_ALLOC_TYPE_INTEL => query.value(unified.map_or(CL_MEM_TYPE_UNKNOWN_INTEL, |it| it.kind)),
        CL_MEM_ALLOC_BASE_PTR_INTEL => query.value(found.map_or(0, |it| it.address())),
        CL_MEM_ALLOC_SIZE_INTEL => query.value(found.map_or(0, |it| it.size)),
        CL_MEM_ALLOC_DEVICE_INTEL => query.value(unified.map_or(0, |it| it.device)),
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => query.value(unified.map_or(0, |it| it.flags)),
        _ => query.unknown(name),
    }
}

pub fn clSetKernelArgMemPointerINTEL(kernel: cl_kernel, index: cl_uint, pointer: *const c_void) -> Result<()> {
    Kernel::lookup(kernel)?.set_any_pointer(index, pointer.addr())
}

pub fn clEnqueueMemcpyINTEL(
    queue: cl_command_queue,
    blocking: bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    events: Events<'_>,
) -> Result<()> {
    enqueue_copy(Enqueue::new(queue, events)?.blocking(blocking), CL_COMMAND_MEMCPY_INTEL, target, source, size)
}

pub fn clEnqueueMemFillINTEL(
    queue: cl_command_queue,
    pointer: *mut c_void,
    pattern: List<'_, u8>,
    size: usize,
    events: Events<'_>,
) -> Result<()> {
    fill(
        Enqueue::new(queue, events)?,
        pointer,
        check_pattern(pattern, ("address", pointer.addr()), size)?.to_vec(),
        size,
    )
}

pub fn clEnqueueMemsetINTEL(
    queue: cl_command_queue,
    pointer: *mut c_void,
    value: cl_int,
    size: usize,
    events: Events<'_>,
) -> Result<()> {
    fill(Enqueue::new(queue, events)?, pointer, vec![value as u8], size)
}

fn fill(enqueue: Enqueue, pointer: *mut c_void, pattern: Vec<u8>, size: usize) -> Result<()> {
    let place = place(&enqueue, pointer, size)?;
    enqueue.run(CL_COMMAND_MEMFILL_INTEL, move || place.fill(&pattern))
}

pub fn clEnqueueMigrateMemINTEL(
    queue: cl_command_queue,
    pointer: *const c_void,
    size: usize,
    flags: cl_mem_migration_flags,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    let places = vec![place(&enqueue, pointer, size)?];
    enqueue_migration(enqueue, CL_COMMAND_MIGRATEMEM_INTEL, places, discards_contents(flags)?)
}

/// All memory is the host's, so no advice changes anything.
pub fn clEnqueueMemAdviseINTEL(
    queue: cl_command_queue,
    _: *const c_void,
    _: usize,
    _: cl_uint,
    events: Events<'_>,
) -> Result<()> {
    Enqueue::new(queue, events)?.mark(CL_COMMAND_MEMADVISE_INTEL)
}
