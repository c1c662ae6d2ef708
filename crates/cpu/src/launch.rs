//! What a launch is given, and what it gives back.

use std::sync::Arc;

use clarify_guard::Contents;
pub use clarify_guard::wording::Range;
use clarify_guard::wording::image_extents;
use clarify_ir::ImageKind;
use clarify_report::Finding;

use crate::{UnwrittenStore, Use};

#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar, vector, struct or union.
    Bytes(Vec<u8>),
    /// For a `global` or `constant` pointer.
    Buffer(Buffer),
    Null,
    /// For a `local` pointer: the size in bytes.
    Local(u64),
    Image(Image),
    /// The `CLK_*` flags, as OpenCL C defines them.
    Sampler(u32),
}

impl Argument {
    /// The memory of a buffer or an image.
    pub(crate) fn addresses(&self) -> Option<std::ops::Range<u64>> {
        match self {
            Argument::Buffer(buffer) => Some(buffer.address as u64..buffer.address as u64 + buffer.size),
            Argument::Image(image) => Some(image.addresses()),
            _ => None,
        }
    }

    pub(crate) fn shadow(&self) -> Option<Shadow> {
        let (Argument::Buffer(Buffer { shadow, .. }) | Argument::Image(Image { shadow, .. })) = self else {
            return None;
        };
        *shadow
    }

    /// Only a buffer or an image takes one.
    pub fn set_shadow(&mut self, given: Shadow) {
        if let Argument::Buffer(Buffer { shadow, .. }) | Argument::Image(Image { shadow, .. }) = self {
            *shadow = Some(given);
        }
    }

    pub(crate) fn contents(&self) -> Contents {
        match self.shadow() {
            None => Contents::Written,
            Some(Shadow { tags: None, .. }) => Contents::Unwritten,
            Some(_) => Contents::Tagged,
        }
    }
}

/// What a launch keeps up to date for a buffer or image with unwritten bytes. Each is the address of as many bytes again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shadow {
    /// Set for each bit that is unwritten.
    pub bits: usize,
    /// For each such byte, the tag of the [`UnwrittenStore`] that made it so, or 0.
    pub tags: Option<usize>,
}

/// Gives a shadow with tags to an argument in which a launch may leave unwritten bytes, unless its memory cannot be
/// followed. The bits are those that it has already, if any.
pub type ProvideShadow<'a> = &'a (dyn Fn(usize) -> Option<Shadow> + Sync);

/// A buffer, sub-buffer or SVM allocation.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    pub address: usize,
    pub size: u64,
    /// Where the kernel's pointer points within it: not 0 only for SVM.
    pub offset: u64,
    /// What its `CL_MEM_*` flags allow a kernel.
    pub readable: bool,
    pub writable: bool,
    pub shadow: Option<Shadow>,
}

/// Kernels read this as it is laid out here.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub address: usize,
    pub row_pitch: u64,
    /// The bytes from one slice, or one layer of any array, to the next.
    pub slice_pitch: u64,
    /// Sizes that the image's type lacks are 1.
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub layers: u32,
    /// The `cl_channel_order` and `cl_channel_type`.
    pub channel_order: u32,
    pub channel_type: u32,
    pub pixel_bytes: u32,
    /// These three are as for a [`Buffer`].
    pub readable: bool,
    pub writable: bool,
    pub shadow: Option<Shadow>,
}

impl Image {
    /// The addresses from its first pixel to the end of its last row.
    fn addresses(&self) -> std::ops::Range<u64> {
        let slices = u64::from(self.depth.max(self.layers));
        let size = (slices - 1) * self.slice_pitch + u64::from(self.height) * self.row_pitch;
        self.address as u64..self.address as u64 + size
    }

    /// The coordinates of the pixel at this offset, with those that its kind of image lacks left out.
    pub(crate) fn pixel_at(&self, kind: ImageKind, offset: u64) -> Vec<u64> {
        let (slice, rest) = (offset / self.slice_pitch, offset % self.slice_pitch);
        image_extents(kind, [rest % self.row_pitch / u64::from(self.pixel_bytes), rest / self.row_pitch, slice, slice])
    }

    /// The second value that stands for an image in the IR.
    pub fn format(&self) -> u32 {
        self.channel_order << 16 | self.channel_type
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// Each finding about the unwritten bytes of an argument, with that argument, both by index.
    pub unwritten_sources: Vec<(usize, usize)>,
    /// Each finding about a store of an unwritten value, by index.
    pub unwritten_stores: Vec<(usize, Arc<UnwrittenStore>)>,
    /// Each argument that now has the tag of such a store, be it of this launch or an earlier one.
    pub tagged: Vec<(usize, Arc<UnwrittenStore>)>,
    /// What the kernel did with bytes that had a tag.
    pub uses: Vec<(Arc<UnwrittenStore>, Use)>,
    /// What the kernel gave to `printf`.
    pub printed: Vec<u8>,
    /// What could not be checked, and why.
    pub not_checked: Vec<String>,
    /// How long it ran, without any compilation.
    pub took: std::time::Duration,
    /// Empty unless it was asked for.
    pub footprint: Footprint,
}

/// The addresses that a launch touched in its buffers, images and variables. Each list is sorted, and has gaps between its ranges.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    pub read: Vec<std::ops::Range<u64>>,
    pub written: Vec<std::ops::Range<u64>>,
    /// Written by atomic operations.
    pub updated: Vec<std::ops::Range<u64>>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum LaunchError {
    /// The launch needs more memory than can be had.
    #[error("{0}")]
    OutOfResources(String),
    /// Clarify's own failure, such as a missing LLVM: no fault of the program.
    #[error("{0}")]
    Internal(String),
}

impl LaunchError {
    pub(crate) fn from_panic(culprit: &str, panic: &(dyn std::any::Any + Send)) -> LaunchError {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        LaunchError::Internal(format!("{culprit} failed: {}", message.unwrap_or_default()))
    }
}
