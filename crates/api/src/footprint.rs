//! A private extension: the built-in device tells a layer which bytes a launch touched.
//!
//! Its one function asks about the calling thread's next launch, so that the launch itself stays an ordinary call,
//! which passes through whatever lies between the two. Only C types cross, since each may come from another build.
//!
//! An acquire of OpenGL's objects can be asked about too. The answer comes later: an object that OpenGL has changed
//! before its release.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::CStr;
use std::{mem, ptr, slice};

use crate::catch_panic;
use crate::sys::*;

pub const FUNCTION_NAME: &CStr = c"clObserveNextLaunchCLARIFY";

/// Some bytes that a launch touched.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    /// The handle of the object that owns the bytes, so never one made over another. It is 0 for SVM, and
    /// a program's for its variables, which count as lying end to end.
    pub memory: usize,
    /// Offsets into that object, by its own pitches if it is an image. For SVM they are addresses.
    pub start: usize,
    pub end: usize,
    pub usage: Usage,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Read,
    Written,
    /// Written by atomic operations.
    Updated,
}

/// Given a null list if the launch did not run.
type Notify = unsafe extern "C" fn(touches: *const Touch, count: usize, data: usize);
type ObserveNextLaunch = unsafe extern "C" fn(Option<Notify>, data: usize);

/// The extension, as a layer uses it.
#[derive(Clone, Copy)]
pub struct Footprints(ObserveNextLaunch);

impl Footprints {
    /// # Safety
    /// `address_of` answers as `clGetExtensionFunctionAddress` does.
    pub unsafe fn find(address_of: impl FnOnce(&CStr) -> *mut c_void) -> Option<Self> {
        // SAFETY: the answer is null, or the function of that name.
        unsafe { mem::transmute::<*mut c_void, Option<ObserveNextLaunch>>(address_of(FUNCTION_NAME)) }.map(Self)
    }

    /// Calls `observer` once, on any thread, about the launch that `enqueue` makes and before its event ends: with what
    /// it touched, or with `None` if it was refused or did not run.
    pub fn observe<F, T>(self, observer: F, enqueue: impl FnOnce() -> T) -> T
    where
        F: FnOnce(Option<&[Touch]>) + Send + 'static,
    {
        unsafe extern "C" fn notify<F: FnOnce(Option<&[Touch]>)>(touches: *const Touch, count: usize, data: usize) {
            // SAFETY: this is the one call, with the box from below.
            let observer = unsafe { Box::from_raw(ptr::with_exposed_provenance_mut::<F>(data)) };
            // SAFETY: a list that is not null has `count` entries.
            let touches = (!touches.is_null()).then(|| unsafe { slice::from_raw_parts(touches, count) });
            _ = catch_panic(|| observer(touches));
        }
        // SAFETY: `notify` expects this box, which may be sent to any thread.
        unsafe { self.0(Some(notify::<F>), Box::into_raw(Box::new(observer)).expose_provenance()) };
        let result = enqueue();
        // SAFETY: it only withdraws the request, if no launch has taken that.
        unsafe { self.0(None, 0) };
        result
    }
}

/// Someone who waits for a footprint, as the device sees them. Dropping it tells them that there is none.
pub struct Observer {
    notify: Notify,
    data: usize,
}

thread_local! {
    // Without a destructor it is still there for exit handlers.
    static REQUEST: Cell<Option<(Notify, usize)>> = const { Cell::new(None) };
}

impl Observer {
    /// What the device answers when asked for [`FUNCTION_NAME`].
    pub fn function() -> *mut c_void {
        unsafe extern "C" fn observe_next_launch(notify: Option<Notify>, data: usize) {
            drop(Observer::take());
            REQUEST.set(notify.map(|notify| (notify, data)));
        }
        observe_next_launch as ObserveNextLaunch as *mut c_void
    }

    /// Whoever asked about the launch that this thread is making.
    pub fn take() -> Option<Self> {
        REQUEST.take().map(|(notify, data)| Self { notify, data })
    }

    pub fn tell(self, touches: &[Touch]) {
        let observer = mem::ManuallyDrop::new(self);
        // SAFETY: the function was given to be called once, with a list and its data.
        unsafe { (observer.notify)(touches.as_ptr(), touches.len(), observer.data) }
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        // SAFETY: the function was given to be called once, and `tell` has not.
        unsafe { (self.notify)(ptr::null(), 0, self.data) }
    }
}
