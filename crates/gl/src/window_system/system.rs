//! What EGL and GLX have in common.

use std::ffi::{CStr, c_void};

/// Its methods take displays and contexts of its own kind.
pub trait WindowSystem: Send + Sync {
    /// Makes a context that shares objects with `shared`, current on this thread.
    fn enter(&self, display: usize, shared: usize) -> Result<usize, &'static str>;

    /// Destroys the context that `enter` made.
    fn leave(&self, display: usize, context: usize);

    fn has_current_context(&self) -> bool;

    fn function(&self, name: &CStr) -> *const c_void;

    /// Has `closing` called with the display before that is closed, if its contexts do not survive it.
    fn before_closing(&self, _display: usize, _closing: Closing) {}
}

pub type Closing = extern "C" fn(display: usize, unused: usize) -> i32;

pub const NOT_A_CONTEXT: &str = "it is not a context of that display";
pub const NO_SECOND_CONTEXT: &str = "its driver makes no OpenGL 3.2 or OpenGL ES 3.1 context that shares with it";
