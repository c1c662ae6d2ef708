//! A launch with all that it needs to run again: in a file that users keep, or in the `spool` that leads to the replayer.

mod file;
mod program;
mod snapshot;
pub mod spool;

pub use file::{Capture, Damage};
pub use program::StoredProgram;
pub use snapshot::{Argument, Bytes, Shape, Snapshot, Store, View};
