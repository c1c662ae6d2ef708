//! Lets a check stand around the callbacks that a program registers.
//!
//! The driver is given our function and a box, which holds the check's closure and the program's function and data.
//! The specification has each of these callbacks called once, and that call frees the box.
#![allow(unsafe_code)]

use std::cell::Cell;

use clarify_api::sys::*;
use clarify_api::{Result, catch_panic};

use crate::calls::clSetEventCallback;
use crate::{Arguments, Call};

/// Forwards the registration so that the driver calls `around`, with the event's status and the program's callback.
pub fn around_event<F>(call: Call<'_, clSetEventCallback>, around: F) -> Result<()>
where
    F: FnOnce(cl_int, &dyn Fn()) + Send + 'static,
{
    type Registered<F> = (F, unsafe extern "C" fn(cl_event, cl_int, *mut c_void), *mut c_void);

    unsafe extern "C" fn called<F: FnOnce(cl_int, &dyn Fn())>(event: cl_event, status: cl_int, boxed: *mut c_void) {
        // SAFETY: this is the box that was registered, and the only call for it.
        let (around, notify, data) = *unsafe { Box::from_raw(boxed.cast::<Registered<F>>()) };
        // SAFETY: the program's function gets what the driver would have given it.
        run_once(|run| around(status, run), || unsafe { notify(event, status, data) });
    }

    let Some(notify) = call.notify else { return call.forward() };
    let registered: Registered<F> = (around, notify, call.data);
    // SAFETY: `called` takes such a box.
    unsafe { register(call, registered, |data| clSetEventCallback { notify: Some(called::<F>), data, ..*call }) }
}

/// The same for a destructor callback. `with` gives the call's arguments with another function and data.
///
/// # Safety
/// `program` is the function and data of `call`, and `with` changes nothing else.
pub unsafe fn around_destructor<A, F>(
    call: Call<'_, A>,
    program: (ObjectCallback, *mut c_void),
    with: impl FnOnce(ObjectCallback, *mut c_void) -> A,
    around: F,
) -> Result<()>
where
    A: Arguments<Value = ()>,
    F: FnOnce(&dyn Fn()) + Send + 'static,
{
    type Registered<F> = (F, unsafe extern "C" fn(*mut c_void, *mut c_void), *mut c_void);

    unsafe extern "C" fn called<F: FnOnce(&dyn Fn())>(object: *mut c_void, boxed: *mut c_void) {
        // SAFETY: this is the box that was registered, and the only call for it.
        let (around, notify, data) = *unsafe { Box::from_raw(boxed.cast::<Registered<F>>()) };
        // SAFETY: the program's function gets what the driver would have given it.
        run_once(around, || unsafe { notify(object, data) });
    }

    let (Some(notify), data) = program else { return call.forward() };
    let registered: Registered<F> = (around, notify, data);
    // SAFETY: `called` takes such a box.
    unsafe { register(call, registered, |data| with(Some(called::<F>), data)) }
}

/// # Safety
/// `arguments` are those of `call`, with a function that takes a box of `T`.
unsafe fn register<A: Arguments<Value = ()>, T>(
    call: Call<'_, A>,
    registered: T,
    arguments: impl FnOnce(*mut c_void) -> A,
) -> Result<()> {
    let boxed = Box::into_raw(Box::new(registered));
    // SAFETY: as the caller promises.
    let reply = unsafe { call.forward_with(arguments(boxed.cast())) };
    // SAFETY: a driver that refuses a callback never calls it.
    reply.inspect_err(|_| drop(unsafe { Box::from_raw(boxed) }))
}

/// The program's callback runs once, even if the check panics.
fn run_once(around: impl FnOnce(&dyn Fn()), callback: impl FnOnce()) {
    let callback = Cell::new(Some(callback));
    let run = || callback.take().into_iter().for_each(|callback| callback());
    _ = catch_panic(|| around(&run));
    run();
}
