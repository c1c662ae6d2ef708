//! Findings, rules and report formats.

pub mod allow;
mod checks;
mod finding;
mod format;
mod human;
pub mod journal;
mod rule;
pub mod text;

pub use checks::{Checks, UnknownCheck};
pub use finding::{Finding, Location, Severity};
pub use format::Format;
pub use rule::{Rule, UnknownRule};
