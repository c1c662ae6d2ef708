//! `blocking-in-callback`: an event or destructor callback makes a call that blocks, or that is expensive.
#![allow(unsafe_code)]

use std::cell::Cell;

use clarify_api::Result;
use clarify_report::Rule;

use crate::Check;
use crate::calls::*;
use crate::command::{Command, Enqueued};
use crate::{Call, CallSite, Onward, Reply, Report, callback};

#[derive(Clone, Copy)]
struct Callback {
    kind: &'static str,
    registered: CallSite,
}

thread_local! {
    /// The innermost callback that this thread is in.
    static INSIDE: Cell<Option<Callback>> = const { Cell::new(None) };
}

impl Callback {
    fn around(self, run: &dyn Fn()) {
        let outer = INSIDE.replace(Some(self));
        run();
        INSIDE.set(outer);
    }
}

/// Reports before the call is forwarded, since it may never return.
fn forbid(call: &str, site: CallSite, help: &str) {
    let Some(Callback { kind, registered }) = INSIDE.get() else { return };
    Report::error(Rule::BlockingInCallback, format!("{kind} callback calls {call}"))
        .at(site, "called inside the callback")
        .at(registered, "the callback was registered here")
        .note("a driver may run callbacks on the thread that completes its commands, or with its locks held")
        .help(help)
        .send();
}

const DO_NOT_WAIT: &str = "signal another thread to do the waiting, or enqueue without blocking, call clFlush and go on in the \
    new command's own callback";
const DO_NOT_BUILD: &str = "pass the call a function to notify (pfn_notify), or build on another thread";
const DO_NOT_CREATE: &str = "create it beforehand, or on another thread";

macro_rules! forbid {
    ($($name:ident $(unless $notify:ident)?: $help:ident,)*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            $(if call.$notify.is_some() {
                return call.forward();
            })?
            forbid(stringify!($name), call.site, $help);
            call.forward()
        }
    )*};
}

macro_rules! destructors {
    ($($name:ident)*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Result<()> {
            let callback = Callback { kind: "a destructor", registered: call.site };
            let with = |notify, data| $name { notify, data, ..*call };
            // SAFETY: these are the call's own function and data, and `with` changes only those.
            unsafe { callback::around_destructor(call, (call.notify, call.data), with, move |run| callback.around(run)) }
        }
    )*};
}

pub struct BlockingInCallback;

impl Check for BlockingInCallback {
    forbid! {
        clFinish: DO_NOT_WAIT,
        clWaitForEvents: DO_NOT_WAIT,
        clBuildProgram unless notify: DO_NOT_BUILD,
        clCompileProgram unless notify: DO_NOT_BUILD,
        clLinkProgram unless notify: DO_NOT_BUILD,
        clCreateContext: DO_NOT_CREATE,
        clCreateContextFromType: DO_NOT_CREATE,
        clCreateCommandQueue: DO_NOT_CREATE,
        clCreateCommandQueueWithProperties: DO_NOT_CREATE,
    }

    destructors!(clSetMemObjectDestructorCallback clSetContextDestructorCallback);

    fn clSetEventCallback(&self, call: Call<'_, clSetEventCallback>) -> Result<()> {
        let callback = Callback { kind: "an event", registered: call.site };
        callback::around_event(call, move |_, run| callback.around(run))
    }

    fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
        if command.blocking && INSIDE.get().is_some() {
            forbid(&format!("a blocking {}", command.call), command.site, DO_NOT_WAIT);
        }
        onward.forward(command)
    }
}
