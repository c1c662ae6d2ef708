//! Runs kernels on the CPU, with one work-item in each SIMD lane unless the `tuner` finds them faster one by one.
//!
//! A [`Program`] compiles a kernel at its first launch (`compile`): it links the built-ins, has `guard` add checks, turns
//! the code of one work-item into that of a `gang`, writes it as text (`codegen`) and gives that to LLVM. Then `run`
//! shares the work-groups among threads and gathers what they found. `layout` is what all of these agree on.

mod chooser;
mod codegen;
mod compile;
mod compiler_thread;
mod gang;
mod layout;
mod outcome;
mod program;
mod run;
mod settings;
mod tuner;
mod unwritten_store;

pub use clarify_jit::retire as stop_compiling;
pub use compiler_thread::{pause_compiling, warm_up};
pub use layout::partition::{PREFERRED_GROUP, dividing_size};
pub use outcome::{Footprint, LaunchError, Outcome, ProvideShadow};
pub use program::{BuildError, Program};
pub use run::{Portion, skip_zeros};
pub use settings::{MAX_GROUP_SIZE, Settings, Start, is_gang_width, native_width, thread_count};
pub use unwritten_store::{UnwrittenStore, Use};
