//! Findings, rules and report formats.

pub mod allow;
mod checks;
pub mod columns;
mod config;
mod demangle;
mod exemptions;
mod finding;
mod fold;
mod format;
mod human;
pub mod journal;
mod libraries;
mod rule;
pub mod suggest;
pub mod text;

pub use checks::{Checks, UnknownCheck};
pub use config::{Choices, Config, ConfigError};
pub use exemptions::Exemptions;
pub use finding::{Finding, Location, Severity};
pub use format::{Format, Report};
pub use libraries::is_library_file;
pub use rule::{Rule, UnknownRule};
