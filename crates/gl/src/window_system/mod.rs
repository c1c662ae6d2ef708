//! The bindings of OpenGL to a window system, which make contexts.

/// A table of functions from one library, under their C names.
macro_rules! functions {
    ($table:ident { $($name:ident($($parameter:ty),*) -> $returned:ty;)* }) => {
        #[allow(non_snake_case)]
        struct $table {
            $($name: unsafe extern "C" fn($($parameter),*) -> $returned,)*
        }

        impl $table {
            /// From the first of these that the process has loaded, which then stays loaded.
            fn find(libraries: &[&str]) -> Option<Self> {
                use libloading::os::unix::{Library, RTLD_LAZY};
                let flags = RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
                // SAFETY: no initialiser runs, since the library is loaded already.
                let library = libraries.iter().find_map(|name| unsafe { Library::open(Some(*name), flags) }.ok())?;
                // SAFETY: these are the functions' types, and the library is never unloaded.
                unsafe { Some(Self { $($name: *library.get(stringify!($name).as_bytes()).ok()?,)* }) }
            }
        }
    };
}

mod egl;
mod glx;
mod system;

use clarify_api::sys::CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
use clarify_api::{Result, error};

pub use system::WindowSystem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Egl,
    Glx,
}

/// An OpenGL context, as a program names it.
#[derive(Clone, Copy)]
pub struct ProgramContext {
    pub binding: Binding,
    pub display: usize,
    pub context: usize,
}

impl ProgramContext {
    pub(crate) fn window_system(&self) -> Result<Box<dyn WindowSystem>> {
        let found = match self.binding {
            Binding::Egl => egl::open(),
            Binding::Glx => glx::open(),
        };
        found.ok_or_else(|| self.invalid("the process has not loaded that library"))
    }

    pub(crate) fn invalid(&self, reason: &str) -> clarify_api::Error {
        let (binding, context) = (if self.binding == Binding::Egl { "EGL" } else { "GLX" }, self.context);
        error!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the {binding} context {context:#x} cannot be shared: {reason}")
    }
}
