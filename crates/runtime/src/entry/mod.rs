//! The entry points, under their C names.
#![allow(non_snake_case)]

mod absent;
mod buffer;
mod build;
mod callback;
mod context;
mod device;
mod event;
mod gl_commands;
mod gl_objects;
mod hooks;
mod image;
mod image_transfer;
mod kernel;
mod launch;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;
mod sub_group;
mod svm;
mod usm;

pub use absent::*;
pub use buffer::*;
pub use build::*;
pub use context::*;
pub use device::*;
pub use event::*;
pub use gl_commands::*;
pub use gl_objects::*;
pub use hooks::*;
pub use image::*;
pub use image_transfer::*;
pub use kernel::*;
pub use launch::*;
pub use memory::*;
pub use platform::*;
pub use program::*;
pub use queue::*;
pub use sampler::*;
pub use sub_group::*;
pub use svm::*;
pub use usm::*;
