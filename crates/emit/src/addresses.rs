//! A twin's made-up addresses, for all memory that is not global.

use clarify_ir::Space;

/// A made-up address has the tag of its space above these bits, and the number of its object above the next.
pub const TAG_SHIFT: u32 = 60;
pub const OBJECT_SHIFT: u32 = 40;

pub fn tag(space: Space) -> u64 {
    match space {
        Space::Private => 4,
        Space::Local => 5,
        _ => 6,
    }
}
