//! Where a gang's cells and private memory lie in its frame.

use clarify_library::SHARED_END;

use crate::gang::{Cell, GangCode};
use crate::layout::memory_map::{Header, PrivateLayout};

pub struct FrameLayout {
    pub cells: Vec<u64>,
    /// What a debugger is shown of each work-item.
    pub views: u64,
    pub private: u64,
    pub bytes: u64,
}

impl FrameLayout {
    pub fn new(code: &GangCode, private: &PrivateLayout, view_bytes: u64, width: u32) -> FrameLayout {
        let mut end = Header::End as u64;
        let mut place = |cell: &Cell| {
            let size = u64::from(if cell.shape.is_scalar() { cell.ty.bytes() } else { cell.ty.bytes().max(4) * width });
            end = end.next_multiple_of(size.min(64)) + size;
            end - size
        };
        let cells = code.cells.iter().map(&mut place).collect();
        let views = end.next_multiple_of(64);
        let start = (views + view_bytes * u64::from(width)).next_multiple_of(64);
        let private = if code.uses_private_memory() { private.bytes } else { 0 };
        let bytes = private.saturating_mul(width.into()).saturating_add(start).min(SHARED_END);
        // An odd number of cache lines, so that the frames of a group do not compete for a few cache sets.
        FrameLayout { cells, views, private: start, bytes: bytes.next_multiple_of(64) | 64 }
    }
}
