//! How a call travels from the program through the checks to the driver.
#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Deref;
use std::sync::OnceLock;

use clarify_api::sys::*;
use clarify_api::{Dispatch, Error, RawHandle, Result, guarded, record_panics, take_last_failure};
use clarify_report::journal;

use crate::calls::SHELLS;
use crate::{Beneath, CallSite, Check, exit, objects};

struct Layer {
    checks: Vec<Box<dyn Check>>,
    beneath: Beneath,
    /// Whether a check keeps the table of objects, and so wants to know where calls come from.
    follows_objects: bool,
}

/// A C entry point has no state of its own, so a library holds one layer.
static LAYER: OnceLock<Layer> = OnceLock::new();

/// Puts `checks` on top of `beneath`, and gives the table that leads into them. Only the first stacking counts.
pub fn stack(checks: Vec<Box<dyn Check>>, beneath: Beneath) -> &'static Dispatch {
    LAYER.get_or_init(|| {
        record_panics(|message| journal::failure(message));
        exit::watch();
        Layer { follows_objects: checks.iter().any(|check| check.follows_objects()), checks, beneath }
    });
    &SHELLS
}

/// For what outlives a call. Nothing of the layer runs before it is stacked.
pub(crate) fn beneath() -> &'static Beneath {
    &LAYER.get().expect("the layer is stacked").beneath
}

pub(crate) fn tell_of_exit() {
    LAYER.get().into_iter().flat_map(|layer| &layer.checks).for_each(|check| check.exiting());
}

/// One argument of any call.
pub struct Parameter<'a> {
    pub name: &'static str,
    /// The name of its type, or of what it points to. To Rust all handles have one type.
    pub c_type: &'static str,
    pub value: &'a dyn Any,
}

impl Parameter<'_> {
    pub fn get<T: Copy + 'static>(&self) -> Option<T> {
        self.value.downcast_ref().copied()
    }
}

pub(crate) const fn last_word(text: &str) -> &str {
    let mut start = text.len();
    while start > 0 && !text.as_bytes()[start - 1].is_ascii_whitespace() {
        start -= 1;
    }
    text.split_at(start).1
}

/// Where a command's event goes, if the caller wants it.
pub fn event_place(arguments: &impl Arguments) -> Option<*mut cl_event> {
    let mut place = None;
    arguments.parameters(|group| {
        if let Some(last @ Parameter { name: "event", .. }) = group.last() {
            place = last.get::<*mut cl_event>();
        }
    });
    place.filter(|place| !place.is_null())
}

/// The arguments of one entry point, less the place for its status.
pub trait Arguments: Copy + 'static {
    const NAME: &'static str;
    /// What the call gives if it succeeds: nothing, or a handle or pointer.
    type Value: 'static;

    /// # Safety
    /// The arguments keep the specification's promises about pointers.
    unsafe fn call_through(self, table: &Dispatch) -> Reply<Self>;

    /// Visits the arguments in order. Those that belong together, such as a count and its list, come as one group.
    fn parameters(&self, visit: impl FnMut(&[Parameter<'_>]));

    /// Calls the method that `check` has for this entry point.
    fn offer(call: Call<'_, Self>, check: &dyn Check) -> Reply<Self>;
}

/// How a call ended. An error has a reason if the driver gave one.
pub type Reply<A> = Result<<A as Arguments>::Value>;

/// A call on its way down, which reads as its arguments. A check that returns without forwarding it refuses it.
#[derive(Clone, Copy)]
pub struct Call<'a, A> {
    arguments: A,
    pub(crate) later_checks: &'a [Box<dyn Check>],
    pub beneath: &'a Beneath,
    pub site: CallSite,
    /// Whether the command's event belongs in the table. One that only a check asks for does not.
    gives_event: bool,
}

impl<A> Deref for Call<'_, A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.arguments
    }
}

impl<A: Arguments> Call<'_, A> {
    /// Passes the call to the later checks, and so to the driver.
    pub fn forward(self) -> Reply<A> {
        // SAFETY: whoever made this call promised it.
        unsafe { self.forward_with(self.arguments) }
    }

    /// As [`Call::forward`], with other arguments.
    ///
    /// # Safety
    /// They keep the specification's promises about pointers.
    pub unsafe fn forward_with(self, arguments: A) -> Reply<A> {
        match self.later_checks.split_first() {
            Some((check, later_checks)) => A::offer(Call { arguments, later_checks, ..self }, &**check),
            None => {
                // SAFETY: as the caller promises.
                let value = unsafe { self.beneath.call(arguments) }?;
                if let Some(place) = event_place(&arguments).filter(|_| self.gives_event) {
                    // SAFETY: the call succeeded, so the driver has put an event there.
                    objects::add_command_event(unsafe { place.read_unaligned() }, &arguments, self.site);
                }
                Ok(value)
            }
        }
    }
}

/// # Safety
/// The arguments keep the specification's promises about pointers.
pub(crate) unsafe fn enter<A: Arguments>(arguments: A) -> Reply<A> {
    guarded(
        A::NAME,
        |message| journal::failure(message),
        || {
            let layer = LAYER.get().expect("the shells are given out only after stacking");
            let Layer { checks, beneath, follows_objects } = layer;
            let site = if *follows_objects { CallSite::capture() } else { CallSite::UNKNOWN };
            let gives_event = *follows_objects && event_place(&arguments).is_some();
            let reply = Call { arguments, later_checks: checks, beneath, site, gives_event }.forward();
            reply.inspect_err(|error| checks.iter().for_each(|check| check.failed(A::NAME, error)))
        },
    )
}

/// What a C entry point returns.
pub trait Answer {
    type Value;

    /// `status` holds what the call gave as its status, if it has a parameter for that.
    fn into_reply(self, status: &[cl_int]) -> Result<Self::Value>;
}

impl Answer for () {
    type Value = ();

    fn into_reply(self, _: &[cl_int]) -> Result<()> {
        Ok(())
    }
}

impl Answer for cl_int {
    type Value = ();

    fn into_reply(self, _: &[cl_int]) -> Result<()> {
        if self == CL_SUCCESS {
            return Ok(());
        }
        Err(take_last_failure().filter(|error| error.code == self).unwrap_or_else(|| Error::new(self, "")))
    }
}

impl Answer for RawHandle {
    type Value = RawHandle;

    fn into_reply(self, status: &[cl_int]) -> Result<RawHandle> {
        let status = status.first().copied().unwrap_or(CL_SUCCESS);
        status.into_reply(&[]).map(|()| self).map_err(|error| error.with_object(self))
    }
}
