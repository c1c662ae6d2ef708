//! The table that loaders and layers call through.
#![allow(unsafe_code, non_snake_case)]

use std::mem::offset_of;
use std::ops::{Deref, DerefMut};

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::sys::*;

type Pointer = *mut c_void;
type Given = *const c_void;
type Sizes = *const usize;
type MemoryProperties = *const cl_mem_properties;
type Status = *mut cl_int;
type Suggest = unsafe extern "C" fn(cl_command_queue, cl_kernel, cl_uint, Sizes, Sizes, *mut usize) -> cl_int;
type Allocate = unsafe extern "C" fn(cl_context, cl_device_id, MemoryProperties, usize, cl_uint, Status) -> Pointer;

macro_rules! command {
    ($($parameter:ty),*) => {
        Option<unsafe extern "C" fn(cl_command_queue, $($parameter,)* cl_uint, *const cl_event, *mut cl_event) -> cl_int>
    };
}

/// It reads as the bindings' table too.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dispatch {
    pub up_to_3_0: cl_icd_dispatch,
    pub clGetKernelSuggestedLocalWorkSize: Option<Suggest>,
    // Loaders know none of the rest.
    pub clGetKernelSuggestedLocalWorkSizeKHR: Option<Suggest>,
    pub clCreateProgramWithILKHR: Option<unsafe extern "C" fn(cl_context, Given, usize, Status) -> cl_program>,
    pub clCreateBufferWithPropertiesINTEL:
        Option<unsafe extern "C" fn(cl_context, MemoryProperties, cl_mem_flags, usize, Pointer, Status) -> cl_mem>,
    pub clHostMemAllocINTEL:
        Option<unsafe extern "C" fn(cl_context, MemoryProperties, usize, cl_uint, Status) -> Pointer>,
    pub clDeviceMemAllocINTEL: Option<Allocate>,
    pub clSharedMemAllocINTEL: Option<Allocate>,
    pub clMemFreeINTEL: Option<unsafe extern "C" fn(cl_context, Pointer) -> cl_int>,
    pub clMemBlockingFreeINTEL: Option<unsafe extern "C" fn(cl_context, Pointer) -> cl_int>,
    pub clGetMemAllocInfoINTEL:
        Option<unsafe extern "C" fn(cl_context, Given, cl_uint, usize, Pointer, *mut usize) -> cl_int>,
    pub clSetKernelArgMemPointerINTEL: Option<unsafe extern "C" fn(cl_kernel, cl_uint, Given) -> cl_int>,
    pub clEnqueueMemcpyINTEL: command!(cl_bool, Pointer, Given, usize),
    pub clEnqueueMemFillINTEL: command!(Pointer, Given, usize, usize),
    pub clEnqueueMemsetINTEL: command!(Pointer, cl_int, usize),
    pub clEnqueueMigrateMemINTEL: command!(Given, usize, cl_mem_migration_flags),
    pub clEnqueueMemAdviseINTEL: command!(Given, usize, cl_uint),
}

// SAFETY: every field is an optional function pointer or an integer.
pub const EMPTY_TABLE: Dispatch = unsafe { std::mem::zeroed() };

impl Dispatch {
    /// How many entries at its start a loader may know.
    pub const SHARED_ENTRIES: usize = offset_of!(Dispatch, clGetKernelSuggestedLocalWorkSizeKHR) / size_of::<usize>();
}

impl Deref for Dispatch {
    type Target = cl_icd_dispatch;

    fn deref(&self) -> &cl_icd_dispatch {
        &self.up_to_3_0
    }
}

impl DerefMut for Dispatch {
    fn deref_mut(&mut self) -> &mut cl_icd_dispatch {
        &mut self.up_to_3_0
    }
}

/// The field for an entry point with this mark, for constants, which cannot dereference.
#[macro_export]
macro_rules! entry {
    ($table:ident [$(extension)?] $name:ident) => {
        $table.up_to_3_0.$name
    };
    ($table:ident [$mark:ident] $name:ident) => {
        $table.$name
    };
}
