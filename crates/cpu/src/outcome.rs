//! What a launch gives back.

use std::sync::Arc;

use clarify_launch::Shadow;
use clarify_report::Finding;

use crate::{UnwrittenStore, Use};

/// Gives a shadow with tags to an argument in which a launch may leave unwritten bytes, unless its memory cannot be
/// followed. The bits are those that it has already, if any.
pub type ProvideShadow<'a> = &'a (dyn Fn(usize) -> Option<Shadow> + Sync);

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
    /// Some work-groups did not run.
    pub is_partial: bool,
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
