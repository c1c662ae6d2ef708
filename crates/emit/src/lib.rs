//! Writes a kernel back as plain OpenCL C with checks in it: its *twin*, which a vendor's compiler builds.
//!
//! A [`Plan`] is the kernel as one function. For each launch it says which checks cannot be proved away, and writes a
//! [`Twin`] with those. A launch that needs none needs no twin.

mod expand;
mod launch;
mod log;
mod plan;
mod structure;
mod write;

pub use clarify_guard::wording::Range;
pub use launch::{Argument, Concerns, Launch, Memory, Touched};
pub use log::RECORD_BYTES;
pub use plan::{Freedoms, Plan};
pub use write::{KERNEL_NAME, Twin};

/// Why a kernel cannot be rewritten, as the end of a sentence about it.
pub type Refusal = String;
