//! What the list of entry points yields: C shells in a dispatch table, lookup by name, and exported symbols.
#![allow(unsafe_code)]

use std::any::Any;
use std::ptr;

use crate::sys::*;
use crate::{Dispatch, Error, RawHandle, Result, catch_panic, entry_points};

/// The dispatch table of the implementation in the module `$module`.
///
/// The module has a function for each entry point, under its C name; `extension(name)`, which answers those so
/// marked instead; `admit(version)`, which may refuse any call; `failed(name, first_handle, error)`, which is told of
/// errors; and `internal_failure(message)`, which is told of panics. The types of a function's parameters must describe
/// what the specification lets a caller pass, since the shell reads the caller's memory by them.
#[macro_export]
macro_rules! dispatch_table {
    ($module:path) => {
        $crate::entry_points!($crate::write_shells, $module)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! write_shells {
    (($module:path) $([$($mark:ident)?] $version:literal $name:ident($(($($argument:ident: $type:ty),+))*)
        [$($status:ident)?] -> $returned:ty;)*) => {{
        use $crate::sys::*;
        use $module as implementation;
        let mut table = $crate::EMPTY_TABLE;
        $($crate::entry!(table [$($mark)?] $name) = Some({
            unsafe extern "C" fn shell($($($argument: $type,)+)* $($status: *mut cl_int)?) -> $returned {
                let outcome = $crate::guarded(stringify!($name), implementation::internal_failure, || {
                    let outcome = implementation::admit($version).and_then(|()| {
                        $crate::write_shells!(@call [$($mark)?] implementation $name $(($($argument),+))*)
                    });
                    outcome.inspect_err(|error| {
                        let subject = $crate::first_handle(&[$($(&$argument,)+)*]);
                        implementation::failed(stringify!($name), subject, error)
                    })
                });
                // SAFETY: the caller passes null or a place for the status.
                unsafe { $crate::Returned::from_outcome(outcome, &[$($status)?]) }
            }
            shell
        });)*
        table
    }};
    (@call [extension] $module:ident $name:ident $($argument:tt)*) => {{
        let _ = ($($argument,)*);
        $module::extension(stringify!($name))
    }};
    (@call $mark:tt $module:ident $name:ident $($argument:tt)*) => {
        // SAFETY: the caller keeps the specification's promises about its pointers.
        $module::$name($(unsafe { $crate::FromC::from_c($argument) }),*)
    };
}

/// Defines every `cl*` symbol as a call through `$table`. Each also gets its `OPENCL_x.y` version if the crate's build
/// script sets `cfg(symbol_versions)`, having given the linker a script that declares them.
#[macro_export]
macro_rules! export_entry_points {
    (@one $table:expr, [named] $($rest:tt)*) => {};
    (@one $table:expr, $mark:tt $version:literal $name:ident($(($($argument:ident: $type:ty),+))*) [$($status:ident)?]
        $returned:ty) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($($argument: $type,)+)* $($status: *mut cl_int)?) -> $returned {
            let entry = $table.$name.expect("dispatch tables are filled from the same list");
            // SAFETY: the caller's promises are passed on with its arguments.
            unsafe { entry($($($argument,)+)* $($status)?) }
        }
        #[cfg(symbol_versions)]
        std::arch::global_asm!(concat!(".symver ", stringify!($name), ", ", stringify!($name), "@@@OPENCL_", $version));
    };
    (($table:expr) $($mark:tt $version:literal $name:ident $parameters:tt $status:tt -> $returned:ty;)+) => {
        $($crate::export_entry_points! { @one $table, $mark $version $name $parameters $status $returned })+
    };
    ($table:expr) => {
        $crate::entry_points!($crate::export_entry_points, $table);
    };
}

macro_rules! find_by_name {
    (($table:ident, $wanted:ident) $($mark:tt $version:literal $name:ident $parameters:tt $status:tt
        -> $returned:ty;)*) => {
        match $wanted {
            $(stringify!($name) => $table.$name.map(|entry| entry as *mut c_void),)*
            _ => None,
        }
    };
}

/// The entry of `table` with this C name.
pub fn address_of(table: &Dispatch, name: &str) -> Option<*mut c_void> {
    entry_points!(find_by_name, table, name)
}

/// A call's first argument if that is a handle, or else null.
#[doc(hidden)]
pub fn first_handle(arguments: &[&dyn Any]) -> RawHandle {
    arguments.first().and_then(|first| first.downcast_ref()).copied().unwrap_or_default()
}

/// Runs the body of the entry point `call`. A panic is told to `internal_failure` and becomes an error.
pub fn guarded<T>(call: &str, internal_failure: fn(&str), body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_panic(body).unwrap_or_else(|panic| {
        let message = format!("{call} failed inside Clarify: {panic}");
        internal_failure(&message);
        Err(Error::new(CL_OUT_OF_RESOURCES, message))
    })
}

/// What a C function returns for a body that gives `T`.
pub trait Returned<T> {
    /// # Safety
    /// Each of `statuses` is null or writable.
    unsafe fn from_outcome(outcome: Result<T>, statuses: &[*mut cl_int]) -> Self;
}

impl Returned<()> for cl_int {
    unsafe fn from_outcome(outcome: Result<()>, _: &[*mut cl_int]) -> Self {
        outcome.map_or_else(Error::into_last_failure, |()| CL_SUCCESS)
    }
}

impl Returned<()> for () {
    unsafe fn from_outcome(outcome: Result<()>, _: &[*mut cl_int]) {
        if let Err(error) = outcome {
            error.into_last_failure();
        }
    }
}

impl Returned<*mut c_void> for *mut c_void {
    unsafe fn from_outcome(outcome: Result<*mut c_void>, statuses: &[*mut cl_int]) -> Self {
        let (object, code) = match outcome {
            Ok(object) => (object, CL_SUCCESS),
            Err(error) => (ptr::with_exposed_provenance_mut(error.object), error.into_last_failure()),
        };
        for status in statuses.iter().filter(|status| !status.is_null()) {
            // SAFETY: it is not null, so the caller has promised that it is writable.
            unsafe { status.write_unaligned(code) };
        }
        object
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_failure_and_an_error_code() {
        static TOLD: Mutex<String> = Mutex::new(String::new());
        let outcome = guarded::<()>("clFlush", |message| TOLD.lock().unwrap().push_str(message), || panic!("no {}", 1));
        // SAFETY: there is no place for a status.
        assert_eq!(unsafe { cl_int::from_outcome(outcome, &[]) }, CL_OUT_OF_RESOURCES);
        assert_eq!(*TOLD.lock().unwrap(), "clFlush failed inside Clarify: no 1");
        assert_eq!(crate::take_last_failure().unwrap().reason, *TOLD.lock().unwrap());
    }
}
