//! What the checks remember while a launch runs.
//!
//! The race [`Detector`] keeps, for each byte, up to two *witnesses* of each kind of access, chosen so that an access
//! which conflicts with any earlier one conflicts with a witness. So whether a race is found does not depend on the
//! order in which threads and lanes come. A page that gangs cover in regular runs keeps just the runs.

mod copies;
mod detector;
mod group;
mod marks;
mod page;
mod sieve;
mod sub_groups;
mod sync;
mod touched;

pub use copies::{AsyncCopy, CopyFault, Strided};
pub use detector::{Detector, Race, Span, Stored};
pub use group::Group;
pub use marks::{Kind, Witness};
pub use sieve::{Sieve, Sifted};
pub use sub_groups::Reach;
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

/// A value of `memory_scope`.
pub const WORK_GROUP_SCOPE: u32 = 1;

/// Whether a `memory_scope` is the device, or all of them.
pub fn reaches_other_groups(scope: u32) -> bool {
    matches!(scope, 2 | 3)
}
