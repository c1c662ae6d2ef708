//! Which condition a call failed. The built-in device says so itself; over another driver the common ones are worked
//! out from the arguments and the table of objects.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use clarify_api::conditions::*;
use clarify_api::sys::*;
use clarify_api::{Error, FromC, List, RawHandle, Result, ensure};
use itertools::Itertools;

use super::as_call;
use crate::calls::*;
use crate::objects::{self, Object};
use crate::{Arguments, Beneath, Call, Parameter};

pub fn failed_condition<A: Arguments>(call: &Call<'_, A>, error: &Error) -> Option<String> {
    if !error.reason.is_empty() {
        return error.reason.lines().next().map(str::to_owned);
    }
    macro_rules! try_each {
        ($($name:ident => $conditions:expr,)*) => {
            [$(as_call::<$name>(&**call).and_then($conditions),)* shared_conditions(&**call)]
        };
    }
    let beneath = call.beneath;
    let verdicts = try_each! {
        clEnqueueNDRangeKernel => |call| launch(beneath, call, error.code),
        clSetKernelArg => |call| argument(call, error.code),
        clCreateKernel => |call| kernel_name(beneath, call),
        clCreateBuffer => |call| buffer(beneath, call.context, call.flags, call.size, call.host),
        clCreateBufferWithProperties => |call| buffer(beneath, call.context, call.flags, call.size, call.host),
        clEnqueueReadBuffer => |call| transfer(call.buffer, call.offset, call.size, HostAccess::READ),
        clEnqueueWriteBuffer => |call| transfer(call.buffer, call.offset, call.size, HostAccess::WRITE),
        clEnqueueMapBuffer => |call| match map_access(call.flags) {
            Ok(access) => transfer(call.buffer, call.offset, call.size, access),
            Err(error) => Some(Err(error)),
        },
        clEnqueueFillBuffer => |call| range(call.buffer, call.offset, call.size),
        clEnqueueCopyBuffer => |call| {
            let source = range(call.source, call.source_offset, call.size)?;
            Some(source.and(range(call.target, call.target_offset, call.size)?))
        },
        clEnqueueReadImage => |call| region(call.image, call.origin, call.region),
        clEnqueueWriteImage => |call| region(call.image, call.origin, call.region),
    };
    let found = verdicts.into_iter().filter_map(|verdict| verdict?.err()).find(|found| found.code == error.code);
    found.map(|found| found.reason).or_else(|| lacking_room(call)).or_else(|| lacking_profile(call))
}

/// The log of a build, or else the call's values.
pub fn notes<A: Arguments>(call: &Call<'_, A>, error: &Error) -> Vec<String> {
    let program = match error.code {
        CL_BUILD_PROGRAM_FAILURE => as_call(&**call).map(|call: &clBuildProgram| call.program),
        CL_COMPILE_PROGRAM_FAILURE => as_call(&**call).map(|call: &clCompileProgram| call.program),
        CL_LINK_PROGRAM_FAILURE => Some(error.object()).filter(|program| !program.is_null()),
        _ => None,
    };
    if let Some(program) = program {
        return build_logs(call.beneath, program);
    }
    let mut values = Vec::new();
    call.parameters(|group| values.extend(group.iter().filter_map(shown_value)));
    if values.is_empty() { values } else { vec![format!("called with {}", values.join(", "))] }
}

fn shown_value(parameter: &Parameter<'_>) -> Option<String> {
    let handle = parameter.get::<RawHandle>().filter(|_| parameter.c_type.starts_with("cl_"));
    let object = handle.and_then(|handle| match objects::find(handle) {
        None if handle.is_null() => Some("NULL".to_owned()),
        found => found.map(|object| object.to_string()),
    });
    // `queue = queue 1` would say the same twice.
    if object.as_ref().is_some_and(|object| object.starts_with(parameter.name)) {
        return object;
    }
    let number = parameter.get::<usize>().or(parameter.get::<cl_uint>().map(|number| number as usize));
    // The headers give the names of queries in hexadecimal.
    let number = number.map(|it| if parameter.name == "name" { format!("{it:#x}") } else { it.to_string() });
    let flags = parameter.get::<cl_bitfield>().map(|flags| format!("{flags:#x}"));
    let name = match parameter.name {
        "name" => "param_name",
        "room" => "param_value_size",
        "waits" => "num_events_in_wait_list",
        "dimensions" => "work_dim",
        name => name,
    };
    Some(format!("{name} = {}", object.or(number).or(flags)?))
}

fn build_logs(beneath: &Beneath, program: cl_program) -> Vec<String> {
    let devices = beneath.program_info(program, CL_PROGRAM_DEVICES).map(|info| info.handles()).unwrap_or_default();
    let name = CL_PROGRAM_BUILD_LOG;
    let log = |device| {
        beneath.query(|room, answer, size| clGetProgramBuildInfo { program, device, name, room, answer, size })
    };
    let logs = devices.into_iter().flat_map(log).map(|log| log.string()).filter(|log| !log.trim().is_empty());
    logs.unique().map(|log| format!("the build log:\n{}", log.trim_end())).collect()
}

/// What is wrong if a query is supported, but its answer does not fit.
pub fn lacking_room<A: Arguments>(call: &Call<'_, A>) -> Option<String> {
    let mut needed = 0;
    macro_rules! ask_for_size {
        ($($name:ident)*) => {None$(.or_else(|| as_call(&**call).and_then(|&query: &$name| {
            let only_size = $name { room: 0, answer: ptr::null_mut(), size: &raw mut needed, ..query };
            // SAFETY: it is the program's query, with a place for the size and none for the answer.
            unsafe { call.beneath.call(only_size) }.ok().map(|()| query.room)
        })))*};
    }
    let room = ask_for_size!(clGetPlatformInfo clGetDeviceInfo clGetContextInfo clGetCommandQueueInfo clGetMemObjectInfo
        clGetImageInfo clGetSamplerInfo clGetProgramInfo clGetProgramBuildInfo clGetKernelInfo clGetKernelArgInfo
        clGetKernelWorkGroupInfo clGetEventInfo clGetEventProfilingInfo)?;
    (room < needed).then(|| format!("the answer has {needed} bytes, but there is room for {room}"))
}

/// Why a command has no times, if the program could have known.
pub fn lacking_profile<A: Arguments>(call: &Call<'_, A>) -> Option<String> {
    let event = as_call::<clGetEventProfilingInfo>(&**call)?.event;
    let queue = objects::find(event)?.event()?.queue.clone()?;
    if queue.queue()?.properties() & CL_QUEUE_PROFILING_ENABLE == 0 {
        return Some(format!("{queue} was created without CL_QUEUE_PROFILING_ENABLE"));
    }
    let name = CL_EVENT_COMMAND_EXECUTION_STATUS;
    let status = call.beneath.query(|room, answer, size| clGetEventInfo { event, name, room, answer, size }).ok()?;
    (status.value::<cl_int>().ok()? > CL_COMPLETE).then(|| "the command is not complete".to_owned())
}

/// Absent if the facts to judge by are.
type Verdict = Option<Result<()>>;

fn require(holds: bool, code: cl_int, reason: impl FnOnce() -> String) -> Result<()> {
    ensure!(holds, code, "{}", reason());
    Ok(())
}

/// A call's wait list is well formed, and its objects share a context.
fn shared_conditions(arguments: &impl Arguments) -> Verdict {
    let (mut named, mut verdict) = (Vec::<Arc<Object>>::new(), Ok(()));
    arguments.parameters(|group| {
        named.extend(group[0].get().filter(|_| group[0].c_type.starts_with("cl_")).and_then(objects::find));
        if let [count, list @ Parameter { name: "wait_list", .. }, ..] = group
            && let Some(list) = count.get::<cl_uint>().zip(list.get::<*const cl_event>())
        {
            // SAFETY: they are the program's arguments.
            match unsafe { List::from_c(list) }.optional("wait list") {
                Ok(events) => named.extend(events.iter().copied().filter_map(objects::find)),
                Err(error) => verdict = Err(error.with_code(CL_INVALID_EVENT_WAIT_LIST)),
            }
        }
    });
    let members = named.iter().filter_map(|object| Some((object, object.context.as_ref()?)));
    let strangers = members.tuple_windows().find(|((_, first), (_, second))| first.id != second.id);
    Some(verdict.and(strangers.map_or(Ok(()), |((a, a_context), (b, b_context))| {
        Err(Error::new(CL_INVALID_CONTEXT, format!("{a} belongs to {a_context}, but {b} to {b_context}")))
    })))
}

fn launch(beneath: &Beneath, call: &clEnqueueNDRangeKernel, code: cl_int) -> Verdict {
    let (object, device) = (objects::find(call.kernel)?, objects::find(call.queue)?.queue()?.device());
    if code == CL_INVALID_KERNEL_ARGS {
        let index = object.kernel()?.arguments().iter().position(Option::is_none)?;
        return Some(Err(Error::new(code, format!("argument {index} of {object} is not set"))));
    }
    let kernel = call.kernel;
    let ask = |name| {
        beneath.query(|room, answer, size| clGetKernelWorkGroupInfo { kernel, device, name, room, answer, size })
    };
    let required = ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).ok()?.value::<[usize; 3]>().ok()?;
    let sides = beneath.device_info(device, CL_DEVICE_MAX_WORK_ITEM_SIZES).ok()?.value().ok()?;
    let limits = GroupLimits {
        items: ask(CL_KERNEL_WORK_GROUP_SIZE).ok()?.value().ok()?,
        // Drivers differ on which code a long side gets, if the group is too large as well.
        sides: if code == CL_INVALID_WORK_ITEM_SIZE { sides } else { [usize::MAX; 3] },
        required: (required != [0; 3]).then_some(required),
        uniform: true,
    };
    // SAFETY: they are the program's arguments.
    Some(unsafe { WorkSizes::from_c((call.dimensions, call.offset, call.global, call.local)) }.check(&limits).map(drop))
}

fn argument(call: &clSetKernelArg, code: cl_int) -> Verdict {
    let (object, index) = (objects::find(call.kernel)?, call.index);
    let count = object.kernel()?.arguments().len();
    let reason = match code {
        CL_INVALID_ARG_INDEX => format!("there is no argument {index}: {object} has {count}, counted from 0"),
        CL_INVALID_ARG_SIZE => format!("argument {index} of {object} does not take {} bytes", call.size),
        CL_INVALID_ARG_VALUE if call.value.is_null() => format!("argument {index} of {object} needs a value"),
        CL_INVALID_MEM_OBJECT => format!("argument {index} of {object} takes a cl_mem, and the value is not one"),
        _ => return None,
    };
    Some(Err(Error::new(code, reason)))
}

fn kernel_name(beneath: &Beneath, call: &clCreateKernel) -> Verdict {
    let Ok(names) = beneath.program_info(call.program, CL_PROGRAM_KERNEL_NAMES) else {
        return Some(Err(Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built")));
    };
    // SAFETY: it is the program's string.
    let name = String::from_utf8_lossy(unsafe { FromC::from_c(call.name) });
    let reason = format!("the program has no kernel `{name}`, only: {}", names.string().replace(';', ", "));
    Some(Err(Error::new(CL_INVALID_KERNEL_NAME, reason)))
}

fn buffer(beneath: &Beneath, context: cl_context, flags: cl_mem_flags, size: usize, host: *mut c_void) -> Verdict {
    let name = CL_CONTEXT_DEVICES;
    let devices = beneath.query(|room, answer, size| clGetContextInfo { context, name, room, answer, size }).ok()?;
    let limit = |device| beneath.device_info(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)?.value::<cl_ulong>();
    let most = devices.handles().into_iter().flat_map(limit).max()?;
    let reason = || format!("the size is {size} bytes, but must be 1 to {most}");
    let fits = require((1..=most).contains(&(size as cl_ulong)), CL_INVALID_BUFFER_SIZE, reason);
    Some(fits.and(check_memory_flags(flags)).and(check_host_pointer(flags, host)))
}

fn range(buffer: cl_mem, offset: usize, size: usize) -> Verdict {
    let object = objects::find(buffer)?;
    let length = object.memory()?.size;
    let reason = || match size {
        0 => "the size is 0".to_owned(),
        _ => format!("{size} bytes at offset {offset} do not fit in {object}, which has {length} bytes"),
    };
    Some(require((1..=length.saturating_sub(offset)).contains(&size), CL_INVALID_VALUE, reason))
}

fn transfer(buffer: cl_mem, offset: usize, size: usize, access: HostAccess) -> Verdict {
    Some(range(buffer, offset, size)?.and(access.check(objects::find(buffer)?.memory()?.flags)))
}

fn region(image: cl_mem, origin: *const usize, region: *const usize) -> Verdict {
    // SAFETY: they are the program's arguments.
    Some(objects::find(image)?.memory()?.image?.rect(unsafe { FromC::from_c((origin, region)) }).map(drop))
}
