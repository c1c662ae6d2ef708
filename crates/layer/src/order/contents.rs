//! What the program's memory holds. The kernel reads it for us, so memory that has been freed gives no fault.
#![allow(unsafe_code)]

use std::hash::Hasher;
use std::ops::Range;
use std::ptr;

use clarify_api::conditions::Rect;
use rustc_hash::FxHasher;

const PIECE: usize = 1 << 16;

/// A hash of the bytes at these addresses, if they can be read.
pub fn digest(rect: &Rect) -> Option<u64> {
    let mut hasher = FxHasher::default();
    let mut room = vec![0; rect.span().len().min(PIECE)];
    for run in rect.runs() {
        for start in run.clone().step_by(PIECE) {
            hasher.write(read(start..run.end.min(start + PIECE), &mut room)?);
        }
    }
    Some(hasher.finish())
}

fn read(addresses: Range<usize>, room: &mut [u8]) -> Option<&[u8]> {
    let room = &mut room[..addresses.len()];
    let target = libc::iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.len() };
    let source = libc::iovec { iov_base: ptr::without_provenance_mut(addresses.start), iov_len: room.len() };
    // SAFETY: the target is `room`, and the kernel checks the source.
    let copied = unsafe { libc::process_vm_readv(libc::getpid(), &target, 1, &source, 1, 0) };
    (copied.cast_unsigned() == room.len()).then_some(room)
}
