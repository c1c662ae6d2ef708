//! Every type and constant that the entry points name.

pub use std::ffi::{c_char, c_void};

pub use opencl_sys::cl_egl::{CLeglDisplayKHR, CLeglImageKHR, CLeglSyncKHR, cl_egl_image_properties_khr};
pub use opencl_sys::*;

pub type ContextNotify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;
/// Told of a context, memory object or program, with the program's own data.
pub type ObjectCallback = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;
pub type EventCallback = Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>;
pub type NativeKernel = Option<unsafe extern "C" fn(*mut c_void)>;
pub type SvmFreeCallback = Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;

pub const CL_DEPTH_STENCIL: cl_channel_order = 0x10BE;
pub const CL_UNORM_INT24: cl_channel_type = 0x10DF;

/// A query that only the built-in device answers: the profile that it stands for, as a profile's file holds it.
pub const CL_DEVICE_PROFILE_TOML_CLARIFY: cl_device_info = 0xC1A2_0001;
