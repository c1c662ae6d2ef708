//! The private context, on the thread where it is current.

use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::sync::Once;

use clarify_api::sys::CL_OUT_OF_RESOURCES;
use clarify_api::{Result, ensure};
use gl::types::{GLenum, GLint, GLuint};

use crate::window_system::WindowSystem;

/// Whoever has one may call OpenGL. It cannot leave its thread.
pub struct Context {
    pub is_embedded: bool,
    _thread: PhantomData<*const ()>,
}

impl Context {
    /// # Safety
    /// A context of `system` is current on this thread for as long as the result lives.
    pub unsafe fn new(system: &dyn WindowSystem) -> Self {
        static LOADED: Once = Once::new();
        // The addresses are those of stubs, which serve every context.
        LOADED.call_once(|| gl::load_with(|name| system.function(&CString::new(name).expect("names have no zero"))));
        // SAFETY: as the caller promises, and the version is a string.
        unsafe {
            let is_embedded = CStr::from_ptr(gl::GetString(gl::VERSION).cast()).to_bytes().starts_with(b"OpenGL ES");
            gl::PixelStorei(gl::PACK_ALIGNMENT, 1);
            gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
            gl::Disable(gl::DITHER);
            if !is_embedded {
                gl::ClampColor(gl::CLAMP_READ_COLOR, gl::FALSE.into());
            }
            Self { is_embedded, _thread: PhantomData }
        }
    }

    /// The first error since the last time that this was asked.
    pub fn take_error(&self) -> Option<GLenum> {
        // SAFETY: the context is current.
        let errors = std::iter::repeat_with(|| unsafe { gl::GetError() });
        // A lost context has errors without end.
        errors.take(8).take_while(|&error| error != gl::NO_ERROR).reduce(|first, _| first)
    }

    pub fn check(&self, doing: &str) -> Result<()> {
        let error = self.take_error().unwrap_or(gl::NO_ERROR);
        ensure!(error == gl::NO_ERROR, CL_OUT_OF_RESOURCES, "OpenGL gave the error {error:#x} in {doing}");
        Ok(())
    }

    pub fn bind_buffer(&self, target: GLenum, name: GLuint) -> Bound<'_> {
        Bound::new(self, gl::BindBuffer, target, name)
    }

    pub fn bind_texture(&self, target: GLenum, name: GLuint) -> Bound<'_> {
        Bound::new(self, gl::BindTexture, target, name)
    }

    pub fn bind_renderbuffer(&self, name: GLuint) -> Bound<'_> {
        Bound::new(self, gl::BindRenderbuffer, gl::RENDERBUFFER, name)
    }

    pub fn new_buffer(&self, target: GLenum) -> Bound<'_> {
        Bound::made(self, gl::GenBuffers, gl::BindBuffer, gl::DeleteBuffers, target)
    }

    pub fn new_texture(&self) -> Bound<'_> {
        Bound::made(self, gl::GenTextures, gl::BindTexture, gl::DeleteTextures, gl::TEXTURE_2D)
    }

    pub fn new_framebuffer(&self, target: GLenum) -> Bound<'_> {
        Bound::made(self, gl::GenFramebuffers, gl::BindFramebuffer, gl::DeleteFramebuffers, target)
    }
}

type Bind = unsafe fn(GLenum, GLuint);
type Generate = unsafe fn(i32, *mut GLuint);
type Delete = unsafe fn(i32, *const GLuint);

/// An object that is bound for now. A binding that stayed would keep it alive after the program has deleted it.
pub struct Bound<'a> {
    pub name: GLuint,
    target: GLenum,
    bind: Bind,
    /// Present if the object is ours.
    delete: Option<Delete>,
    context: &'a Context,
}

impl<'a> Bound<'a> {
    fn new(context: &'a Context, bind: Bind, target: GLenum, name: GLuint) -> Self {
        // SAFETY: the context is current.
        unsafe { bind(target, name) };
        Self { name, target, bind, delete: None, context }
    }

    fn made(context: &'a Context, generate: Generate, bind: Bind, delete: Delete, target: GLenum) -> Self {
        let mut name = 0;
        // SAFETY: the context is current, and there is room for one name.
        unsafe { generate(1, &mut name) };
        let mut bound = Self::new(context, bind, target, name);
        bound.delete = Some(delete);
        bound
    }

    /// The one number that `query` gives for the object, or 0 if OpenGL does not know the parameter.
    pub fn parameter(&self, query: unsafe fn(GLenum, GLenum, *mut GLint), name: GLenum) -> GLint {
        let mut value = 0;
        // SAFETY: the context is current, and we ask only for single numbers.
        unsafe { query(self.target, name, &mut value) };
        self.context.take_error();
        value
    }

    /// As [`Self::parameter`], for a level of the texture. `target` may name a face.
    pub fn level_parameter(&self, target: GLenum, level: GLint, name: GLenum) -> GLint {
        let mut value = 0;
        // SAFETY: likewise.
        unsafe { gl::GetTexLevelParameteriv(target, level, name, &mut value) };
        self.context.take_error();
        value
    }
}

impl Drop for Bound<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current.
        unsafe {
            (self.bind)(self.target, 0);
            self.delete.inspect(|delete| delete(1, &self.name));
        }
    }
}
