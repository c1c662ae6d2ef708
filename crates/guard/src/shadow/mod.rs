//! What the checks remember while a launch runs.
//!
//! The race [`Detector`] keeps, for each byte, up to two *witnesses* of each class of access, chosen so that an access
//! which conflicts with any earlier one conflicts with a witness. So whether a race is found does not depend on the
//! order in which threads and lanes come. A page that gangs cover in regular runs keeps just the runs. Where
//! atomics order accesses, the others are kept too, up to a limit.

mod copies;
mod detector;
mod group;
mod knowledge;
mod marks;
mod page;
mod pixels;
mod scopes;
mod sieve;
mod spill;
mod sub_groups;
mod sync;
mod touched;

pub use copies::{AsyncCopy, Clash, CopyFault, Strided, UNWRITTEN_EVENT};
pub use detector::{Between, Detector, Doubt, Race, Span, Stored};
pub use group::Group;
pub use marks::{Class, Kind, Witness};
pub use scopes::{LEGACY_SCOPE, Memory, Reach, Scopes};
pub use sieve::{Sieve, Sifted};
pub use sync::Atomic;
pub use touched::Touched;

/// The flags of a barrier.
pub const LOCAL_FENCE: u32 = 1;
pub const GLOBAL_FENCE: u32 = 2;
pub const IMAGE_FENCE: u32 = 4;
pub const ALL_FENCES: u32 = LOCAL_FENCE | GLOBAL_FENCE | IMAGE_FENCE;

/// Values of `memory_order`.
pub const RELAXED: u32 = 0;
pub const ACQUIRE: u32 = 2;
pub const RELEASE: u32 = 3;
pub const ACQ_REL: u32 = 4;
pub const SEQ_CST: u32 = 5;

/// A compare-exchange has its order for failure this many bits above that for success.
pub const FAILURE_ORDER_SHIFT: u64 = 8;
