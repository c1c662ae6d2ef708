//! For each entry point, a method of [`Check`] and a C shell.
#![allow(unsafe_code, non_snake_case)]

use clarify_api::sys::*;
use clarify_api::{Dispatch, EMPTY_TABLE, Error, Returned, entry_points};

use super::{Call, Onward, enter};
use crate::calls::*;
use crate::command::{Command, Enqueued};

/// The arguments of an entry point, as the chain carries them.
pub trait Arguments: EntryPoint {
    /// Calls the method that `check` has for this entry point.
    fn offer(call: Call<'_, Self>, check: &dyn Check) -> Reply<Self>;
}

macro_rules! write_checks {
    (() $($mark:tt $version:literal $name:ident($(($($argument:ident: $type:ty),+))*) [$($status:ident)?]
        -> $returned:ty;)*) => {
        /// One link of the chain. It has a method for each entry point, which by default passes the call on.
        pub trait Check: Send + Sync {
            $(fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
                call.forward()
            })*

            /// Shown each command, if a [`Decoder`](crate::Decoder) comes earlier in the chain.
            fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> clarify_api::Result<Enqueued> {
                onward.forward(command)
            }

            /// Told of every call that is about to return an error to the program.
            fn failed(&self, _call: &'static str, _error: &Error) {}

            /// Told when the queues have run dry, and all that has been found so far is wanted in the journal.
            fn settle(&self) {}

            /// Told when the process ends normally, after every exit handler. The driver's have run too, so it must
            /// not be called.
            fn exiting(&self) {}

            /// Whether this check keeps the table of objects. Without one that does, calls have no site.
            fn follows_objects(&self) -> bool {
                false
            }
        }

        $(impl Arguments for $name {
            fn offer(call: Call<'_, Self>, check: &dyn Check) -> Reply<Self> {
                check.$name(call)
            }
        })*

        /// The entry points that lead into the chain.
        pub static SHELLS: Dispatch = {
            let mut table = EMPTY_TABLE;
            $(clarify_api::entry!(table $mark $name) = Some({
                unsafe extern "C" fn shell($($($argument: $type,)+)* $($status: *mut cl_int)?) -> $returned {
                    // SAFETY: the program keeps the specification's promises about its pointers.
                    unsafe { Returned::from_outcome(enter($name { $($($argument,)+)* }), &[$($status)?]) }
                }
                shell
            });)*
            table
        };
    };
}

entry_points!(write_checks,);
