//! Contexts.

use std::ptr;
use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{List, Object, Properties, Query, Result, UserData, ensure, fail};
use clarify_gl::{Binding, ProgramContext, ShareGroup};

use super::callback;
use crate::context::Context;
use crate::device::{Device, Platform};
use crate::memory::mirror::Sharing;

const BAD_GL_CONTEXT: cl_int = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;

pub fn clCreateContext(
    properties: Properties<cl_context_properties>,
    devices: List<'_, cl_device_id>,
    notify: ContextNotify,
    data: UserData,
) -> Result<cl_context> {
    let shared = check_properties(&properties, CL_INVALID_PROPERTY)?;
    let devices = devices.required("device list")?;
    Device::check_all(devices)?;
    create(Device::lookup(devices[0])?, properties, shared, notify, data)
}

pub fn clCreateContextFromType(
    properties: Properties<cl_context_properties>,
    kind: cl_device_type,
    notify: ContextNotify,
    data: UserData,
) -> Result<cl_context> {
    let shared = check_properties(&properties, CL_INVALID_PROPERTY)?;
    create(Device::of_type(kind)?, properties, shared, notify, data)
}

fn create(
    device: Arc<Device>,
    properties: Properties<cl_context_properties>,
    shared: Option<ProgramContext>,
    notify: ContextNotify,
    data: UserData,
) -> Result<cl_context> {
    callback::check_optional(notify, data)?;
    let sharing = shared.map(join).transpose()?.map(Sharing::new);
    crate::command::watch_process();
    clarify_cpu::warm_up();
    Ok(Context::new(device, properties, callback::listener(notify, data), sharing).publish())
}

/// Gives the OpenGL context that they name. `code` is that for a property that is not valid.
fn check_properties(properties: &Properties<cl_context_properties>, code: cl_int) -> Result<Option<ProgramContext>> {
    clarify_report::journal::attach();
    let names = [
        CL_CONTEXT_PLATFORM,
        CL_CONTEXT_INTEROP_USER_SYNC,
        CL_GL_CONTEXT_KHR,
        CL_EGL_DISPLAY_KHR,
        CL_GLX_DISPLAY_KHR,
        CL_WGL_HDC_KHR,
        CL_CGL_SHAREGROUP_KHR,
    ];
    let [platform, sync, of_gl @ ..] = properties.values(names, code)?;
    if let Some(platform) = platform {
        Platform::lookup(ptr::without_provenance_mut(platform.cast_unsigned()))?;
    }
    ensure!(matches!(sync, None | Some(0 | 1)), code, "CL_CONTEXT_INTEROP_USER_SYNC takes a cl_bool");
    if of_gl.iter().any(Option::is_some) {
        ensure!(Device::get().reports("cl_khr_gl_sharing"), code, "the device does not share with OpenGL");
        ensure!(sync.is_none(), code, "CL_CONTEXT_INTEROP_USER_SYNC does not go with sharing with OpenGL");
    }
    let (binding, display, context) = match of_gl.map(|value| value.unwrap_or(0).cast_unsigned()) {
        [0, 0, 0, 0, 0] => return Ok(None),
        [context, display @ (1..), 0, 0, 0] => (Binding::Egl, display, context),
        [context, 0, display @ (1..), 0, 0] => (Binding::Glx, display, context),
        [_, 0, 0, 0, 0] => fail!(BAD_GL_CONTEXT, "there is neither CL_EGL_DISPLAY_KHR nor CL_GLX_DISPLAY_KHR"),
        [_, _, _, 0, 0] => fail!(CL_INVALID_OPERATION, "there is both CL_EGL_DISPLAY_KHR and CL_GLX_DISPLAY_KHR"),
        _ => fail!(CL_INVALID_OPERATION, "Linux has neither WGL nor CGL: use EGL or GLX"),
    };
    ensure!(context != 0, BAD_GL_CONTEXT, "CL_GL_CONTEXT_KHR is null: is a context of that display current?");
    Ok(Some(ProgramContext { binding, display, context }))
}

#[allow(unsafe_code)]
fn join(shared: ProgramContext) -> Result<ShareGroup> {
    // SAFETY: the program gave the display as an open connection.
    unsafe { ShareGroup::join(shared) }
}

pub fn clGetGLContextInfoKHR(
    properties: Properties<cl_context_properties>,
    name: cl_gl_context_info,
    query: Query,
) -> Result<()> {
    let Some(shared) = check_properties(&properties, CL_INVALID_VALUE)? else {
        fail!(BAD_GL_CONTEXT, "the properties name no OpenGL context");
    };
    join(shared)?;
    match name {
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR | CL_DEVICES_FOR_GL_CONTEXT_KHR => {
            query.value(Device::of_type(CL_DEVICE_TYPE_DEFAULT)?.give())
        }
        _ => query.unknown(name),
    }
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
