//! For each entry point, a struct of its arguments under its C name.
#![allow(unsafe_code, non_camel_case_types)]

use std::any::Any;

use clarify_api::sys::*;
use clarify_api::{Dispatch, Error, RawHandle, Result, entry_points, fail, take_last_failure};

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

const fn last_word(text: &str) -> &str {
    let mut start = text.len();
    while start > 0 && !text.as_bytes()[start - 1].is_ascii_whitespace() {
        start -= 1;
    }
    text.split_at(start).1
}

/// Where a command's event goes, if the caller wants it.
pub fn event_place(arguments: &impl EntryPoint) -> Option<*mut cl_event> {
    let mut place = None;
    arguments.parameters(|group| {
        if let Some(last @ Parameter { name: "event", .. }) = group.last() {
            place = last.get::<*mut cl_event>();
        }
    });
    place.filter(|place| !place.is_null())
}

/// The arguments of one entry point, less the place for its status.
pub trait EntryPoint: Copy + 'static {
    const NAME: &'static str;
    /// What the call gives if it succeeds: nothing, or a handle or pointer.
    type Value: 'static;

    /// # Safety
    /// The arguments keep the specification's promises about pointers.
    unsafe fn call_through(self, table: &Dispatch) -> Reply<Self>;

    /// Visits the arguments in order. Those that belong together, such as a count and its list, come as one group.
    fn parameters(&self, visit: impl FnMut(&[Parameter<'_>]));
}

/// How a call ended. An error has a reason if the driver gave one.
pub type Reply<A> = Result<<A as EntryPoint>::Value>;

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

macro_rules! write_calls {
    (() $($mark:tt $version:literal $name:ident($(($($argument:ident: $type:ty),+))*) [$($status:ident)?]
        -> $returned:ty;)*) => {
        $(
            #[derive(Clone, Copy)]
            pub struct $name {
                $($(pub $argument: $type,)+)*
            }

            impl EntryPoint for $name {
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
                        c_type: const { last_word(stringify!($type)) },
                        value: &self.$argument,
                    }),+]);)*
                }
            }
        )*
    };
}

entry_points!(write_calls,);
