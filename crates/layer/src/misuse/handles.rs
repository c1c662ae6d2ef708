//! Refuses released and foreign handles, which a driver would read through.
#![allow(unsafe_code)]

use std::slice;

use clarify_api::sys::*;
use clarify_api::{Error, FromC, List, RawHandle, entry_points};
use clarify_report::{Rule, journal};

use super::{around_every_call, withheld};
use crate::objects::{self, Kind, Released, Standing, unseen};
use crate::{Arguments, Call, CallSite, Parameter, Reply, Report};

pub struct Handles;

entry_points!(around_every_call, Handles);

impl Handles {
    fn around<A: Arguments>(call: Call<'_, A>) -> Reply<A> {
        let mut verdict = Ok(());
        call.parameters(|group| {
            for (index, parameter) in group.iter().enumerate() {
                if let Some((kind, code)) = expected(parameter).filter(|_| verdict.is_ok()) {
                    verdict =
                        screen(&call, parameter, group[..index].last(), kind).map_err(|why| Error::new(code, why));
                }
            }
        });
        verdict.inspect_err(|_| withheld::note_failure(&*call))?;
        call.forward()
    }
}

/// What a parameter holds handles of, and the error for one that is not valid.
#[inline(always)]
fn expected(parameter: &Parameter<'_>) -> Option<(Kind, cl_int)> {
    Some(match parameter.c_type {
        "cl_context" => (Kind::Context, CL_INVALID_CONTEXT),
        "cl_command_queue" => (Kind::Queue, CL_INVALID_COMMAND_QUEUE),
        "cl_mem" => (Kind::Memory, CL_INVALID_MEM_OBJECT),
        "cl_sampler" => (Kind::Sampler, CL_INVALID_SAMPLER),
        "cl_program" => (Kind::Program, CL_INVALID_PROGRAM),
        "cl_kernel" => (Kind::Kernel, CL_INVALID_KERNEL),
        "cl_event" if parameter.name == "wait_list" => (Kind::Event, CL_INVALID_EVENT_WAIT_LIST),
        "cl_event" => (Kind::Event, CL_INVALID_EVENT),
        _ => return None,
    })
}

/// A list comes after its `count`. Places for results are passed over, and null is the driver's to judge.
fn screen<A: Arguments>(
    call: &Call<'_, A>,
    parameter: &Parameter<'_>,
    count: Option<&Parameter<'_>>,
    kind: Kind,
) -> Result<(), String> {
    let single = parameter.get::<RawHandle>();
    let handles = match (&single, count.and_then(Parameter::get::<cl_uint>).zip(parameter.get::<*const RawHandle>())) {
        (Some(handle), _) => slice::from_ref(handle),
        // SAFETY: they are the program's arguments.
        (None, Some(list)) => unsafe { List::from_c(list) }.items.unwrap_or_default(),
        (None, None) => &[],
    };
    for &handle in handles.iter().filter(|handle| !handle.is_null()) {
        let used = Use { call: A::NAME, site: call.site, kind, handle };
        let standing = objects::standing(handle);
        if let Standing::Usable(object) = &standing {
            object.note_use();
        }
        let Some(fault) = used.fault(&standing) else { continue };
        if !unseen::may_have_made(kind, &standing) {
            return Err(used.report(fault, parameter.name));
        }
        if matches!(standing, Standing::Released(released) if released.id.kind == kind) {
            journal::not_checked(
                "use-after-release: a released handle came back, and an extension may have made it anew",
            );
        }
        // If the driver cannot describe it, it will refuse the call too.
        let _ = objects::adopt(call.beneath, kind, handle, call.site);
    }
    Ok(())
}

struct Use {
    call: &'static str,
    site: CallSite,
    kind: Kind,
    handle: RawHandle,
}

enum BadHandle {
    Released(Released),
    /// With what the handle is instead, if anything.
    Foreign(Option<String>),
}

impl Use {
    fn fault(&self, standing: &Standing) -> Option<BadHandle> {
        match standing {
            Standing::Usable(object) if object.kind() != self.kind => {
                Some(BadHandle::Foreign(Some(object.to_string())))
            }
            // A handle that is only lent gives nothing to release.
            Standing::Usable(object) if object.references() == 0 && self.call.starts_with("clRelease") => {
                object.last_release().map(BadHandle::Released)
            }
            Standing::Usable(_) => None,
            Standing::Released(released) if released.id.kind == self.kind => Some(BadHandle::Released(*released)),
            Standing::Released(_) | Standing::Unknown => Some(BadHandle::Foreign(None)),
        }
    }

    #[cold]
    fn report(&self, fault: BadHandle, parameter: &str) -> String {
        let Self { call, site, kind, handle } = *self;
        let instead = match fault {
            BadHandle::Released(released) => {
                let is_release = call.starts_with("clRelease");
                let message = if is_release {
                    format!("{call} releases {released} once too often")
                } else {
                    format!("{call} is given {released}, which the program has released")
                };
                let report = after_release(&message, site, released);
                let help = "remove one of the releases, or retain the object once for each further owner";
                if is_release { report.help(help) } else { report }.send();
                return message;
            }
            BadHandle::Foreign(instead) => instead,
        };
        let (noun, one) = (kind.noun(), kind.one());
        let message = match &instead {
            Some(object) => format!("{call} is given {object} as `{parameter}`, which takes {one}"),
            None => format!("{call} is given {handle:p} as `{parameter}`, which is no {noun} of this process"),
        };
        // A call that fails leaves its result unset.
        if instead.is_some() || !withheld::has_withheld_a_handle() {
            let help = "check that the variable has been set, and that the object has not been released";
            Report::error(Rule::ApiError, &message).at(site, "Clarify refuses the call").help(help).send();
        }
        message
    }
}

pub(super) fn after_release(message: &str, site: CallSite, object: Released) -> Report {
    let (ended, help) = match object.id.kind {
        Kind::Svm => ("freed here", "free the allocation only once every command that uses it is complete"),
        _ => (
            "the last reference was released here",
            "release it after its last use, or give each owner a reference of its own with a retain",
        ),
    };
    Report::error(Rule::UseAfterRelease, message)
        .at(site, "used here")
        .at(object.released, ended)
        .at(object.created, format!("{object} was created here"))
        .help(help)
}
