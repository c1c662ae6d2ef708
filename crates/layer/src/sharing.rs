//! The rules for objects that are shared with OpenGL or EGL: `unacquired-gl-object` and `unreleased-gl-object`.
//!
//! These go by the order of the calls. The rules of order take an acquisition and a release for writes, and so find a
//! use that is enqueued between the two but may not run there.

use std::sync::Arc;

use clarify_api::Result;
use clarify_api::footprint::Touch;
use clarify_api::sys::{CL_MAP_READ, cl_mem};
use clarify_report::Rule;
use parking_lot::Mutex;

use crate::calls::clReleaseMemObject;
use crate::command::{Command, Enqueued, Work};
use crate::directions::Uses;
use crate::objects::{self, Object};
use crate::{Beneath, Call, CallSite, Check, Onward, Reply, Report, directions, order};

const RELEASE_FIRST: &str = "enqueue clEnqueueReleaseGLObjects after the last command that uses it, and wait for that";

pub struct SharedWithGl;

/// Kept with each shared object.
#[derive(Clone, Default)]
enum Owner {
    #[default]
    GlFromTheStart,
    OpenCl {
        acquired: CallSite,
        writer: Option<User>,
    },
    GlSince(CallSite),
}

/// A command that uses a shared object.
#[derive(Clone)]
struct User {
    call: &'static str,
    kernel: Option<String>,
    site: CallSite,
}

impl User {
    fn name(&self) -> String {
        self.kernel.as_ref().map_or_else(|| self.call.to_owned(), |name| format!("kernel `{name}`"))
    }

    fn send(&self, report: Report, object: &Object) {
        self.kernel.iter().fold(report, Report::kernel).created(object).send();
    }
}

impl Check for SharedWithGl {
    fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
        match command.work {
            Work::Acquire(_) => return acquire(command, onward),
            Work::Release(_) => {
                let hand_back = |object| *owner_of(&object).lock() = Owner::GlSince(command.site);
                return onward.forward(command).inspect(|_| named(command).for_each(hand_back));
            }
            Work::Launch(kernel, _) => {
                _ = objects::find(kernel).inspect(|it| judge_launch(command, it, onward.beneath))
            }
            work => named(command).for_each(|object| judge(command, None, &object, writes(work, object.handle()))),
        }
        onward.forward(command)
    }

    fn clReleaseMemObject(&self, call: Call<'_, clReleaseMemObject>) -> Reply<clReleaseMemObject> {
        objects::find(call.memory).filter(|it| it.references() == 1).inspect(|it| judge_end(it, Some(call.site)));
        call.forward()
    }

    fn exiting(&self) {
        objects::held().iter().for_each(|object| judge_end(object, None));
    }
}

fn is_shared(object: &Arc<Object>) -> bool {
    object.root().0.memory().is_some_and(|memory| memory.shared_with_gl)
}

fn named<'a>(command: &Command<'a>) -> impl Iterator<Item = Arc<Object>> + use<'a> {
    command.work.objects().filter_map(objects::find).filter(is_shared)
}

fn owner_of(object: &Arc<Object>) -> &Mutex<Owner> {
    object.root().0.state()
}

fn writes(work: Work<'_>, object: cl_mem) -> bool {
    match work {
        Work::Transfer { to: target, .. } | Work::Fill(target) => target.object() == Some(object),
        Work::Map(_, flags) => flags != CL_MAP_READ,
        _ => false,
    }
}

/// The built-in device tells us if OpenGL changes one of the objects before its release.
fn acquire(command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
    let (acquired, taken): (_, Vec<_>) = (command.site, named(command).collect());
    let watched = taken.clone();
    let observer = move |changes: Option<&[Touch]>| {
        let has_changed =
            |object: &&Arc<Object>| changes.iter().copied().flatten().any(|it| it.memory == object.handle().addr());
        for object in watched.iter().filter(has_changed) {
            Report::error(Rule::UnreleasedGlObject, format!("OpenGL changes {object} while OpenCL has it acquired"))
                .at(acquired, "acquired here")
                .created(object)
                .help(format!("change it before this call, or {RELEASE_FIRST}"))
                .send();
        }
    };
    let enqueued = match objects::find(command.queue).and_then(|queue| order::footprints(&queue, onward.beneath)) {
        Some(footprints) => footprints.observe(observer, || onward.forward(command)),
        None => onward.forward(command),
    }?;
    for mut owner in taken.iter().map(|object| owner_of(object).lock()) {
        if !matches!(*owner, Owner::OpenCl { .. }) {
            *owner = Owner::OpenCl { acquired, writer: None };
        }
    }
    Ok(enqueued)
}

fn judge_launch(command: &Command<'_>, object: &Object, beneath: &Beneath) {
    let Some(kernel) = object.kernel() else { return };
    let shared = |(index, argument): (usize, &Option<objects::SetArgument>)| {
        Some((index, Arc::clone(argument.as_ref()?.value.object().filter(|object| is_shared(object))?)))
    };
    let arguments: Vec<_> = kernel.lock_arguments().iter().enumerate().filter_map(shared).collect();
    for (index, argument) in arguments {
        let directions = directions::of(object, beneath);
        if !directions.argument(index).is_empty() {
            let writes = argument.memory().is_some_and(|it| !(directions.of_memory(index, it) - Uses::READ).is_empty());
            judge(command, Some(&kernel.name), &argument, writes);
        }
    }
}

fn judge(command: &Command<'_>, kernel: Option<&str>, object: &Arc<Object>, writes: bool) {
    let user = || User { call: command.call, kernel: kernel.map(str::to_owned), site: command.site };
    let handed_back = match &mut *owner_of(object).lock() {
        Owner::OpenCl { writer, .. } => {
            *writer = writer.take().or_else(|| writes.then(user));
            return;
        }
        Owner::GlSince(site) => Some(*site),
        Owner::GlFromTheStart => None,
    };
    // The program may acquire the object later, and only then let the command go.
    if command.awaited().iter().any(|event| event.event().is_some_and(|event| event.is_user)) {
        return;
    }
    let message = format!("{} uses {object}, which is shared with OpenGL and is not acquired", user().name());
    let report = Report::error(Rule::UnacquiredGlObject, message).at(command.site, "used here");
    let report = handed_back.into_iter().fold(report, |report, site| report.at(site, "handed back to OpenGL here"));
    let help =
        "enqueue clEnqueueAcquireGLObjects before this command, and clEnqueueReleaseGLObjects after the last use";
    user().send(report.help(help), object.root().0);
}

/// The program drops its last reference to `object`, or else exits.
fn judge_end(object: &Arc<Object>, dropped: Option<CallSite>) {
    if !object.memory().is_some_and(|memory| memory.shared_with_gl) {
        return;
    }
    let Owner::OpenCl { acquired, writer: Some(writer) } = owner_of(object).lock().clone() else { return };
    let message = format!("{} writes {object}, which is never released to OpenGL", writer.name());
    let report = Report::warning(Rule::UnreleasedGlObject, message).at(acquired, "acquired here");
    let report = report.at(writer.site, "written here");
    let report = match dropped {
        Some(site) => report.at(site, "dropped here, while it is still acquired"),
        None => report.note("it is still acquired when the program exits"),
    };
    let note = "a driver that keeps a copy of its own never shows OpenGL what was written";
    writer.send(report.note(note).help(format!("{RELEASE_FIRST} before OpenGL uses it")), object);
}
