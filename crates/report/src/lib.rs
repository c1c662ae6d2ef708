//! Findings, rules and report formats.

pub mod allow;
mod baseline;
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
pub mod paths;
mod rule;
pub mod suggest;
pub mod text;
mod transcript;

pub use baseline::{Baseline, BaselineError};
pub use checks::{Checks, UnknownCheck};
pub use config::{Choices, Config, ConfigError};
pub use exemptions::Exemptions;
pub use finding::{Edit, Finding, FindingKey, Fix, Location, SAVED_PROGRAMS, Severity};
pub use format::{Format, Report, holds_findings};
pub use libraries::{is_library_file, library_of};
pub use rule::{Rule, UnknownRule};
pub use transcript::Transcript;
