//! How a call travels from the program through the checks to the driver.
#![allow(unsafe_code)]

mod check;

use std::ops::Deref;
use std::sync::OnceLock;

use clarify_api::sys::cl_event;
use clarify_api::{Dispatch, Result, guarded, record_panics};
use clarify_report::journal;

use crate::calls::{Reply, event_place};
use crate::command::{Command, Enqueued};
use crate::owned::Owned;
use crate::{Beneath, CallSite, exit, objects};
pub(crate) use check::SHELLS;
pub use check::{Arguments, Check};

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
        exit::watch(tell_of_exit);
        Layer { follows_objects: checks.iter().any(|check| check.follows_objects()), checks, beneath }
    });
    &SHELLS
}

/// For what outlives a call. Nothing of the layer runs before it is stacked.
pub(crate) fn beneath() -> &'static Beneath {
    &LAYER.get().expect("the layer is stacked").beneath
}

/// None until the layer is stacked.
pub(crate) fn checks() -> &'static [Box<dyn Check>] {
    LAYER.get().map_or(&[], |layer| &layer.checks)
}

fn tell_of_exit() {
    checks().iter().for_each(|check| check.exiting());
}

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

impl<A: Arguments<Value = ()>> Call<'_, A> {
    /// Forwards a command with the arguments that `with` makes of a place for its event, and gives that event.
    ///
    /// # Safety
    /// As for [`Call::forward_with`].
    pub(crate) unsafe fn forward_for_event(self, with: impl FnOnce(*mut cl_event) -> A) -> Result<Owned> {
        let (mut own, given) = (std::ptr::null_mut(), event_place(&*self));
        // SAFETY: as the caller promises, and a success fills the place.
        unsafe {
            let place = given.unwrap_or(&raw mut own);
            self.forward_with(with(place))?;
            Ok(if given.is_some() { Owned::retained_event(place.read_unaligned()) } else { Owned::event(own) })
        }
    }
}

/// # Safety
/// The arguments keep the specification's promises about pointers.
unsafe fn enter<A: Arguments>(arguments: A) -> Reply<A> {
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

/// The rest of a command's way down.
pub struct Onward<'a> {
    pub(crate) later_checks: &'a [Box<dyn Check>],
    pub(crate) call: &'a mut dyn FnMut() -> Result<Enqueued>,
    pub beneath: &'a Beneath,
}

impl Onward<'_> {
    pub fn forward(self, command: &Command<'_>) -> Result<Enqueued> {
        match self.later_checks.split_first() {
            Some((check, later_checks)) => check.enqueue(command, Onward { later_checks, ..self }),
            None => (self.call)(),
        }
    }
}
