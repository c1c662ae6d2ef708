//! Offers a gang's accesses to the owners of global memory's words, before the race detector need see them.

use clarify_ir::ordering::GLOBAL_FENCE;
use clarify_shadow::{Kind, WORD};
use smallvec::SmallVec;

use super::watch::Write;
use super::{Call, Host};

impl Host<'_> {
    /// Gives the lanes that are left.
    pub fn offer_to_owners(&mut self, call: Call, kind: Kind, bytes: u32, first_item: u32) -> u64 {
        let is_plain = matches!(kind, Kind::Read | Kind::Write) && u64::from(bytes).is_multiple_of(WORD);
        let (owners, group) = (self.watch.detector().owners.as_ref(), &self.watch.group);
        let owners = owners.filter(|_| is_plain && !group.copies.are_pending());
        let Some((owners, mark)) = owners.and_then(|it| Some((it, it.first_mark(group.number, group.time)?))) else {
            return call.lanes;
        };
        let (addresses, objects): (&[u64], &[u32]) = (self.row(call, 0), self.row(call, call.site.rows.len() - 1));
        let (first, last) = (call.lanes.trailing_zeros() as usize, call.lanes.ilog2() as usize);
        let distance = addresses[last].wrapping_sub(addresses[first]);
        let is_scattered = first == last || distance != 0 && distance != (last - first) as u64 * u64::from(bytes);
        let (extents, mut offered) = (&self.extents[..self.launch.variant.shadows().start], SmallVec::<[_; 32]>::new());
        for lane in call.lanes() {
            let (address, extent) = (addresses[lane], extents.get(objects[lane] as usize));
            if address.is_multiple_of(WORD)
                && extent.is_some_and(|it| it.fences == GLOBAL_FENCE && it.holds(address, bytes))
                && let Some(word) = owners.word(address, is_scattered)
            {
                // An atomic exchange waits for each miss of the cache in turn, so the gang's are all started first.
                prefetch(word.as_ptr() as u64);
                prefetch(address);
                offered.push((lane, address, word));
            }
        }
        let (mut left, bytes) = (call.lanes, bytes as usize);
        let from =
            (kind == Kind::Write && !offered.is_empty()).then(|| self.written_bytes(call, first, last + 1 - first));
        for &(lane, address, word) in &offered {
            let write =
                from.map(|from| Write { from: from.wrapping_add((lane - first) * bytes), to: address as *mut u8 });
            let by = (mark, first_item + lane as u32);
            let takes_more = |at: usize| {
                let word = owners.word(address + at as u64, is_scattered);
                word.is_some_and(|word| owners.take(word, by, call.number, write.as_ref().map(|it| (it, at))))
            };
            let is_taken = owners.take(word, by, call.number, write.as_ref().map(|it| (it, 0)))
                && (bytes == WORD as usize || (WORD as usize..bytes).step_by(WORD as usize).all(takes_more));
            left ^= u64::from(is_taken) << lane;
        }
        left
    }
}

#[inline]
fn prefetch(address: u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch may name any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_ET0 }>(address as *const i8);
    }
}
