//! Checks of a program's OpenCL calls, over any driver.
//!
//! The layer is a chain of [`Check`]s on top of a dispatch table. Each call goes down the chain as a [`Call`], and
//! passes every check that has no method for it. The handles are the driver's own, and all that a check knows of the
//! driver it asks in OpenCL, through [`Beneath`].

mod beneath;
pub mod calls;
mod chain;

pub use beneath::{Beneath, Info};
pub use calls::Check;
pub use chain::{Arguments, Call, Reply, stack};
use clarify_report::Checks;

/// The chain that performs these groups of checks, from the program's side down.
pub fn chain_for(_checks: Checks) -> Vec<Box<dyn Check>> {
    Vec::new()
}
