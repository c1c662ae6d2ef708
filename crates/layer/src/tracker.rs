//! The check that keeps the table. It reports nothing.
#![allow(unsafe_code, non_upper_case_globals)]

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use clarify_api::sys::*;
use clarify_api::{FromC, List, RawHandle};
use clarify_binary::Specialisation;
use clarify_report::journal;
use parking_lot::Mutex;

use crate::calls::*;
use crate::objects::describe::Subject;
use crate::objects::{Details, Kind, Object, SetArgument, Svm, Value, find, svm, svm_at, table, unseen};
use crate::site::thread_number;
use crate::{Arguments, Beneath, Call, CallSite, Check, Reply};

pub struct Tracker;

macro_rules! creations {
    ($($kind:ident, $adjust:expr => $($name:ident)+;)*) => {$($(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            call.forward().inspect(|&handle| add(&call, Kind::$kind, handle, $adjust))
        }
    )+)*};
}

macro_rules! references {
    ($($retain:ident $release:ident $field:ident;)*) => {$(
        fn $retain(&self, call: Call<'_, $retain>) -> Reply<$retain> {
            call.forward().inspect(|()| table::retain(call.$field))
        }

        /// The table goes first: once the driver has the call, another thread may be given the same handle.
        fn $release(&self, call: Call<'_, $release>) -> Reply<$release> {
            table::release(call.$field, call.site);
            call.forward()
        }
    )*};
}

/// Calls that fill a list with new objects, and may be given no place for its length.
macro_rules! listed_creations {
    ($($name:ident $list:ident $kind:ident;)*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            let mut made = 0;
            let count = if call.count.is_null() { &raw mut made } else { call.count };
            // SAFETY: they are the program's arguments, with a place for the count, which a success fills.
            let handles: List<'_, RawHandle> = unsafe {
                call.forward_with($name { count, ..*call })?;
                List::from_c((count.read_unaligned().min(call.capacity), call.$list))
            };
            handles.items.unwrap_or_default().iter().for_each(|&handle| add(&call, Kind::$kind, handle, as_it_is));
            Ok(())
        }
    )*};
}

macro_rules! lending_queries {
    ($($name:ident { $($query:pat => $kind:ident),+ })*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            call.forward()?;
            let kind = match call.name {
                $($query => Kind::$kind,)+
                _ => return Ok(()),
            };
            if !call.answer.is_null() && call.room >= size_of::<RawHandle>() {
                // SAFETY: the program gave room for a handle, and the driver has answered.
                lend(&call, kind, unsafe { call.answer.cast::<RawHandle>().read_unaligned() });
            }
            Ok(())
        }
    )*};
}

impl Check for Tracker {
    fn follows_objects(&self) -> bool {
        true
    }

    creations! {
        Context, as_it_is => clCreateContext clCreateContextFromType;
        Queue, as_it_is => clCreateCommandQueue clCreateCommandQueueWithProperties;
        Memory, as_it_is => clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clCreatePipe
            clCreateBufferWithPropertiesINTEL
            clCreateImage clCreateImageWithProperties clCreateImage2D clCreateImage3D;
        Memory, share_with_gl => clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromGLTexture
            clCreateFromGLTexture2D clCreateFromGLTexture3D clCreateFromEGLImageKHR;
        Sampler, as_it_is => clCreateSampler clCreateSamplerWithProperties;
        Program, as_it_is => clCreateProgramWithSource clCreateProgramWithBinary clCreateProgramWithIL
            clCreateProgramWithILKHR clCreateProgramWithBuiltInKernels;
        Kernel, as_it_is => clCreateKernel;
        Event, as_it_is => clCreateUserEvent clCreateEventFromGLsyncKHR clCreateEventFromEGLSyncKHR;
    }

    listed_creations! {
        clCreateKernelsInProgram kernels Kernel;
        clCreateSubDevices devices SubDevice;
        clCreateSubDevicesEXT devices SubDevice;
    }

    references! {
        clRetainCommandQueue clReleaseCommandQueue queue;
        clRetainMemObject clReleaseMemObject memory;
        clRetainSampler clReleaseSampler sampler;
        clRetainProgram clReleaseProgram program;
        clRetainKernel clReleaseKernel kernel;
        clRetainEvent clReleaseEvent event;
        clRetainDevice clReleaseDevice device;
        clRetainDeviceEXT clReleaseDeviceEXT device;
    }

    lending_queries! {
        clGetCommandQueueInfo { CL_QUEUE_CONTEXT => Context, CL_QUEUE_DEVICE_DEFAULT => Queue }
        clGetMemObjectInfo { CL_MEM_CONTEXT => Context, CL_MEM_ASSOCIATED_MEMOBJECT => Memory }
        clGetImageInfo { CL_IMAGE_BUFFER => Memory }
        clGetSamplerInfo { CL_SAMPLER_CONTEXT => Context }
        clGetProgramInfo { CL_PROGRAM_CONTEXT => Context }
        clGetKernelInfo { CL_KERNEL_CONTEXT => Context, CL_KERNEL_PROGRAM => Program }
        clGetEventInfo { CL_EVENT_CONTEXT => Context, CL_EVENT_COMMAND_QUEUE => Queue }
    }

    fn clRetainContext(&self, call: Call<'_, clRetainContext>) -> Reply<clRetainContext> {
        call.forward().inspect(|()| table::retain(call.context))
    }

    /// An allocation in quarantine must not outlive its context, nor keep it alive.
    fn clReleaseContext(&self, call: Call<'_, clReleaseContext>) -> Reply<clReleaseContext> {
        if find(call.context).is_some_and(|context| context.references() == 1) {
            free_in_driver(call.beneath, svm::end_quarantine());
        }
        table::release(call.context, call.site);
        call.forward()
    }

    /// A link that fails may still give a program, for its log.
    fn clLinkProgram(&self, call: Call<'_, clLinkProgram>) -> Reply<clLinkProgram> {
        if call.notify.is_some() {
            // The callback may be given the program before this call returns it.
            unseen::expect_missing(Kind::Program);
        }
        let reply = call.forward();
        add(&call, Kind::Program, reply.as_ref().map_or_else(|error| error.object(), |&program| program), as_it_is);
        reply
    }

    fn clBuildProgram(&self, call: Call<'_, clBuildProgram>) -> Reply<clBuildProgram> {
        call.notify.inspect(|_| lend(&call, Kind::Program, call.program));
        call.forward()
    }

    fn clCompileProgram(&self, call: Call<'_, clCompileProgram>) -> Reply<clCompileProgram> {
        call.notify.inspect(|_| lend(&call, Kind::Program, call.program));
        call.forward()
    }

    fn clCloneKernel(&self, call: Call<'_, clCloneKernel>) -> Reply<clCloneKernel> {
        let original = find(call.kernel);
        let copy_arguments = |clone: &mut Object| {
            if let Some((clone, original)) = clone.kernel().zip(original.as_deref().and_then(Object::kernel)) {
                *clone.arguments.lock() = original.arguments();
                *clone.indirect.lock() = original.indirect();
                clone.reaches_all_usm.store(original.reaches_all_usm.load(Ordering::Relaxed), Ordering::Relaxed);
            }
        };
        call.forward().inspect(|&handle| add(&call, Kind::Kernel, handle, copy_arguments))
    }

    fn clSetCommandQueueProperty(&self, call: Call<'_, clSetCommandQueueProperty>) -> Reply<clSetCommandQueueProperty> {
        call.forward()?;
        match find(call.queue).as_deref().and_then(Object::queue) {
            Some(queue) if call.enable == CL_FALSE => queue.properties.fetch_and(!call.properties, Ordering::Relaxed),
            Some(queue) => queue.properties.fetch_or(call.properties, Ordering::Relaxed),
            None => 0,
        };
        Ok(())
    }

    fn clSetEventCallback(&self, call: Call<'_, clSetEventCallback>) -> Reply<clSetEventCallback> {
        lend(&call, Kind::Event, call.event);
        call.forward()
    }

    fn clSetKernelArg(&self, call: Call<'_, clSetKernelArg>) -> Reply<clSetKernelArg> {
        call.forward()?;
        // SAFETY: the driver has accepted them.
        let bytes: List<'_, u8> = unsafe { List::from_c((call.size, call.value)) };
        set_argument(call.kernel, call.index, Value::new(call.size, bytes.items), call.site);
        Ok(())
    }

    fn clSetKernelArgSVMPointer(&self, call: Call<'_, clSetKernelArgSVMPointer>) -> Reply<clSetKernelArgSVMPointer> {
        call.forward().inspect(|()| set_argument(call.kernel, call.index, Value::svm(call.pointer.addr()), call.site))
    }

    fn clSetKernelArgMemPointerINTEL(
        &self,
        call: Call<'_, clSetKernelArgMemPointerINTEL>,
    ) -> Reply<clSetKernelArgMemPointerINTEL> {
        call.forward().inspect(|()| set_argument(call.kernel, call.index, Value::svm(call.pointer.addr()), call.site))
    }

    fn clSetProgramSpecializationConstant(
        &self,
        call: Call<'_, clSetProgramSpecializationConstant>,
    ) -> Reply<clSetProgramSpecializationConstant> {
        call.forward()?;
        // SAFETY: the driver has accepted them.
        let value: List<'_, u8> = unsafe { List::from_c((call.size, call.value)) };
        let keep = |program: &Arc<Object>| {
            _ = program
                .state::<Mutex<Specialisation>>()
                .lock()
                .insert(call.id, value.items.unwrap_or_default().to_vec())
        };
        find(call.program).inspect(keep);
        Ok(())
    }

    fn clSetKernelExecInfo(&self, call: Call<'_, clSetKernelExecInfo>) -> Reply<clSetKernelExecInfo> {
        call.forward()?;
        let object = find(call.kernel);
        let Some(kernel) = object.as_deref().and_then(Object::kernel) else { return Ok(()) };
        // SAFETY: the driver has accepted them.
        let bytes = unsafe { List::<u8>::from_c((call.size, call.value)) }.items.unwrap_or_default();
        match call.name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
                *kernel.indirect.lock() =
                    bytes.as_chunks().0.iter().copied().map(usize::from_ne_bytes).filter_map(svm_at).collect();
            }
            CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
                kernel.reaches_all_usm.fetch_or(bytes.iter().any(|&byte| byte != 0), Ordering::Relaxed);
            }
            _ => {}
        }
        Ok(())
    }

    fn clSVMAlloc(&self, call: Call<'_, clSVMAlloc>) -> Reply<clSVMAlloc> {
        allocate(call, call.context, Svm { size: call.size, flags: call.flags, is_unified: false })
    }

    fn clHostMemAllocINTEL(&self, call: Call<'_, clHostMemAllocINTEL>) -> Reply<clHostMemAllocINTEL> {
        allocate(call, call.context, Svm::unified(call.size))
    }

    fn clDeviceMemAllocINTEL(&self, call: Call<'_, clDeviceMemAllocINTEL>) -> Reply<clDeviceMemAllocINTEL> {
        allocate(call, call.context, Svm::unified(call.size))
    }

    fn clSharedMemAllocINTEL(&self, call: Call<'_, clSharedMemAllocINTEL>) -> Reply<clSharedMemAllocINTEL> {
        allocate(call, call.context, Svm::unified(call.size))
    }

    fn clSVMFree(&self, call: Call<'_, clSVMFree>) -> Reply<clSVMFree> {
        free(call, call.context, call.pointer, true)
    }

    fn clMemFreeINTEL(&self, call: Call<'_, clMemFreeINTEL>) -> Reply<clMemFreeINTEL> {
        free(call, call.context, call.pointer, true)
    }

    /// If a command may still use the allocation, the driver must have the call, to wait for that.
    fn clMemBlockingFreeINTEL(&self, call: Call<'_, clMemBlockingFreeINTEL>) -> Reply<clMemBlockingFreeINTEL> {
        let is_busy = svm_at(call.pointer.addr()).is_some_and(|it| it.state::<svm::Busy>().0.load(Ordering::Relaxed));
        free(call, call.context, call.pointer, !is_busy)
    }

    /// With a function of its own, the program frees the allocations itself, or keeps them.
    fn clEnqueueSVMFree(&self, call: Call<'_, clEnqueueSVMFree>) -> Reply<clEnqueueSVMFree> {
        if call.free.is_some() {
            lend(&call, Kind::Queue, call.queue);
            return call.forward();
        }
        // SAFETY: they are the program's arguments.
        let pointers: List<'_, RawHandle> = unsafe { List::from_c((call.count, call.pointers)) };
        pointers.items.unwrap_or_default().iter().for_each(|pointer| drop(svm::free(pointer.addr(), call.site)));
        call.forward()
    }
}

fn allocate<A: Arguments<Value = RawHandle>>(call: Call<'_, A>, context: cl_context, details: Svm) -> Reply<A> {
    let mut reply = call.forward();
    if !reply.as_ref().is_ok_and(|address| !address.is_null()) {
        // The quarantine may have taken the last of the memory.
        free_in_driver(call.beneath, svm::end_quarantine());
        reply = call.forward();
    }
    if let Some(&address) = reply.as_ref().ok().filter(|address| !address.is_null()) {
        svm::insert(Object::new(address, call.site, find(context), Details::Svm(details)));
    }
    reply
}

fn free<A: Arguments<Value = ()>>(
    call: Call<'_, A>,
    context: cl_context,
    pointer: RawHandle,
    may_defer: bool,
) -> Reply<A> {
    let is_lasting = |own: &Arc<Object>| may_defer && own.handle() == context && own.references() > 0;
    match svm::free(pointer.addr(), call.site).filter(|it| it.context.as_ref().is_some_and(is_lasting)) {
        Some(allocation) => free_in_driver(call.beneath, svm::quarantine(allocation)),
        None => call.forward()?,
    }
    Ok(())
}

fn free_in_driver(beneath: &Beneath, allocations: Vec<Arc<Object>>) {
    for allocation in allocations {
        let context = allocation.context.as_ref().map(|context| context.handle()).unwrap_or_default();
        let pointer = allocation.handle();
        // SAFETY: the program has freed it, and still has its context.
        _ = unsafe {
            match allocation.svm().is_some_and(|svm| svm.is_unified) {
                true => beneath.call(clMemFreeINTEL { context, pointer }),
                false => beneath.call(clSVMFree { context, pointer }),
            }
        };
    }
}

fn as_it_is(_: &mut Object) {}

fn share_with_gl(object: &mut Object) {
    if let Details::Memory(memory) = &mut object.details {
        memory.shared_with_gl = true;
    }
}

fn add<A>(call: &Call<'_, A>, kind: Kind, handle: RawHandle, adjust: impl FnOnce(&mut Object)) {
    if handle.is_null() {
        return;
    }
    match (Subject { beneath: call.beneath, kind, handle, site: call.site }).describe() {
        Ok(mut object) => {
            adjust(&mut object);
            let object = Arc::new(object);
            svm::note_view(&object);
            table::insert(object);
        }
        Err(_) => {
            unseen::expect_made(kind);
            journal::not_checked(format!("the uses of {}, which the driver would not describe", kind.one()));
        }
    }
}

fn lend<A>(call: &Call<'_, A>, kind: Kind, handle: RawHandle) {
    if let Some(object) = (Subject { beneath: call.beneath, kind, handle, site: call.site }).find_or_adopt() {
        table::lend(&object);
    }
}

fn set_argument(kernel: cl_kernel, index: cl_uint, value: Value, site: CallSite) {
    if let Some(kernel) = find(kernel).as_deref().and_then(Object::kernel) {
        let argument = Some(SetArgument { value, site, thread: thread_number() });
        let _replaced = kernel.arguments.lock().get_mut(index as usize).map(|slot| mem::replace(slot, argument));
    }
}
