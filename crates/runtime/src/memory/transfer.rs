//! Copies and fills. Every read, write and copy, of buffers or images, is a copy between two places.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use clarify_api::conditions::Rect;
use clarify_api::sys::*;
use clarify_api::{Result, ensure};

use super::Memory;

/// A fill repeats its pattern to about this size, and then copies that.
const FILL_BLOCK: usize = 4096;

/// Bytes that stay valid for as long as this lives.
pub struct Place {
    addresses: Rect,
    owner: Option<Arc<Memory>>,
}

impl Place {
    pub fn of(memory: &Arc<Memory>, rect: Rect) -> Result<Self> {
        Ok(Self { addresses: rect.within(memory.size)?.shifted(memory.address())?, owner: Some(memory.clone()) })
    }

    /// # Safety
    /// `start` is null, or the bytes of `rect` from there stay valid for as long as the result lives.
    pub unsafe fn on_host(start: *const c_void, rect: Rect) -> Result<Self> {
        ensure!(!start.is_null(), CL_INVALID_VALUE, "the host pointer is null");
        Ok(Self { addresses: rect.shifted(start.expose_provenance())?, owner: None })
    }

    /// Whether both are parts of one memory object, and share a byte.
    pub fn overlaps(&self, other: &Self) -> bool {
        let related = matches!((&self.owner, &other.owner), (Some(a), Some(b)) if ptr::eq(a.root(), b.root()));
        related && self.addresses.overlaps(&other.addresses)
    }

    /// The source has as many rows, of the same length.
    pub fn copy_from(&self, source: &Self) {
        let copy = |(to, from): (Range<usize>, Range<usize>)| {
            assert_eq!(to.len(), from.len());
            // SAFETY: both places are valid. They may overlap, as a `CL_MEM_USE_HOST_PTR` buffer and its memory do.
            unsafe { ptr::copy(pointer(from.start), pointer(to.start), to.len()) };
        };
        match self.unbroken().zip(source.unbroken()) {
            Some(whole) => copy(whole),
            None => self.addresses.rows().zip(source.addresses.rows()).for_each(copy),
        }
    }

    /// Each row holds a whole number of patterns.
    pub fn fill(&self, pattern: &[u8]) {
        let block = pattern.repeat(FILL_BLOCK.min(self.addresses.extent()[0]).div_ceil(pattern.len()).max(1));
        for row in self.addresses.rows() {
            for start in row.clone().step_by(block.len()) {
                // SAFETY: the place is valid, and the copy ends within the row.
                unsafe { ptr::copy_nonoverlapping(block.as_ptr(), pointer(start), block.len().min(row.end - start)) };
            }
        }
    }

    fn unbroken(&self) -> Option<Range<usize>> {
        Some(self.addresses.span()).filter(|span| span.len() == self.addresses.extent().iter().product::<usize>())
    }
}

fn pointer(address: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address)
}
