//! Reports the calls that fail, less the probes and the consequences of faults that have been reported.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use clarify_api::sys::*;
use clarify_api::{Error, RawHandle, entry_points};
use clarify_report::{Rule, journal};
use parking_lot::Mutex;

use super::codes::code_name;
use super::withheld::{has_withheld_a_handle, note_failure, note_withheld};
use super::{around_every_call, as_call, conditions, kernels};
use crate::calls::*;
use crate::objects::{self, Object};
use crate::{Arguments, Call, Reply, Report, report};

/// The program has ended commands itself, by giving a user event a negative status.
static CANCELLED: AtomicBool = AtomicBool::new(false);
/// The latest finding for a kernel, and for a program, that the program may only have been asking about. It is sent
/// if the null handle is then used.
static ABSENT: Mutex<BTreeMap<&str, Report>> = Mutex::new(BTreeMap::new());

/// Kept with a program.
#[derive(Default)]
struct BuildFailed(AtomicBool);

pub struct Errors;

entry_points!(around_every_call, Errors);

impl Errors {
    fn around<A: Arguments>(call: Call<'_, A>) -> Reply<A> {
        if as_call(&*call).is_some_and(|call: &clSetUserEventStatus| call.status < 0) {
            CANCELLED.store(true, Ordering::Relaxed);
        }
        let (reply, is_explained) = report::watch_for_errors(|| call.forward());
        match &reply {
            Ok(_) => as_call(&*call).into_iter().for_each(|query| judge_status(query, call.site)),
            Err(error) => judge(&call, error, is_explained),
        }
        reply
    }
}

#[cold]
fn judge<A: Arguments>(call: &Call<'_, A>, error: &Error, is_explained: bool) {
    let objects = named_objects(&**call);
    if is_probe(call, error.code) {
        return;
    }
    if let Some(probe) = probe_behind(&**call) {
        probe.at(call.site, format!("{} is then given the null handle", A::NAME)).send();
        note_withheld();
    } else if !is_explained && !is_consequence(&objects, error.code) {
        let code = code_name(error.code);
        let message = match conditions::failed_condition(call, error) {
            Some(condition) => format!("{} fails with {code}: {condition}", A::NAME),
            None => format!("{} fails with {code}", A::NAME),
        };
        let report = Report::error(Rule::ApiError, message).at(call.site, format!("returns {}", error.code));
        let report = conditions::notes(call, error).into_iter().fold(report, Report::note);
        let kernels = objects.iter().flatten().filter_map(|object| object.kernel());
        let report = kernels.fold(report, |report, kernel| report.kernel(&kernel.name));
        match (A::NAME, error.code) {
            ("clCreateKernel", CL_INVALID_KERNEL_NAME) => return drop(ABSENT.lock().insert("cl_kernel", report)),
            // Only the driver can tell whether a cached binary is still good.
            ("clCreateProgramWithBinary", CL_INVALID_BINARY) => {
                return drop(ABSENT.lock().insert("cl_program", report));
            }
            _ => report.send(),
        }
    }
    note_failure(&**call);
    if matches!(A::NAME, "clBuildProgram" | "clCompileProgram") {
        objects.iter().flatten().for_each(|program| program.state::<BuildFailed>().0.store(true, Ordering::Relaxed));
    }
}

/// The finding that was held back for the call that gave one of these arguments its null handle.
fn probe_behind(arguments: &impl Arguments) -> Option<Report> {
    let mut probe = None;
    arguments.parameters(|group| {
        if probe.is_none() && group[0].get::<RawHandle>().is_some_and(|handle| handle.is_null()) {
            probe = ABSENT.lock().remove(group[0].c_type);
        }
    });
    probe
}

/// The object of each parameter that takes one, which is absent if the handle is null.
fn named_objects(arguments: &impl Arguments) -> Vec<Option<std::sync::Arc<Object>>> {
    let mut named = Vec::new();
    arguments.parameters(|group| {
        let is_object = |c_type: &str| c_type.starts_with("cl_") && !c_type.ends_with("_id");
        named.extend(group[0].get::<RawHandle>().filter(|_| is_object(group[0].c_type)).map(objects::find));
    });
    named
}

/// Whether the call is the way to find out if something is supported.
fn is_probe<A: Arguments>(call: &Call<'_, A>, code: cl_int) -> bool {
    let is_query = A::NAME.starts_with("clGet") && A::NAME != "clGetDeviceIDs" && A::NAME != "clGetPlatformIDs";
    match code {
        CL_DEVICE_NOT_FOUND | CL_PLATFORM_NOT_FOUND_KHR | CL_IMAGE_FORMAT_NOT_SUPPORTED => true,
        CL_INVALID_QUEUE_PROPERTIES | CL_KERNEL_ARG_INFO_NOT_AVAILABLE => true,
        CL_INVALID_OPERATION | CL_INVALID_GL_OBJECT | CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR => is_query,
        // Drivers differ on whether this is CL_DEVICE_TYPE_ALL.
        CL_INVALID_DEVICE_TYPE => {
            let kind = as_call(&**call).map(|call: &clGetDeviceIDs| call.kind);
            kind.or(as_call(&**call).map(|call: &clCreateContextFromType| call.kind)) == Some(cl_device_type::MAX)
        }
        CL_INVALID_COMMAND_QUEUE => as_call(&**call).is_some_and(|query: &clGetCommandQueueInfo| {
            query.name == CL_QUEUE_SIZE && objects::find(query.queue).is_some()
        }),
        CL_INVALID_VALUE => is_query && conditions::lacking_room(call).is_none(),
        CL_PROFILING_INFO_NOT_AVAILABLE => conditions::lacking_profile(call).is_none(),
        _ => false,
    }
}

fn is_consequence(named: &[Option<std::sync::Arc<Object>>], code: cl_int) -> bool {
    let mut objects = named.iter().flatten();
    match code {
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => CANCELLED.load(Ordering::Relaxed) || journal::has_failed(),
        CL_OUT_OF_RESOURCES | CL_COMPILER_NOT_AVAILABLE | CL_BUILD_PROGRAM_FAILURE => journal::has_failed(),
        CL_INVALID_PROGRAM_EXECUTABLE => objects.any(|object| object.state::<BuildFailed>().0.load(Ordering::Relaxed)),
        CL_INVALID_KERNEL_ARGS => objects.any(|object| kernels::has_refused_argument(object)),
        CL_INVALID_EVENT | CL_INVALID_EVENT_WAIT_LIST => has_withheld_a_handle(),
        _ => has_withheld_a_handle() && named.iter().any(Option::is_none),
    }
}

/// A query may be where the program learns that a command has failed.
fn judge_status(query: &clGetEventInfo, site: crate::CallSite) {
    if query.name != CL_EVENT_COMMAND_EXECUTION_STATUS || query.answer.is_null() {
        return;
    }
    // SAFETY: the driver has put a status there.
    let status = unsafe { query.answer.cast::<cl_int>().read_unaligned() };
    if status < 0
        && !is_consequence(&[], CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        && let Some(event) = objects::find(query.event)
    {
        Report::error(Rule::ApiError, format!("a command ends with {}", code_name(status)))
            .at(event.created, "enqueued here")
            .at(site, "the program learns of it here")
            .send();
    }
}
