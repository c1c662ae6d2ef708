//! Runs kernels on the CPU, one work-item in each SIMD lane.

mod launch;
pub mod library;
pub mod printf;
mod program;
mod settings;

pub use launch::{Argument, Buffer, Image, LaunchError, Outcome, Range};
pub use program::{BuildError, Program};
pub use settings::{MAX_GROUP_SIZE, Settings, native_width, thread_count};
