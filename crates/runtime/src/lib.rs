//! The built-in OpenCL device.
//!
//! `entry` has one function for each call: it looks the handles up, checks the conditions that the specification
//! lists, and only then changes anything. The other modules are the objects. Device memory is host memory, so a map
//! or a migration moves nothing.

/// Makes `$type`, which has a field `handle`, something that programs can name.
macro_rules! object {
    ($type:ty, $name:literal, $invalid:ident) => {
        impl clarify_api::Object for $type {
            const NAME: &str = $name;
            const INVALID: i32 = clarify_api::sys::$invalid;

            fn dispatch() -> &'static clarify_api::Dispatch {
                crate::entrance()
            }

            fn registry() -> &'static clarify_api::Registry<Self> {
                static REGISTRY: clarify_api::Registry<$type> = clarify_api::Registry::empty();
                &REGISTRY
            }

            fn handle(&self) -> &clarify_api::Handle<Self> {
                &self.handle
            }
        }
    };
}

mod arguments;
mod call_sites;
mod command;
mod context;
mod device;
mod entry;
mod footprint;
mod impersonation;
mod kernel;
mod memory;
mod program;
mod sampler;

use std::sync::OnceLock;

use clarify_api::Dispatch;
pub use command::has_pending_launches;

/// The entry points of the built-in platform.
#[allow(unsafe_code)]
pub static DISPATCH: Dispatch = clarify_api::dispatch_table!(entry);

static ENTRANCE: OnceLock<&Dispatch> = OnceLock::new();

/// The table that every handle points to, and so the one that loaders call.
pub fn entrance() -> &'static Dispatch {
    ENTRANCE.get_or_init(|| &DISPATCH)
}

/// Has loaders call `table`, which leads to [`DISPATCH`]. Once there is a handle, this changes nothing.
pub fn set_entrance(table: &'static Dispatch) {
    ENTRANCE.get_or_init(|| table);
}
