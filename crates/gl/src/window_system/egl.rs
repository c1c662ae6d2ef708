//! EGL, which looks its handles up, and keeps a context alive for as long as it is current.

use std::ffi::{CStr, c_char, c_void};

use super::system::{NO_SECOND_CONTEXT, NOT_A_CONTEXT, WindowSystem};

const NONE: i32 = 0x3038;
const CONFIG_ID: i32 = 0x3028;
const CLIENT_TYPE: i32 = 0x3097;
const MAJOR_VERSION: i32 = 0x3098;
const MINOR_VERSION: i32 = 0x30FB;
const OPENGL_ES: i32 = 0x30A0;
/// Contexts that share must agree in how they take a reset, and in whether they have errors.
const MANNERS: [[i32; 2]; 4] = [[NONE, NONE], [0x31BD, 0x31BF], [0x3138, 0x31BF], [0x31B3, 1]];

functions!(Egl {
    eglQueryContext(usize, usize, i32, &mut i32) -> u32;
    eglChooseConfig(usize, *const i32, &mut usize, i32, &mut i32) -> u32;
    eglBindAPI(i32) -> u32;
    eglCreateContext(usize, usize, usize, *const i32) -> usize;
    eglMakeCurrent(usize, usize, usize, usize) -> u32;
    eglDestroyContext(usize, usize) -> u32;
    eglReleaseThread() -> u32;
    eglGetCurrentContext() -> usize;
    eglGetProcAddress(*const c_char) -> *const c_void;
});

pub fn open() -> Option<Box<dyn WindowSystem>> {
    Some(Box::new(Egl::find(&["libEGL.so.1"])?))
}

impl WindowSystem for Egl {
    fn enter(&self, display: usize, shared: usize) -> Result<usize, &'static str> {
        let (mut api, mut id, mut config) = (0, 0, 0);
        // SAFETY: EGL checks its handles, and each list of attributes ends with `NONE`.
        unsafe {
            if (self.eglQueryContext)(display, shared, CLIENT_TYPE, &mut api) == 0 {
                return Err(NOT_A_CONTEXT);
            }
            // A context without a configuration has none of that id, and then so has ours.
            if (self.eglQueryContext)(display, shared, CONFIG_ID, &mut id) != 0 && id != 0 {
                (self.eglChooseConfig)(display, [CONFIG_ID, id, NONE].as_ptr(), &mut config, 1, &mut 0);
            }
            (self.eglBindAPI)(api);
            let minor = if api == OPENGL_ES { 1 } else { 2 };
            let create = |[name, value]: [i32; 2]| {
                let attributes = [MAJOR_VERSION, 3, MINOR_VERSION, minor, name, value, NONE];
                (self.eglCreateContext)(display, config, shared, attributes.as_ptr())
            };
            let context = MANNERS.into_iter().map(create).find(|&context| context != 0).ok_or(NO_SECOND_CONTEXT)?;
            if (self.eglMakeCurrent)(display, 0, 0, context) == 0 {
                self.leave(display, context);
                return Err("its driver has no contexts without a surface");
            }
            Ok(context)
        }
    }

    fn leave(&self, display: usize, context: usize) {
        // SAFETY: EGL checks its handles, also those of a display that has been terminated.
        unsafe {
            (self.eglMakeCurrent)(display, 0, 0, 0);
            (self.eglDestroyContext)(display, context);
            (self.eglReleaseThread)();
        }
    }

    fn has_current_context(&self) -> bool {
        // SAFETY: it has no preconditions.
        unsafe { (self.eglGetCurrentContext)() != 0 }
    }

    fn function(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name is a string.
        unsafe { (self.eglGetProcAddress)(name.as_ptr()) }
    }
}
