//! Writes a kernel back as plain OpenCL C with checks in it: its *twin*, which a vendor's compiler builds.
//!
//! A [`Plan`] is the kernel as one function. For each launch it says which checks cannot be proved away, and writes a
//! [`Twin`] with those. A launch that needs none needs no twin.

mod addresses;
mod expand;
mod hazards;
mod log;
mod plan;
mod structure;
mod twin;
mod write;

pub use hazards::{Hazards, Touched};
pub use plan::{Freedoms, Plan};
pub use twin::{KERNEL_NAME, Twin};

/// Why a kernel cannot be rewritten, as the end of a sentence about it.
pub type Refusal = String;
