//! The pixels that each work-item has written since its last fence for images.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// For each work-item and address: the site of the write.
#[derive(Default)]
pub struct UnfencedPixels(FxHashMap<u32, FxHashMap<u64, u32>>);

impl UnfencedPixels {
    pub fn write(&mut self, item: u32, address: u64, site: u32) {
        self.0.entry(item).or_default().insert(address, site);
    }

    pub fn writer(&self, item: u32, address: u64) -> Option<u32> {
        self.0.get(&item)?.get(&address).copied()
    }

    pub(crate) fn fence(&mut self, items: Range<u32>) {
        items.for_each(|item| _ = self.0.remove(&item));
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
