//! Checks of a program's OpenCL calls, over any driver.
//!
//! The layer is a chain of [`Check`]s on top of a dispatch table. Each call goes down the chain as a [`Call`], and
//! passes every check that has no method for it. The handles are the driver's own, and all that a check knows of the
//! driver it asks in OpenCL, through [`Beneath`].

mod beneath;
pub mod callback;
pub mod calls;
mod chain;
pub mod command;
mod device;
mod source;

pub use beneath::{Beneath, Info};
pub use calls::Check;
pub use chain::{Arguments, Call, Reply, stack};
use clarify_report::Checks;
use clarify_report::journal::Settings;

/// The checks that a run asks for, from the program's side down.
pub fn chain_for(settings: &Settings) -> Vec<Box<dyn Check>> {
    let mut chain: Vec<Box<dyn Check>> = Vec::new();
    if settings.checks.contains(Checks::SOURCE) {
        chain.push(Box::new(source::SourceRules::new(settings)));
    }
    chain
}
