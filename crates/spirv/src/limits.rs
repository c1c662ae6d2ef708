//! What a module may hold.

pub const MODULE_BYTES: usize = 256 << 20;
/// Of types within types.
pub const NESTING: u32 = 256;
/// The scalars in one value that is not in memory.
pub const COMPONENTS: u64 = 4096;
/// Of one type, and so of one variable.
pub const OBJECT_BYTES: u64 = 1 << 30;
/// Of all initial values together.
pub const INITIAL_BYTES: u64 = 256 << 20;
/// The scalars of all values together.
pub const ALL_COMPONENTS: u64 = 64 << 20;
