//! A launch of a kernel and the findings about it, which are the same on the built-in device and over a vendor's driver.

mod access;
mod arguments;
mod environment;
mod host_calls;
mod merger;
mod range;
mod target;
mod text;
mod window;
mod wording;

use std::borrow::Cow;

pub use access::{FaultyAccess, outside_array, outside_image, verb};
pub use arguments::{Argument, Buffer, Contents, Image, Shadow, image_extents};
pub use environment::ENVIRONMENT;
pub use host_calls::{HostCall, add_host_calls};
pub use merger::Merger;
pub use range::Range;
pub use target::{Target, TargetKind, name_argument};
pub use text::tuple;
pub use window::Window;
pub use wording::{Wording, declared};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch<'a> {
    pub range: Range,
    /// One for each parameter, and then the SVM allocations that the kernel reaches only through pointers in memory.
    pub arguments: Cow<'a, [Argument]>,
}

impl Launch<'_> {
    /// Whether a fault in either would be put in the same words.
    pub fn reads_like(&self, other: &Launch) -> bool {
        let is_alike = |(a, b)| a == b || matches!((a, b), (&Argument::Bytes(_), &Argument::Bytes(_)));
        self.range == other.range
            && self.arguments.len() == other.arguments.len()
            && self.arguments.iter().zip(&*other.arguments).all(is_alike)
    }
}
