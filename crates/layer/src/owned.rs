//! The layer's own objects in the driver, which the program never sees.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::ptr;

use clarify_api::sys::*;
use clarify_api::{RawHandle, Result, catch_panic, error};

use crate::calls::*;
use crate::chain::beneath;
use crate::{Arguments, Reply, inside_driver};

/// One reference, which is released when this is dropped.
pub struct Owned {
    handle: usize,
    release: fn(RawHandle) -> Result<()>,
}

impl Drop for Owned {
    fn drop(&mut self) {
        _ = (self.release)(self.handle());
    }
}

/// For the calls in this file, whose handles are live and whose pointers are to their own variables.
fn call<A: Arguments>(arguments: A) -> Reply<A> {
    // SAFETY: as above.
    unsafe { beneath().call(arguments) }
}

impl Owned {
    fn new(handle: RawHandle, release: fn(RawHandle) -> Result<()>) -> Self {
        Self { handle: handle.expose_provenance(), release }
    }

    pub fn handle(&self) -> RawHandle {
        ptr::with_exposed_provenance_mut(self.handle)
    }

    pub fn event(event: cl_event) -> Self {
        Self::new(event, |event| call(clReleaseEvent { event }))
    }

    pub fn retained_event(event: cl_event) -> Self {
        _ = call(clRetainEvent { event });
        Self::event(event)
    }

    /// The event of a marker, which is flushed.
    pub fn marker(queue: cl_command_queue) -> Result<Self> {
        let mut event = ptr::null_mut();
        call(clEnqueueMarkerWithWaitList { queue, waits: 0, wait_list: ptr::null(), event: &raw mut event })?;
        let marker = Self::event(event);
        call(clFlush { queue }).map(|()| marker)
    }

    pub fn queue(context: cl_context, device: cl_device_id) -> Result<Self> {
        let queue = inside_driver(|| call(clCreateCommandQueue { context, device, properties: 0 }))?;
        Ok(Self::new(queue, |queue| call(clReleaseCommandQueue { queue })))
    }

    pub fn zeroed_buffer(context: cl_context, size: usize) -> Result<Self> {
        let mut zeros = vec![0u8; size];
        Self::memory(clCreateBuffer { context, flags: CL_MEM_COPY_HOST_PTR, size, host: zeros.as_mut_ptr().cast() })
    }

    pub fn buffer(context: cl_context, size: usize) -> Result<Self> {
        Self::memory(clCreateBuffer { context, flags: CL_MEM_READ_WRITE, size, host: ptr::null_mut() })
    }

    fn memory(creation: clCreateBuffer) -> Result<Self> {
        Ok(Self::new(call(creation)?, |memory| call(clReleaseMemObject { memory })))
    }

    /// A failed build gives the first error of its log.
    pub fn kernel(context: cl_context, device: cl_device_id, source: &str, options: &str, name: &str) -> Result<Self> {
        let text = |text: &str| CString::new(text).map_err(|_| error!(CL_INVALID_VALUE, "the text holds a null"));
        let (source, options, name) = (text(source)?, text(options)?, text(name)?);
        let strings = &mut source.as_ptr();
        let program = call(clCreateProgramWithSource { context, count: 1, strings, lengths: ptr::null() })?;
        let _program = Self::new(program, |program| call(clReleaseProgram { program }));
        let (devices, options, data) = (&raw const device, options.as_ptr(), ptr::null_mut());
        if let Err(failure) =
            inside_driver(|| call(clBuildProgram { program, count: 1, devices, options, notify: None, data }))
        {
            let log = beneath().build_log(program, device);
            return Err(error!(
                failure.code,
                "{}",
                log.lines().find(|line| line.contains("error")).unwrap_or_default()
            ));
        }
        Ok(Self::new(call(clCreateKernel { program, name: name.as_ptr() })?, |kernel| call(clReleaseKernel { kernel })))
    }

    /// Without bytes, it gives the size of local memory, or a null buffer.
    pub fn set_argument(&self, index: usize, size: usize, bytes: Option<&[u8]>) -> Result<()> {
        let value = bytes.map_or(ptr::null(), |bytes| bytes[..size].as_ptr().cast());
        call(clSetKernelArg { kernel: self.handle(), index: index as cl_uint, size, value })
    }

    pub fn set_bytes(&self, index: usize, bytes: &[u8]) -> Result<()> {
        self.set_argument(index, bytes.len(), Some(bytes))
    }

    pub fn set_handle(&self, index: usize, handle: RawHandle) -> Result<()> {
        self.set_bytes(index, &handle.addr().to_ne_bytes())
    }

    pub fn set_svm(&self, index: usize, address: usize) -> Result<()> {
        let pointer = ptr::with_exposed_provenance(address);
        call(clSetKernelArgSVMPointer { kernel: self.handle(), index: index as cl_uint, pointer })
    }

    pub fn set_indirect(&self, addresses: &[usize]) -> Result<()> {
        let (name, size, value) = (CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(addresses), addresses.as_ptr().cast());
        call(clSetKernelExecInfo { kernel: self.handle(), name, size, value })
    }

    /// On this queue.
    pub fn run_once(&self, kernel: &Owned) -> Result<()> {
        let (queue, kernel, wait_list, event) = (self.handle(), kernel.handle(), ptr::null(), ptr::null_mut());
        call(clEnqueueTask { queue, kernel, waits: 0, wait_list, event })
    }

    /// On this queue.
    pub fn read(&self, buffer: &Owned, size: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; size];
        let (queue, buffer, host) = (self.handle(), buffer.handle(), bytes.as_mut_ptr().cast());
        let (wait_list, event) = (ptr::null(), ptr::null_mut());
        call(clEnqueueReadBuffer {
            queue,
            buffer,
            blocking: CL_TRUE,
            offset: 0,
            size,
            host,
            waits: 0,
            wait_list,
            event,
        })?;
        Ok(bytes)
    }

    /// Of this event.
    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// Of this event.
    pub fn status(&self) -> cl_int {
        let (event, name, mut status) = (self.handle(), CL_EVENT_COMMAND_EXECUTION_STATUS, CL_COMPLETE);
        _ = call(clGetEventInfo {
            event,
            name,
            room: size_of::<cl_int>(),
            answer: (&raw mut status).cast(),
            size: ptr::null_mut(),
        });
        status
    }

    /// Has the driver call `ended` with this event's last status, if it takes callbacks.
    pub fn when_ended<F: FnOnce(cl_int) + Send + 'static>(&self, ended: F) {
        unsafe extern "C" fn called<F: FnOnce(cl_int)>(_: cl_event, status: cl_int, boxed: *mut c_void) {
            // SAFETY: this is the box that was registered, and the only call for it.
            let ended = unsafe { Box::from_raw(boxed.cast::<F>()) };
            _ = catch_panic(|| ended(status));
        }
        let (event, data) = (self.handle(), Box::into_raw(Box::new(ended)).cast());
        _ = inside_driver(|| call(clSetEventCallback { event, status: CL_COMPLETE, notify: Some(called::<F>), data }));
    }
}
