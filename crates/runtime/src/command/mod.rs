//! Commands and their order.
//!
//! Each command is an [`Event`]: a node that counts the events it still waits for and lists those that wait for it.
//! A [`Queue`] only adds edges. Edges point forward and go when their source ends, so a finished chain holds no memory
//! and nothing walks a chain recursively. The scheduler runs the commands that wait for nothing.

mod event;
mod process;
mod queue;
mod scheduler;

pub use event::{Event, Work};
pub use process::{PendingLaunch, watch as watch_process};
pub use queue::{Enqueue, Queue};
pub use scheduler::{flush, wait};
