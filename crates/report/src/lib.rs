//! Findings, rules and report formats.

mod checks;
mod finding;
mod rule;

pub use checks::Checks;
pub use finding::{Finding, Location, Severity};
pub use rule::Rule;
