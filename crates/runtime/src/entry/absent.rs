//! Optional features that the device lacks, refused as the specification's appendix on OpenCL 3.0 lays down.

use clarify_api::sys::*;
use clarify_api::{List, Object, Query, Result, fail};

use crate::command::Queue;
use crate::context::Context;
use crate::device::Device;
use crate::program::Program;

/// Each call checks its first handle, and then fails.
macro_rules! refuse {
    ($($feature:literal $code:ident { $($name:ident($object:ty $(, $unused:ty)*) -> $returned:ty;)* })*) => {$($(
        pub fn $name(object: *mut c_void $(, _: $unused)*) -> Result<$returned> {
            <$object>::lookup(object)?;
            fail!($code, "the device has no {}", $feature)
        }
    )*)*};
}

type Pointer = *mut c_void;

refuse! {
    "pipes" CL_INVALID_OPERATION {
        clCreatePipe(Context, cl_mem_flags, cl_uint, cl_uint, *const cl_pipe_properties) -> cl_mem;
    }
    "queues of its own" CL_INVALID_OPERATION {
        clSetDefaultDeviceCommandQueue(Context, cl_device_id, cl_command_queue) -> ();
    }
    "way to change a queue's properties" CL_INVALID_OPERATION {
        clSetCommandQueueProperty(Queue, cl_command_queue_properties, bool, *mut cl_command_queue_properties) -> ();
    }
    "clean-up kernels" CL_INVALID_OPERATION {
        clSetProgramReleaseCallback(Program, ObjectCallback, Pointer) -> ();
    }
    "partitions" CL_INVALID_VALUE {
        clCreateSubDevices(Device, *const cl_device_partition_property, (cl_uint, *mut cl_device_id), *mut cl_uint) -> ();
    }
}

pub fn clGetPipeInfo(pipe: cl_mem, _: cl_pipe_info, _: Query) -> Result<()> {
    fail!(CL_INVALID_MEM_OBJECT, "{pipe:p} is not a pipe")
}

pub fn clCreateProgramWithBuiltInKernels(
    context: cl_context,
    devices: List<'_, cl_device_id>,
    _: *const c_char,
) -> Result<cl_program> {
    Context::lookup(context)?;
    Device::check_all(devices.required("device list")?)?;
    fail!(CL_INVALID_VALUE, "the device has no built-in kernels")
}

pub fn extension<T>(call: &str) -> Result<T> {
    fail!(CL_INVALID_OPERATION, "{call} belongs to an extension that the device does not have")
}
