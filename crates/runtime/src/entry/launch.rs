//! Commands that run kernels.
#![allow(unsafe_code)]

use clarify_api::conditions::{GroupLimits, NdRange, WorkSizes};
use clarify_api::footprint::Observer;
use clarify_api::sys::*;
use clarify_api::{Events, List, Object, Out, Result, ensure};
use clarify_cpu::{Outcome, ProvideShadow};
use clarify_front::Version;
use clarify_launch::{Launch, Range};
use clarify_report::journal;

use super::buffer::buffer_for;
use super::callback;
use crate::arguments::Arguments;
use crate::command::{Enqueue, PendingLaunch, Queue, Work};
use crate::device::V2_1;
use crate::footprint;
use crate::kernel::Kernel;
use crate::memory::HeldBytes;
use crate::program::expected;

pub fn clEnqueueNDRangeKernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    sizes: WorkSizes<'_>,
    events: Events<'_>,
) -> Result<()> {
    launch(Enqueue::new(queue, events)?, CL_COMMAND_NDRANGE_KERNEL, kernel, sizes)
}

pub fn clEnqueueTask(queue: cl_command_queue, kernel: cl_kernel, events: Events<'_>) -> Result<()> {
    let sizes = WorkSizes { dimensions: 1, offset: None, global: Some(&[1]), local: Some(&[1]) };
    launch(Enqueue::new(queue, events)?, CL_COMMAND_TASK, kernel, sizes)
}

fn launch(enqueue: Enqueue, kind: cl_command_type, kernel: cl_kernel, sizes: WorkSizes<'_>) -> Result<()> {
    let kernel = Kernel::lookup(kernel)?;
    enqueue.queue.context.check_owns(&*kernel, kernel.context())?;
    let arguments = kernel.arguments()?;
    let range = sizes.check(&kernel.group_limits())?;
    kernel.check_resources(&arguments)?;
    if sizes.offset.is_some() {
        kernel.device().require_version(Version::V1_1, CL_INVALID_GLOBAL_OFFSET, "a global offset")?;
    }
    if range.global.contains(&0) {
        kernel.device().require_version(V2_1, CL_INVALID_GLOBAL_WORK_SIZE, "a global size of 0")?;
        let observer = Observer::take();
        return enqueue.run(kind, || observer.into_iter().for_each(|observer| observer.tell(&[])));
    }
    enqueue.try_run(kind, work(&kernel, range, arguments))
}

pub use clGetKernelSuggestedLocalWorkSize as clGetKernelSuggestedLocalWorkSizeKHR;

pub fn clGetKernelSuggestedLocalWorkSize(
    queue: cl_command_queue,
    kernel: cl_kernel,
    sizes: WorkSizes<'_>,
    answer: Out<usize>,
) -> Result<()> {
    // SAFETY: it is null or has a place for each dimension.
    let answer = unsafe { answer.with_capacity(sizes.dimensions as usize) };
    let (queue, kernel) = (Queue::lookup(queue)?, Kernel::lookup(kernel)?);
    queue.context.check_owns(&*kernel, kernel.context())?;
    kernel.arguments()?;
    let global = sizes.check(&GroupLimits { required: None, ..kernel.group_limits() })?.global;
    ensure!(!global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "the global size is null or has a 0");
    ensure!(answer.is_wanted(), CL_INVALID_VALUE, "the place for the local size is null");
    answer.fill(kernel.suggested_group(global));
    Ok(())
}

fn work(kernel: &Kernel, range: NdRange, mut arguments: Arguments) -> Work {
    let (code, index) = (kernel.attachment.code.clone(), kernel.index);
    let widen = |sizes: [usize; 3]| sizes.map(|size| size as u64);
    let NdRange { dimensions, offset, global, local } = range;
    // Choosing takes time, so it is left to a kernel that can tell, unless that might choose too large a group.
    let is_cramped = (kernel.device().largest_group() as u64) < clarify_cpu::PREFERRED_GROUP;
    let local = local.or_else(|| is_cramped.then(|| kernel.suggested_group(global)));
    let range = Range { dimensions, offset: widen(offset), global: widen(global), local: local.map(widen) };
    let (pending, observer) = (PendingLaunch::begin(), Observer::take());
    let owners = observer.as_ref().map(|_| footprint::owners(kernel, &arguments)).unwrap_or_default();
    let is_first = code.announce(index);
    if is_first {
        let (code, values, footprint) = (code.clone(), arguments.values().to_vec(), observer.is_some());
        expected::expect(move || code.prepare(index, &range, &values, footprint));
    }
    Box::new(move || {
        let _pending = pending;
        if is_first {
            expected::compile_all();
        }
        let name = &code.kernels()[index].name;
        // SAFETY: each argument was checked against its parameter, and `arguments` keeps their memory alive.
        let launch = |values: &[_], provide: ProvideShadow| unsafe {
            code.launch(index, Launch { range, arguments: values.into() }, observer.is_some(), provide)
        };
        // Before, so that another acquire keeps the writes; and after, since a wait on another queue may write them back.
        let uses = |argument: usize| code.argument_uses(index).arguments[argument];
        arguments.note_writes(uses);
        let outcome = arguments
            .with_shadows(name, || code.argument_uses(index).indirect, launch)
            .map_err(|error| format!("cannot run `{name}`: {error}"))?;
        arguments.note_writes(uses);
        if let Some(observer) = observer {
            observer.tell(&footprint::touches(&outcome.footprint, &owners));
        }
        let took = outcome.took;
        publish(outcome, name);
        Ok(Some(took))
    })
}

fn publish(outcome: Outcome, kernel: &str) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    journal::count_launch();
    outcome.findings.into_iter().for_each(|finding| journal::finding_in(finding, &[kernel.to_owned()], &[]));
    outcome.uses.into_iter().for_each(|(store, used)| store.report_use(used));
    outcome.not_checked.into_iter().for_each(journal::not_checked);
    if !outcome.printed.is_empty() {
        // SAFETY: the bytes are valid. C's own stream keeps them in order with what the program prints.
        unsafe {
            libc::fwrite(outcome.printed.as_ptr().cast(), 1, outcome.printed.len(), stdout);
            libc::fflush(stdout);
        }
    }
}

pub fn clEnqueueNativeKernel(
    queue: cl_command_queue,
    function: NativeKernel,
    arguments: List<'_, u8>,
    objects: List<'_, cl_mem>,
    places: *mut *const c_void,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    let function = callback::required(function)?;
    let arguments = arguments.optional("block of arguments")?;
    // SAFETY: it is null or has a place for each object.
    let places = unsafe { List::new(objects.count, places) }.optional("list of places")?;

    let mut bytes = arguments.to_vec();
    let mut buffers = Vec::new();
    for (&object, place) in objects.optional("list of memory objects")?.iter().zip(places) {
        let offset = place.addr().wrapping_sub(arguments.as_ptr().addr());
        let inside = offset.saturating_add(size_of::<usize>()) <= bytes.len();
        ensure!(inside, CL_INVALID_VALUE, "the place {place:p} is outside the block of arguments");
        let buffer = if object.is_null() { None } else { Some(buffer_for(&enqueue, object)?) };
        let address = buffer.as_ref().map_or(0, |buffer| buffer.address());
        bytes[offset..][..size_of::<usize>()].copy_from_slice(&address.to_ne_bytes());
        buffers.extend(buffer.as_ref().map(HeldBytes::all_of).transpose()?);
    }
    enqueue.run(CL_COMMAND_NATIVE_KERNEL, move || {
        let block = if bytes.is_empty() { std::ptr::null_mut() } else { bytes.as_mut_ptr().cast() };
        buffers.iter().for_each(HeldBytes::show_to_host);
        // SAFETY: the program gave the function to be called with a copy of its block, which `malloc` has aligned.
        unsafe { function(block) };
        buffers.iter().for_each(|buffer| buffer.mark(true));
    })
}
