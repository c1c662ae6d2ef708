//! Finds where the written part of a shadow ends.

use std::ops::Range;
use std::ptr::with_exposed_provenance;

static ZEROS: [u8; 4096] = [0; _];

/// The address of the first byte that is not zero, or else the end.
///
/// # Safety
/// The bytes are valid.
pub unsafe fn skip_zeros(bytes: Range<usize>) -> usize {
    // SAFETY: no block reaches past the end.
    let differs = |&start: &usize| unsafe {
        libc::memcmp(with_exposed_provenance(start), ZEROS.as_ptr().cast(), ZEROS.len().min(bytes.end - start)) != 0
    };
    let block = bytes.clone().step_by(ZEROS.len()).find(differs).unwrap_or(bytes.end);
    // SAFETY: as the caller promises.
    let is_set = |&address: &usize| unsafe { with_exposed_provenance::<u8>(address).read_volatile() } != 0;
    (block..bytes.end).find(is_set).unwrap_or(bytes.end)
}
