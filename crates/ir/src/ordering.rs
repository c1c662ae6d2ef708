//! The operands of barriers, fences and atomics.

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

/// Values of `memory_scope`.
pub const WORK_GROUP: u32 = 1;
pub const DEVICE: u32 = 2;
pub const SUB_GROUP: u32 = 4;
/// Stands for the `memory_scope` of the atomics and fences of OpenCL C 1.x. Programs count on these to reach other
/// work-groups, as they do on every device.
pub const LEGACY_SCOPE: u32 = 0x100;
