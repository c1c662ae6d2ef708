//! The bytes behind a memory object.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use clarify_api::sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use clarify_api::{Result, error};
use memmap2::{Advice, MmapMut};

/// In bytes: the size of the largest built-in type.
pub const BASE_ALIGNMENT: usize = 128;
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

/// A part of the device's memory. The system hands out more addresses than it has memory, and ends the process that
/// then uses them, so the device keeps count itself.
pub struct Allocation {
    storage: Storage,
    alignment: usize,
    _share: Share,
}

impl Allocation {
    pub fn zeroed(size: usize, total: u64) -> Result<Self> {
        Self::aligned(size, BASE_ALIGNMENT, total)
    }

    pub fn aligned(size: usize, alignment: usize, total: u64) -> Result<Self> {
        let room = size + alignment.saturating_sub(BASE_ALIGNMENT);
        let made = Share::claim(room, total)
            .and_then(|_share| Some(Self { storage: Storage::zeroed(room)?, alignment, _share }));
        made.ok_or_else(|| error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "there is no room for {size} bytes"))
    }

    pub fn address(&self) -> usize {
        self.storage.address().next_multiple_of(self.alignment)
    }
}

struct Share(u64);

static CLAIMED: AtomicU64 = AtomicU64::new(0);

impl Share {
    fn claim(size: usize, total: u64) -> Option<Self> {
        let grow = |claimed: u64| claimed.checked_add(size as u64).filter(|&sum| sum <= total);
        CLAIMED.try_update(Ordering::Relaxed, Ordering::Relaxed, grow).ok().map(|_| Self(size as u64))
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        CLAIMED.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// The machine's memory in bytes, or the container's if that is less.
pub fn physical_size() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let machine = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * libc::sysconf(libc::_SC_PAGESIZE) as u64 };
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|max| max.trim().parse().ok());
    machine.min(container.unwrap_or(u64::MAX))
}
