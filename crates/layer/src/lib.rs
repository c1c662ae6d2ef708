//! Checks of a program's OpenCL calls, over any driver.
//!
//! The layer is a chain of [`Check`]s on top of a dispatch table. Each call goes down the chain as a [`Call`], and
//! passes every check that has no method for it. The handles are the driver's own, and all that a check knows of the
//! driver it asks in OpenCL, through [`Beneath`].

mod beneath;
mod blocking_in_callback;
mod builds;
pub mod callback;
pub mod calls;
mod chain;
pub mod command;
mod decoder;
mod device;
pub mod directions;
mod exit;
mod extensions;
mod host_waits;
mod macros;
mod misuse;
pub mod objects;
mod order;
mod owned;
mod python;
mod replay;
mod report;
mod sanitizer;
mod settling;
mod sharing;
pub mod site;
mod source;
mod tally;
mod telling_sites;
mod trace;
mod tracker;
mod twins;
mod waits;

pub use beneath::{Beneath, Info};
pub use calls::{EntryPoint, Parameter, Reply, event_place};
pub use chain::{Arguments, Call, Check, Onward, stack};
use clarify_report::Checks;
use clarify_report::journal::{self, Settings};
pub use decoder::Decoder;
pub use extensions::MARK;
pub use report::Report;
pub use settling::settle;
pub use site::CallSite;
pub use tracker::Tracker;
pub use waits::inside_driver;

/// The program's thread may have a small stack, of which the chain has used much.
fn with_headroom<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 1 << 20, work)
}

/// The checks that a run on the built-in device asks for.
pub fn chain_for(settings: &Settings) -> Vec<Box<dyn Check>> {
    chain(settings, false)
}

/// Those for any other driver.
pub fn chain_over_vendor(settings: &Settings) -> Vec<Box<dyn Check>> {
    chain(settings, true)
}

/// From the program's side down.
fn chain(settings: &Settings, over_vendor: bool) -> Vec<Box<dyn Check>> {
    let mut chain: Vec<Box<dyn Check>> = vec![Box::new(extensions::Extensions)];
    if over_vendor {
        chain.push(Box::new(tally::Tally));
    }
    if settings.checks.contains(Checks::HOST) {
        chain.extend(misuse::checks());
    }
    if settings.checks.contains(Checks::SOURCE) {
        chain.push(Box::new(source::SourceRules::new(settings, over_vendor)));
    }
    if !over_vendor && settings.checks.intersects(Checks::IN_KERNELS) {
        chain.push(Box::new(telling_sites::TellingSites::default()));
    }
    let (host, has_twins) =
        (settings.checks.contains(Checks::HOST), over_vendor && settings.checks.contains(Checks::BOUNDS));
    let follows_commands = host || has_twins || settings.replay.is_some();
    let tells_sanitizer = !over_vendor && clarify_tsan::is_present();
    if follows_commands || tells_sanitizer {
        chain.push(Box::new(Decoder::default()));
    }
    if tells_sanitizer {
        chain.push(Box::new(sanitizer::Sanitizer::default()));
    }
    if host {
        chain.push(Box::new(blocking_in_callback::BlockingInCallback));
        chain.push(Box::new(sharing::SharedWithGl));
        chain.push(Box::new(order::Order::default()));
        chain.push(Box::new(waits::Waits::default()));
        if journal::trace::is_on() {
            chain.push(Box::new(trace::Trace));
        }
    }
    if let Some(replay) = &settings.replay {
        chain.push(Box::new(replay::Replays::new(replay, settings.checks, has_twins)));
    }
    if has_twins {
        chain.push(Box::new(twins::Twins));
    }
    if follows_commands || over_vendor && settings.checks.contains(Checks::SOURCE) {
        chain.push(Box::new(builds::Builds { remembers_binaries: over_vendor }));
    }
    if !settings.checks.is_empty() || tells_sanitizer {
        // Last, so that the other checks find a new object in the table when their call returns.
        chain.push(Box::new(Tracker));
    }
    chain
}
