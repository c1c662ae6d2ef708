//! The conditions behind the error codes that depend only on a call's values and a device's limits.

mod flags;
mod format;
mod image;
mod range;
mod rect;

pub use flags::{
    HostAccess, check_host_pointer, check_memory_flags, check_pattern, check_svm_allocation, discards_contents,
    inherit_memory_flags, map_access,
};
pub use format::element_size;
pub use image::{ImageLimits, ImageRegion, ImageShape, axes_of};
pub use range::{GroupLimits, NdRange, WorkSizes};
pub use rect::{Rect, RectPair};
