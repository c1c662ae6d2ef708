//! Copies and fills. Every read, write and copy, of buffers, images or SVM, is a copy between two places.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use clarify_api::conditions::Rect;
use clarify_api::sys::*;
use clarify_api::{Result, ensure, own_reads};

use super::{Memory, Unwritten, bytes, svm};

/// Bytes that stay valid for as long as this lives.
pub struct HeldBytes {
    addresses: Rect,
    owner: Option<Arc<Memory>>,
    /// The layer reads them, and not the program.
    is_layers: bool,
}

impl HeldBytes {
    pub fn of(memory: &Arc<Memory>, rect: Rect) -> Result<Self> {
        Ok(Self {
            addresses: rect.within(memory.size)?.shifted(memory.address())?,
            owner: Some(memory.clone()),
            is_layers: own_reads::are_on(),
        })
    }

    pub fn all_of(memory: &Arc<Memory>) -> Result<Self> {
        Self::of(memory, Rect::linear(0, memory.size)?)
    }

    /// The program's own memory, or SVM.
    ///
    /// # Safety
    /// `start` is null or in SVM, or the bytes of `rect` from there stay valid for as long as the result lives.
    pub unsafe fn on_host(start: *const c_void, rect: Rect) -> Result<Self> {
        ensure!(!start.is_null(), CL_INVALID_VALUE, "the host pointer is null");
        match svm::around(start.addr()) {
            Some(allocation) => Self::of(&allocation, rect.shifted(start.addr() - allocation.address())?),
            None => Ok(Self { addresses: rect.shifted(start.expose_provenance())?, owner: None, is_layers: false }),
        }
    }

    /// Whether both are parts of one memory object, and share a byte.
    pub fn overlaps(&self, other: &Self) -> bool {
        let related = matches!((&self.owner, &other.owner), (Some(a), Some(b)) if ptr::eq(a.root(), b.root()));
        related && self.addresses.overlaps(&other.addresses)
    }

    /// The source has as many rows, of the same length.
    pub fn copy_from(&self, source: &Self) {
        // SAFETY: both places are valid.
        unsafe { bytes::copy(&self.addresses, &source.addresses) };
        match self.state().zip(source.state()) {
            _ if source.is_layers => {}
            Some(((own, rect), (theirs, their_rect))) if own.is_tracked() => own.copy(rect, theirs, their_rect),
            _ => {
                source.show_to_host();
                self.take_as_written();
            }
        }
        self.note_write();
    }

    /// The host can now use the bytes in ways that we do not see.
    pub fn show_to_host(&self) {
        if let Some((state, rect)) = self.state() {
            state.show_to_host(rect);
        }
    }

    /// Each row holds a whole number of patterns.
    pub fn fill(&self, pattern: &[u8]) {
        // SAFETY: the place is valid.
        unsafe { bytes::fill(&self.addresses, pattern) };
        self.mark(true);
    }

    /// Has the bytes count as written, or as never written, by a command.
    pub fn mark(&self, written: bool) {
        self.state().inspect(|(state, rect)| state.mark(*rect, written));
        self.note_write();
    }

    /// For bytes that come from where we cannot follow them.
    pub fn take_as_written(&self) {
        self.state().inspect(|(state, rect)| state.mark(*rect, true));
    }

    fn note_write(&self) {
        self.owner.as_ref().and_then(|owner| owner.mirror()).inspect(|mirror| mirror.note_write());
    }

    fn state(&self) -> Option<(&Unwritten, Rect)> {
        let store = self.owner.as_ref()?.store();
        Some((&store.unwritten, self.addresses.counted_from(store.address())))
    }
}
