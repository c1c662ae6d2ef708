//! The program's callbacks, as closures.
#![allow(unsafe_code)]

use std::ptr;

use clarify_api::sys::*;
use clarify_api::{RawHandle, Result, UserData, ensure, error};

use crate::context::{Callback, Listener};

pub fn required<F>(function: Option<F>) -> Result<F> {
    function.ok_or_else(|| error!(CL_INVALID_VALUE, "the function is null"))
}

pub fn check_optional<F>(function: Option<F>, data: UserData) -> Result<()> {
    ensure!(function.is_some() || data.pointer().is_null(), CL_INVALID_VALUE, "there is user data but no callback");
    Ok(())
}

/// Tells `function` of `object`.
pub fn bind(function: ObjectCallback, object: RawHandle, data: UserData) -> Option<Callback> {
    let (function, object) = (function?, object.expose_provenance());
    // SAFETY: the program gave the function to be called with these arguments.
    Some(Box::new(move || unsafe { function(ptr::with_exposed_provenance_mut(object), data.pointer()) }))
}

pub fn listener(function: ContextNotify, data: UserData) -> Option<Listener> {
    let function = function?;
    Some(Box::new(move |reason| {
        let text = format!("{reason}\0");
        // SAFETY: the program gave the function to be called with a string, optional bytes and its data.
        unsafe { function(text.as_ptr().cast(), ptr::null(), 0, data.pointer()) }
    }))
}
