//! Offers a gang's accesses to the prefilter for local memory, before the race detector need see them.

use clarify_shadow::{Kind, LocalAccess, MemoryScope};

use super::{Call, Host, read_bits};
use crate::layout::objects::Storage;

impl Host<'_> {
    /// Says whether the prefilter has dealt with them.
    pub fn prefilter(&mut self, call: Call, kind: Kind, bytes: u32, first_item: u32) -> bool {
        let Some(mut prefilter) = self.watch.group.prefilter.take() else { return false };
        let (addresses, objects): (&[u64], &[u32]) = (self.row(call, 0), self.row(call, call.site.rows.len() - 1));
        let first = objects[call.lanes.trailing_zeros() as usize];
        let number = (first as usize).min(self.launch.variant.objects.len() - 1);
        let is_known = self.launch.variant.objects[number].storage != Storage::Unknown;
        let (extent, site) = (self.extents[number], call.number);
        let access = |lane: usize| {
            let is_wide =
                !kind.is_atomic() || MemoryScope::of(self.read(call, 1, lane) as u32) <= MemoryScope::WorkGroup;
            let (address, item) = (addresses[lane].wrapping_sub(self.places.local) as u32, first_item + lane as u32);
            let access = LocalAccess { kind, site, item: item as u16, address, bytes: bytes as u16 };
            (is_wide && extent.holds(addresses[lane], bytes)).then_some(access)
        };
        let changes = |item: u16, word: usize| {
            let (lane, ty) = ((u32::from(item) - first_item) as usize, call.site.rows[1]);
            let size = ty.bytes() as usize;
            (word * 4 / size..(word * 4 + 4).div_ceil(size)).any(|component| {
                // SAFETY: the write is inside its object.
                self.read(call, 1 + component, lane)
                    != unsafe { read_bits(addresses[lane] + (component * size) as u64, ty) }
            })
        };
        let stays = is_known
            && call.lanes().all(|lane| objects[lane] == first)
            && (!extent.is_local() || prefilter.passes(call.lanes().map(access), changes));
        self.watch.group.prefilter = Some(prefilter);
        if !stays {
            self.watch.detector().close_prefilter(&mut self.watch.group);
        }
        stays && extent.is_local()
    }
}
