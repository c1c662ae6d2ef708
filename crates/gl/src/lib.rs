//! Reads and writes a program's OpenGL objects.
//!
//! A private context in the program's share group does that, on a thread of its own, so the program's OpenGL state is
//! never touched. Only libraries that the program has already loaded are used. The whole crate is a C boundary.
#![allow(unsafe_code)]

mod context;
mod describe;
mod format;
mod object;
mod share_group;
mod thread;
mod transfer;
mod window_system;

pub use object::{Description, Name, Pixels, Store, Texture};
pub use share_group::ShareGroup;
pub use window_system::{Binding, ProgramContext};
