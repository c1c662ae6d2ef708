//! Offers a gang's accesses to the sieve for local memory, before the race detector need see them.

use clarify_guard::shadow::{Kind, LOCAL_FENCE, Reach, Sifted, Span, Witness};

use super::host::{Call, Host};
use super::watch::Write;
use crate::objects::Memory;

impl Host<'_> {
    /// Says whether the sieve has dealt with them.
    pub fn sift(&mut self, call: Call, kind: Kind, bytes: u32, first_item: u32) -> bool {
        let Some(mut sieve) = self.watch.group.sieve.take() else { return false };
        let (addresses, objects): (&[u64], &[u32]) = (self.row(call, 0), self.row(call, call.site.rows.len() - 1));
        let first = objects[call.lanes.trailing_zeros() as usize];
        let number = (first as usize).min(self.launch.variant.objects.len() - 1);
        let is_known = self.launch.variant.objects[number].memory != Memory::Unknown;
        let (extent, site) = (self.extents[number], call.number);
        let access = |lane: usize| {
            let is_wide = !kind.is_atomic() || Reach::of(self.read(call, 2, lane) as u32) <= Reach::WorkGroup;
            let (address, item) = (addresses[lane].wrapping_sub(self.places.local) as u32, first_item + lane as u32);
            let access = Sifted { kind, site, item: item as u16, address, bytes: bytes as u16 };
            (is_wide && extent.holds(addresses[lane], bytes)).then_some(access)
        };
        let stays = is_known
            && call.lanes().all(|lane| objects[lane] == first)
            && (!extent.is_local() || sieve.passes(call.lanes().map(access)));
        self.watch.group.sieve = Some(sieve);
        if !stays {
            self.close_sieve();
        }
        stays && extent.is_local()
    }

    /// From here on the detector sees every access.
    pub fn close_sieve(&mut self) {
        let Some((sieve, detector)) = self.watch.group.sieve.take().zip(self.watch.detector) else { return };
        for Sifted { kind, site, item, address, bytes } in sieve.into_witnesses() {
            let first = Witness { kind, site, group: self.watch.group.number, item: item.into(), reach: Reach::Device };
            let span = Span { first, address: address.into(), fences: LOCAL_FENCE, element: bytes.into(), items: 1 };
            detector.access(&mut self.watch.group, span, None::<&Write>, &mut |_| {});
        }
    }
}
