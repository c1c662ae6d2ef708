//! What the list of entry points yields for the layer: for each call a struct of its arguments under its C name, a
//! method of [`Check`], and a C shell.
#![allow(unsafe_code, non_camel_case_types, non_snake_case)]

use clarify_api::sys::*;
use clarify_api::{Dispatch, EMPTY_TABLE, Error, Returned, entry_points, fail};

use crate::chain::{self, Answer, Arguments, Call, Parameter, Reply};
use crate::command::{Command, Enqueued, Onward};

macro_rules! write_calls {
    (() $($mark:tt $version:literal $name:ident($(($($argument:ident: $type:ty),+))*) [$($status:ident)?]
        -> $returned:ty;)*) => {
        /// One link of the chain. It has a method for each entry point, which by default passes the call on.
        pub trait Check: Send + Sync {
            $(fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
                call.forward()
            })*

            /// Shown each command, if a [`Decoder`](crate::command::Decoder) comes earlier in the chain.
            fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> clarify_api::Result<Enqueued> {
                onward.forward(command)
            }

            /// Told of every call that is about to return an error to the program.
            fn failed(&self, _call: &'static str, _error: &Error) {}

            /// Told when the process ends normally, after every exit handler. The driver's have run too, so it must
            /// not be called.
            fn exiting(&self) {}

            /// Whether this check keeps the table of objects. Without one that does, calls have no site.
            fn follows_objects(&self) -> bool {
                false
            }
        }

        $(
            #[derive(Clone, Copy)]
            pub struct $name {
                $($(pub $argument: $type,)+)*
            }

            impl Arguments for $name {
                const NAME: &'static str = stringify!($name);
                type Value = <$returned as Answer>::Value;

                unsafe fn call_through(self, table: &Dispatch) -> Reply<Self> {
                    let Some(entry) = table.$name else {
                        fail!(CL_INVALID_OPERATION, "the driver has no {}", Self::NAME);
                    };
                    $(let mut $status = CL_SUCCESS;)?
                    // SAFETY: as the caller promises.
                    let answer = unsafe { entry($($(self.$argument,)+)* $(&raw mut $status)?) };
                    answer.into_reply(&[$($status)?])
                }

                #[inline(always)]
                fn parameters(&self, mut _visit: impl FnMut(&[Parameter<'_>])) {
                    $(_visit(&[$(Parameter {
                        name: stringify!($argument),
                        c_type: const { chain::last_word(stringify!($type)) },
                        value: &self.$argument,
                    }),+]);)*
                }

                fn offer(call: Call<'_, Self>, check: &dyn Check) -> Reply<Self> {
                    check.$name(call)
                }
            }
        )*

        /// The entry points that lead into the chain.
        pub(crate) static SHELLS: Dispatch = {
            let mut table = EMPTY_TABLE;
            $(table.$name = Some({
                unsafe extern "C" fn shell($($($argument: $type,)+)* $($status: *mut cl_int)?) -> $returned {
                    // SAFETY: the program keeps the specification's promises about its pointers.
                    unsafe { Returned::from_outcome(chain::enter($name { $($($argument,)+)* }), &[$($status)?]) }
                }
                shell
            });)*
            table
        };
    };
}

entry_points!(write_calls,);
