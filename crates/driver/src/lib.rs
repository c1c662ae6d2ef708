//! The shared library that programs load.
//!
//! One file is an installable client driver (`cl_khr_icd`), a layer, and under the name `libOpenCL.so.1` a stand-in for
//! the loader. So it exports what a loader does, with the same symbol versions.
#![allow(unsafe_code)]

mod player;
mod replay;
mod system;

use std::sync::LazyLock;

use clarify_api::Dispatch;
use clarify_api::sys::*;
use clarify_layer::Beneath;
use clarify_report::journal::{self, Settings};

/// The built-in device, under the layer if any checks are on. A program's first call is to an exported symbol, so
/// this is settled before there is a handle for a loader to dispatch through.
static BUILT_IN: LazyLock<&Dispatch> = LazyLock::new(|| {
    clarify_api::record_panics(|message| journal::failure(message));
    if !system::is_of_this_run() {
        journal::stay_out();
    }
    if let Some(settings) = Settings::current().filter(|it| !it.checks.is_empty() || clarify_tsan::is_present()) {
        // SAFETY: the runtime implements the specification.
        let runtime = unsafe { Beneath::new(clarify_runtime::DISPATCH) };
        clarify_runtime::set_entrance(clarify_layer::stack(clarify_layer::chain_for(settings), runtime));
    }
    clarify_runtime::entrance()
});

clarify_api::export_entry_points!(system::in_front_of_loader().unwrap_or_else(|| *BUILT_IN));

#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the two calls take the same arguments.
    unsafe { clGetPlatformIDs(room, platforms, count) }
}

/// For the Python package, between tests or cells.
#[unsafe(no_mangle)]
extern "C" fn clarify_settle() {
    _ = clarify_api::catch_panic(|| clarify_layer::settle(clarify_runtime::has_pending_launches));
}
