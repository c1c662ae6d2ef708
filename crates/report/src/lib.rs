//! Findings, rules and report formats.

mod checks;
mod finding;
pub mod journal;
mod rule;

pub use checks::{Checks, UnknownCheck};
pub use finding::{Finding, Location, Severity};
pub use rule::Rule;
