//! The C boundary of OpenCL: dispatch table, handles, queries and error codes.
//!
//! An implementation is a module of ordinary functions that return [`Result`]. [`dispatch_table!`] writes a C shell
//! for each: it turns raw arguments into the types the function asks for ([`FromC`]), catches panics, and keeps the
//! reason for a failure where a caller above the C boundary can find it ([`take_last_failure`]).

mod arguments;
pub mod call_site;
pub mod conditions;
mod dispatch;
mod entry_points;
mod error;
pub mod footprint;
mod handle;
pub mod own_reads;
pub mod programs;
mod query;
mod shell;
pub mod sys;

pub use arguments::{Events, FromC, List, Out, Properties, Text, UserData};
pub use dispatch::{Dispatch, EMPTY_TABLE};
pub use error::{Error, Result, catch_panic, on_large_stack, record_panics, take_last_failure};
pub use handle::{Handle, Object, Registry};
pub use query::Query;
pub use shell::{Returned, address_of, first_handle, guarded};

pub type RawHandle = *mut std::ffi::c_void;
