//! Shared virtual memory: coarse-grained and fine-grained buffers.
#![allow(unsafe_code)]

use std::ptr;

use clarify_api::conditions::{Rect, check_pattern, check_svm_allocation, discards_contents, map_access};
use clarify_api::sys::*;
use clarify_api::{Events, List, Object, Result, UserData, ensure, fail};
use clarify_front::Svm;

use super::memory::{enqueue_migration, host_may_write};
use crate::command::Enqueue;
use crate::context::Context;
use crate::device::USM;
use crate::kernel::Kernel;
use crate::memory::{BASE_ALIGNMENT, HeldBytes, svm};

pub fn clSVMAlloc(context: cl_context, flags: cl_svm_mem_flags, size: usize, align: cl_uint) -> Result<*mut c_void> {
    let context = Context::lookup(context)?;
    let device = &context.device;
    device.require_svm(Svm::CoarseGrainBuffer)?;
    check_svm_allocation(flags, align, BASE_ALIGNMENT)?;
    if flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 {
        device.require_svm(Svm::FineGrainBuffer)?;
    }
    ensure!(flags & CL_MEM_SVM_ATOMICS == 0, CL_INVALID_OPERATION, "the device has no SVM atomics");
    device.check_buffer_size(size)?;
    svm::allocate(context, flags, size, None).map(ptr::with_exposed_provenance_mut)
}

pub fn clSVMFree(context: cl_context, pointer: *mut c_void) -> Result<()> {
    let context = Context::lookup(context)?;
    if !pointer.is_null() {
        svm::free(&svm::starting_at(&context, pointer.addr())?);
    }
    Ok(())
}

fn begin(queue: cl_command_queue, events: Events<'_>) -> Result<Enqueue> {
    let enqueue = Enqueue::new(queue, events)?;
    enqueue.queue.device.require_svm(Svm::CoarseGrainBuffer)?;
    Ok(enqueue)
}

/// Some bytes of SVM, or of the program's own memory.
pub(super) fn place(enqueue: &Enqueue, pointer: *const c_void, size: usize) -> Result<HeldBytes> {
    svm::find(&enqueue.queue.context, pointer.addr())?;
    // SAFETY: the program keeps its own memory valid until the command ends.
    unsafe { HeldBytes::on_host(pointer, Rect::linear(0, size)?) }
}

pub fn clEnqueueSVMFree(
    queue: cl_command_queue,
    pointers: List<'_, *mut c_void>,
    function: SvmFreeCallback,
    data: UserData,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = begin(queue, events)?;
    let addresses = pointers.optional("list of pointers")?.iter().map(|pointer| pointer.expose_provenance());
    let Some(function) = function else {
        let find = |address| svm::starting_at(&enqueue.queue.context, address);
        let allocations = addresses.filter(|&address| address != 0).map(find).collect::<Result<Vec<_>>>()?;
        return enqueue.run(CL_COMMAND_SVM_FREE, move || allocations.iter().for_each(svm::free));
    };
    let (queue, addresses) = (enqueue.queue.clone(), addresses.collect::<Vec<_>>());
    enqueue.run(CL_COMMAND_SVM_FREE, move || {
        let mut pointers: Vec<_> = addresses.into_iter().map(ptr::with_exposed_provenance_mut).collect();
        // SAFETY: the program gave the function to be called with these arguments.
        unsafe { function(queue.raw(), pointers.len() as cl_uint, pointers.as_mut_ptr(), data.pointer()) }
    })
}

pub fn clEnqueueSVMMemcpy(
    queue: cl_command_queue,
    blocking: bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    events: Events<'_>,
) -> Result<()> {
    enqueue_copy(begin(queue, events)?.blocking(blocking), CL_COMMAND_SVM_MEMCPY, target, source, size)
}

pub(super) fn enqueue_copy(
    enqueue: Enqueue,
    kind: cl_command_type,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
) -> Result<()> {
    let (to, from) = (place(&enqueue, target, size)?, place(&enqueue, source, size)?);
    let apart = target.addr().abs_diff(source.addr());
    ensure!(apart >= size, CL_MEM_COPY_OVERLAP, "the source and the target of {size} bytes are {apart} apart");
    enqueue.run(kind, move || to.copy_from(&from))
}

pub fn clEnqueueSVMMemFill(
    queue: cl_command_queue,
    pointer: *mut c_void,
    pattern: List<'_, u8>,
    size: usize,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = begin(queue, events)?;
    let pattern = check_pattern(pattern, ("address", pointer.addr()), size)?.to_vec();
    let place = place(&enqueue, pointer, size)?;
    enqueue.run(CL_COMMAND_SVM_MEMFILL, move || place.fill(&pattern))
}

pub fn clEnqueueSVMMap(
    queue: cl_command_queue,
    blocking: bool,
    flags: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = begin(queue, events)?.blocking(blocking);
    ensure!(size > 0, CL_INVALID_VALUE, "the size is 0");
    let (access, place) = (map_access(flags)?, place(&enqueue, pointer, size)?);
    enqueue.run(CL_COMMAND_SVM_MAP, move || host_may_write(&place, access))
}

pub fn clEnqueueSVMUnmap(queue: cl_command_queue, pointer: *mut c_void, events: Events<'_>) -> Result<()> {
    let enqueue = begin(queue, events)?;
    place(&enqueue, pointer, 0)?;
    enqueue.mark(CL_COMMAND_SVM_UNMAP)
}

pub fn clEnqueueSVMMigrateMem(
    queue: cl_command_queue,
    pointers: List<'_, *const c_void>,
    sizes: *const usize,
    flags: cl_mem_migration_flags,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = begin(queue, events)?;
    // SAFETY: it is null or has a size for each pointer.
    let sizes = unsafe { List::new(pointers.count, sizes) }.items;
    let place = |(index, &pointer): (usize, &*const c_void)| {
        let allocation = svm::require(&enqueue.queue.context, pointer.addr())?;
        match sizes.map_or(0, |sizes| sizes[index]) {
            0 => HeldBytes::all_of(&allocation),
            size => place(&enqueue, pointer, size),
        }
    };
    let places = pointers.required("list of pointers")?.iter().enumerate().map(place).collect::<Result<_>>()?;
    enqueue_migration(enqueue, CL_COMMAND_SVM_MIGRATE_MEM, places, discards_contents(flags)?)
}

pub fn clSetKernelArgSVMPointer(kernel: cl_kernel, index: cl_uint, pointer: *const c_void) -> Result<()> {
    let kernel = Kernel::lookup(kernel)?;
    kernel.device().require_svm(Svm::CoarseGrainBuffer)?;
    kernel.set_svm(index, pointer.addr())
}

pub fn clSetKernelExecInfo(kernel: cl_kernel, name: cl_kernel_exec_info, value: List<'_, u8>) -> Result<()> {
    let kernel = Kernel::lookup(kernel)?;
    let device = kernel.device();
    match name {
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            device.require_extension(USM).map_err(|error| error.with_code(CL_INVALID_VALUE))?;
        }
        _ => device.require_svm(Svm::CoarseGrainBuffer)?,
    }
    let (size, bytes) = (value.count, if value.count == 0 { &[] } else { value.required("value")? });
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            let (pointers, rest) = bytes.as_chunks();
            ensure!(rest.is_empty(), CL_INVALID_VALUE, "the size {size} is not a multiple of a pointer's");
            kernel.set_indirect(pointers.iter().copied().map(usize::from_ne_bytes));
            Ok(())
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            ensure!(size == size_of::<cl_bool>(), CL_INVALID_VALUE, "the size {size} is not that of a cl_bool");
            let kind = name - CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL + CL_MEM_TYPE_HOST_INTEL;
            kernel.allow_indirect(kind, bytes.iter().any(|&byte| byte != 0));
            Ok(())
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => match bytes.try_into().map(cl_bool::from_ne_bytes) {
            Ok(CL_FALSE) => Ok(()),
            Ok(_) => device.require_svm(Svm::FineGrainSystem),
            Err(_) => fail!(CL_INVALID_VALUE, "the size {size} is not that of a cl_bool"),
        },
        _ => fail!(CL_INVALID_VALUE, "{name:#x} is no kind of execution information"),
    }
}
