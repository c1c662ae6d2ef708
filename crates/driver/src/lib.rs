//! The shared library that programs load.
//!
//! One file is both an installable client driver (`cl_khr_icd`) and, under the name `libOpenCL.so.1`, a stand-in for
//! the loader. So it exports what a loader does, with the same symbol versions.
#![allow(unsafe_code)]

use clarify_api::sys::*;
use clarify_runtime::DISPATCH;

clarify_api::export_entry_points!(DISPATCH);

#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the two calls take the same arguments.
    unsafe { clGetPlatformIDs(room, platforms, count) }
}
