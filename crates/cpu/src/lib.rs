//! Runs kernels on the CPU, one work-item in each SIMD lane.
//!
//! A [`Program`] compiles a kernel at its first launch (`compile`): it links the built-in `library`, has `guard` add
//! checks, turns the code of one work-item into that of a `gang`, writes it as text (`codegen`) and gives that to
//! LLVM. Then `run` shares the work-groups among threads and gathers what they found.

mod arguments;
mod codegen;
mod compile;
mod dump;
mod entry;
mod gang;
mod launch;
mod library;
mod memory_map;
mod objects;
mod partition;
mod printf;
mod program;
mod run;
mod settings;
mod statics;
mod unwritten_store;
mod variants;

pub use clarify_jit::retire as stop_compiling;
pub use launch::{Argument, Buffer, Footprint, Image, LaunchError, Outcome, ProvideShadow, Range, Shadow};
pub use partition::{PREFERRED_GROUP, dividing_size};
pub use program::{BuildError, Program, pause_compiling};
pub use settings::{MAX_GROUP_SIZE, Settings, is_gang_width, native_width, thread_count};
pub use unwritten_store::{UnwrittenStore, Use};
