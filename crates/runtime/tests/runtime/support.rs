//! Short ways to make the calls that most tests need.

use std::ffi::CString;
pub use std::ptr::{null, null_mut};

pub use clarify_api::sys::*;

/// Calls an entry point.
macro_rules! cl {
    ($name:ident($($argument:expr),*)) => {
        // SAFETY: tests pass the pointers that each call asks for.
        unsafe { clarify_runtime::DISPATCH.$name.unwrap()($($argument),*) }
    };
}

macro_rules! ok {
    ($($call:tt)*) => {
        assert_eq!(cl!($($call)*), CL_SUCCESS, "{:?}", clarify_api::take_last_failure())
    };
}

/// Enqueues a command that waits for nothing and has no event, and gives the call's status.
macro_rules! enqueue {
    ($name:ident($($argument:expr),*)) => {
        cl!($name($($argument,)* 0, null(), null_mut()))
    };
}

/// Enqueues a command behind `$waits`, and gives its event.
macro_rules! after {
    ($waits:expr, $name:ident($($argument:expr),*)) => {{
        let (waits, mut event): (&[cl_event], _) = (&$waits, null_mut());
        ok!($name($($argument,)* waits.len() as cl_uint, if waits.is_empty() { null() } else { waits.as_ptr() }, &mut event));
        event
    }};
}

/// The object that a call makes, or its status.
macro_rules! create {
    ($name:ident($($argument:expr),*)) => {{
        let mut status = 1;
        let object = cl!($name($($argument,)* &mut status));
        if status == CL_SUCCESS { Ok(object) } else { Err(status) }
    }};
}

/// The answer to a query, as a list of `$type`.
macro_rules! info {
    ($type:ty, $name:ident($($argument:expr),*)) => {{
        let mut size = 0;
        ok!($name($($argument,)* 0, null_mut(), &mut size));
        assert_eq!(size % size_of::<$type>(), 0);
        let mut answer = vec![<$type>::default(); size / size_of::<$type>()];
        ok!($name($($argument,)* size, answer.as_mut_ptr().cast(), null_mut()));
        answer
    }};
}

macro_rules! text {
    ($($call:tt)*) => {
        std::ffi::CString::from_vec_with_nul(info!(u8, $($call)*)).unwrap().into_string().unwrap()
    };
}

pub fn raw<T: ?Sized>(value: &T) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}

pub fn raw_mut<T: ?Sized>(value: &mut T) -> *mut c_void {
    std::ptr::from_mut(value).cast()
}

/// The reason for this thread's latest failure.
pub fn reason() -> String {
    clarify_api::take_last_failure().unwrap().reason
}

pub fn status_of(event: cl_event) -> cl_int {
    info!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS))[0]
}

pub fn kernel_of(program: cl_program, name: &str) -> cl_kernel {
    let name = CString::new(name).unwrap();
    create!(clCreateKernel(program, name.as_ptr())).unwrap()
}

pub fn set<T>(kernel: cl_kernel, index: cl_uint, value: T) -> cl_int {
    cl!(clSetKernelArg(kernel, index, size_of::<T>(), raw(&value)))
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub device: cl_device_id,
    pub context: cl_context,
    pub queue: cl_command_queue,
}

// SAFETY: handles may be used from any thread.
unsafe impl Sync for Setup {}

impl Setup {
    pub fn new() -> Self {
        let mut device = null_mut();
        ok!(clGetDeviceIDs(null_mut(), CL_DEVICE_TYPE_DEFAULT, 1, &mut device, null_mut()));
        let context = create!(clCreateContext(null(), 1, &device, None, null_mut())).unwrap();
        Self { device, context, queue: null_mut() }.with_queue(0)
    }

    pub fn with_queue(self, flags: cl_command_queue_properties) -> Self {
        Self { queue: create!(clCreateCommandQueue(self.context, self.device, flags)).unwrap(), ..self }
    }

    pub fn buffer<T>(&self, contents: &[T]) -> cl_mem {
        create!(clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size_of_val(contents), raw(contents))).unwrap()
    }

    pub fn read<T: Clone + Default>(&self, buffer: cl_mem) -> Vec<T> {
        let size = info!(usize, clGetMemObjectInfo(buffer, CL_MEM_SIZE))[0];
        let mut contents = vec![T::default(); size / size_of::<T>()];
        assert_eq!(enqueue!(clEnqueueReadBuffer(self.queue, buffer, CL_TRUE, 0, size, raw_mut(&mut contents[..]))), 0);
        contents
    }

    pub fn user_event(&self) -> cl_event {
        create!(clCreateUserEvent(self.context)).unwrap()
    }

    pub fn source(&self, source: &str) -> cl_program {
        create!(clCreateProgramWithSource(self.context, 1, &mut source.as_ptr().cast(), &source.len())).unwrap()
    }

    pub fn build(&self, program: cl_program, options: &str) -> cl_int {
        let options = CString::new(options).unwrap();
        cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
    }

    pub fn log(&self, program: cl_program) -> String {
        text!(clGetProgramBuildInfo(program, self.device, CL_PROGRAM_BUILD_LOG))
    }

    /// The kernel `k` of `source`.
    pub fn kernel(&self, source: &str) -> cl_kernel {
        self.kernel_with(source, "")
    }

    pub fn kernel_with(&self, source: &str, options: &str) -> cl_kernel {
        let program = self.source(source);
        assert_eq!(self.build(program, options), CL_SUCCESS, "{}", self.log(program));
        kernel_of(program, "k")
    }

    pub fn launch(&self, kernel: cl_kernel, size: usize) -> cl_int {
        enqueue!(clEnqueueNDRangeKernel(self.queue, kernel, 1, null(), &size, null()))
    }

    /// Enqueues a native kernel that calls `action`.
    pub fn call(&self, waits: &[cl_event], action: impl FnOnce() + Send + 'static) -> cl_event {
        type Action = Box<dyn FnOnce() + Send>;
        unsafe extern "C" fn run(block: *mut c_void) {
            // SAFETY: the block is a copy of the forgotten box below, and is used once.
            unsafe { block.cast::<Action>().read()() }
        }
        let action = std::mem::ManuallyDrop::<Action>::new(Box::new(action));
        let size = size_of::<Action>();
        after!(waits, clEnqueueNativeKernel(self.queue, Some(run), raw(&action), size, 0, null(), null_mut()))
    }
}
