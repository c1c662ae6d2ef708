//! What happens around every call.

use clarify_api::sys::*;
use clarify_api::{Error, Object, RawHandle, Result};

use crate::command::{Event, Queue};
use crate::context::Context;
use crate::device::Device;
use crate::kernel::Kernel;
use crate::memory::Memory;
use crate::program::Program;
use crate::sampler::Sampler;

/// Refuses a call that is newer than the device.
#[inline]
pub fn admit(since: &str) -> Result<()> {
    // Loaders make calls of 1.0 in processes that never use the device.
    if since == "1.0" {
        return Ok(());
    }
    let since = since.parse().expect("the list of entry points has valid versions");
    Device::get().require_version(since, CL_INVALID_OPERATION, "the call")
}

/// Tells the context of the call's first object why it failed.
pub fn failed(call: &str, subject: RawHandle, error: &Error) {
    // A query that fails is usually a probe, and some programs stop at any notification.
    if call.starts_with("clGet") {
        return;
    }
    let context = Context::lookup(subject)
        .or_else(|_| Queue::lookup(subject).map(|queue| queue.context.clone()))
        .or_else(|_| Memory::lookup(subject).map(|memory| memory.context.clone()))
        .or_else(|_| Sampler::lookup(subject).map(|sampler| sampler.context.clone()))
        .or_else(|_| Program::lookup(subject).map(|program| program.context.clone()))
        .or_else(|_| Kernel::lookup(subject).map(|kernel| kernel.attachment.program.context.clone()))
        .or_else(|_| Event::lookup(subject).map(|event| event.context.clone()));
    if let Some(listener) = context.as_ref().ok().and_then(|context| context.listener.as_ref()) {
        listener(&format!("{call} failed with {}: {}", error.code, error.reason));
    }
}

pub fn internal_failure(message: &str) {
    clarify_report::journal::failure(message);
}
