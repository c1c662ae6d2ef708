//! Contexts.

use std::ptr;

use clarify_api::sys::*;
use clarify_api::{List, Object, Properties, Query, Result, UserData, ensure};

use super::callback;
use crate::context::Context;
use crate::device::{Device, Platform};

pub fn clCreateContext(
    properties: Properties<cl_context_properties>,
    devices: List<'_, cl_device_id>,
    notify: ContextNotify,
    data: UserData,
) -> Result<cl_context> {
    check_request(&properties, notify, data)?;
    let devices = devices.required("device list")?;
    Device::check_all(devices)?;
    Ok(Context::new(Device::lookup(devices[0])?, properties, callback::listener(notify, data)).publish())
}

pub fn clCreateContextFromType(
    properties: Properties<cl_context_properties>,
    kind: cl_device_type,
    notify: ContextNotify,
    data: UserData,
) -> Result<cl_context> {
    check_request(&properties, notify, data)?;
    Ok(Context::new(Device::of_type(kind)?, properties, callback::listener(notify, data)).publish())
}

fn check_request(properties: &Properties<cl_context_properties>, notify: ContextNotify, data: UserData) -> Result<()> {
    clarify_report::journal::attach();
    crate::command::watch_process();
    clarify_cpu::warm_up();
    let [platform, sync] =
        properties.values([CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC], CL_INVALID_PROPERTY)?;
    if let Some(platform) = platform {
        Platform::lookup(ptr::without_provenance_mut(platform.cast_unsigned()))?;
    }
    ensure!(matches!(sync, None | Some(0 | 1)), CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC takes a cl_bool");
    callback::check_optional(notify, data)
}

pub fn clRetainContext(context: cl_context) -> Result<()> {
    Context::retain(context)
}

pub fn clReleaseContext(context: cl_context) -> Result<()> {
    Context::release(context)
}

pub fn clGetContextInfo(context: cl_context, name: cl_context_info, query: Query) -> Result<()> {
    let context = Context::lookup(context)?;
    match name {
        CL_CONTEXT_REFERENCE_COUNT => query.value(context.reference_count()),
        CL_CONTEXT_NUM_DEVICES => query.value::<cl_uint>(1),
        CL_CONTEXT_DEVICES => query.value(context.device.give()),
        CL_CONTEXT_PROPERTIES => query.slice(context.properties.as_given()),
        _ => query.unknown(name),
    }
}

pub fn clSetContextDestructorCallback(context: cl_context, notify: ObjectCallback, data: UserData) -> Result<()> {
    Context::lookup(context)?.destructors.add(callback::required(callback::bind(notify, context, data))?);
    Ok(())
}
