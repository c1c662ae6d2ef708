//! Copies, fills and searches of raw memory, by address.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;

use clarify_api::conditions::Rect;

/// Fills work in pieces of about this size.
const BLOCK: usize = 4096;

/// The two may overlap, as a `CL_MEM_USE_HOST_PTR` buffer and its memory do.
///
/// # Safety
/// Both are valid, and have as many rows of the same length.
pub unsafe fn copy(target: &Rect, source: &Rect) {
    let copy = |(to, from): (Range<usize>, Range<usize>)| {
        assert_eq!(to.len(), from.len());
        // SAFETY: as the caller promises.
        unsafe { ptr::copy(pointer(from.start), pointer(to.start), to.len()) };
    };
    match target.unbroken().zip(source.unbroken()) {
        Some(whole) => copy(whole),
        None => target.rows().zip(source.rows()).for_each(copy),
    }
}

/// # Safety
/// The target is valid. Each of its rows holds a whole number of patterns.
pub unsafe fn fill(target: &Rect, pattern: &[u8]) {
    let block = pattern.repeat(BLOCK.min(target.extent()[0]).div_ceil(pattern.len()).max(1));
    for row in target.rows() {
        for start in row.clone().step_by(block.len()) {
            // SAFETY: the copy ends within the row.
            unsafe { ptr::copy_nonoverlapping(block.as_ptr(), pointer(start), block.len().min(row.end - start)) };
        }
    }
}

/// The address of the first byte that has this value, or else the end.
///
/// # Safety
/// The bytes are valid.
pub unsafe fn find(bytes: Range<usize>, value: u8) -> usize {
    // SAFETY: as the caller promises.
    let found = unsafe { libc::memchr(pointer(bytes.start).cast(), value.into(), bytes.len()) };
    if found.is_null() { bytes.end } else { found.addr() }
}

fn pointer(address: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address)
}
