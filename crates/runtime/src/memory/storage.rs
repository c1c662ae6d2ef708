//! The bytes behind a memory object.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Advice, MmapMut};

use crate::device::BASE_ALIGNMENT;

const HUGE_PAGE: usize = 2 << 20;
/// Large buffers start at different multiples of this, or the same element of each would fall in the same cache set.
const STAGGER: usize = 4096 + 3 * BASE_ALIGNMENT;
const STAGGERS: usize = 16;

pub enum Storage {
    Heap { address: usize, layout: Layout },
    Pages { pages: MmapMut, offset: usize },
}

impl Storage {
    pub fn zeroed(size: usize) -> Option<Self> {
        if size >= HUGE_PAGE {
            return Self::on_huge_pages(size);
        }
        let layout = Layout::from_size_align(size.max(1), BASE_ALIGNMENT).ok()?.pad_to_align();
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc_zeroed(layout) };
        (!start.is_null()).then(|| Self::Heap { address: start.expose_provenance(), layout })
    }

    fn on_huge_pages(size: usize) -> Option<Self> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let stagger = MADE.fetch_add(1, Ordering::Relaxed) % STAGGERS * STAGGER;
        let pages = MmapMut::map_anon(size.checked_add(stagger + HUGE_PAGE)?).ok()?;
        let aligned = pages.as_ptr().align_offset(HUGE_PAGE);
        // Without huge pages the memory is only slower.
        let _ = pages.advise_range(Advice::HugePage, aligned, stagger + size);
        Some(Self::Pages { pages, offset: aligned + stagger })
    }

    pub fn address(&self) -> usize {
        match self {
            Self::Heap { address, .. } => *address,
            Self::Pages { pages, offset } => pages.as_ptr().expose_provenance() + offset,
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Self::Heap { address, layout } = *self {
            // SAFETY: allocated in `zeroed` with this layout.
            unsafe { alloc::dealloc(ptr::with_exposed_provenance_mut(address), layout) };
        }
    }
}

/// The machine's memory in bytes.
pub fn physical_size() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}
