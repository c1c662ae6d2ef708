//! What the program's memory holds. The kernel reads it for us, so memory that has been freed gives no fault.
#![allow(unsafe_code)]

use std::hash::Hasher;
use std::ops::Range;
use std::sync::OnceLock;
use std::{io, ptr};

use clarify_api::conditions::Rect;
use clarify_report::journal;
use rustc_hash::FxHasher;

const PIECE: usize = 1 << 16;

/// Set once the system has refused, as sandboxes do.
static REFUSED: OnceLock<()> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Digest(u64),
    /// Some of the addresses are not mapped.
    Gone,
    Unknown,
}

impl Contents {
    pub fn of(rect: &Rect) -> Self {
        if REFUSED.get().is_some() {
            return Self::Unknown;
        }
        match digest(rect) {
            Ok(digest) => Self::Digest(digest),
            Err(error) if error.raw_os_error() == Some(libc::EFAULT) => Self::Gone,
            Err(error) => {
                REFUSED.get_or_init(|| {
                    journal::not_checked(format!(
                        "changes to the host's memory under a write or a CL_MEM_USE_HOST_PTR buffer, since \
                         process_vm_readv fails: {error}"
                    ));
                });
                Self::Unknown
            }
        }
    }

    pub fn digest(self) -> Option<u64> {
        if let Self::Digest(digest) = self { Some(digest) } else { None }
    }
}

fn digest(rect: &Rect) -> io::Result<u64> {
    let mut hasher = FxHasher::default();
    let mut room = vec![0; rect.span().len().min(PIECE)];
    for run in rect.runs() {
        for start in run.clone().step_by(PIECE) {
            hasher.write(read(start..run.end.min(start + PIECE), &mut room)?);
        }
    }
    Ok(hasher.finish())
}

fn read(addresses: Range<usize>, room: &mut [u8]) -> io::Result<&[u8]> {
    let room = &mut room[..addresses.len()];
    let target = libc::iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.len() };
    let source = libc::iovec { iov_base: ptr::without_provenance_mut(addresses.start), iov_len: room.len() };
    // SAFETY: the target is `room`, and the kernel checks the source.
    match usize::try_from(unsafe { libc::process_vm_readv(libc::getpid(), &target, 1, &source, 1, 0) }) {
        Ok(copied) if copied == room.len() => Ok(room),
        Ok(_) => Err(io::Error::from_raw_os_error(libc::EFAULT)),
        Err(_) => Err(io::Error::last_os_error()),
    }
}
