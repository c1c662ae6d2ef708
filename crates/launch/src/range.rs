//! The sizes of a launch.

use serde::{Deserialize, Serialize};

use crate::text::{joined, tuple};

/// The work-items of a launch. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    /// `None` leaves the choice to the device.
    pub local: Option<[u64; 3]>,
}

impl Range {
    pub fn work_items(&self) -> u64 {
        self.global.into_iter().fold(1, u64::saturating_mul)
    }

    /// Such as "16 x 4".
    pub fn spell(&self, sizes: [u64; 3]) -> String {
        joined(&sizes[..self.dimensions as usize], " x ")
    }

    pub fn work_item(&self, id: [u64; 3]) -> String {
        format!("work-item {}", tuple(&id[..self.dimensions as usize]))
    }
}
