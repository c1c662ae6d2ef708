//! GLX, whose errors end the process unless they are trapped, and whose contexts die with the connection to the server.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::mem;
use std::sync::atomic::{AtomicPtr, Ordering};

use parking_lot::Mutex;

use super::system::{Closing, NO_SECOND_CONTEXT, NOT_A_CONTEXT, WindowSystem};

const SCREEN: i32 = 0x800C;
const ANY: i32 = -1;
const DRAWABLE_TYPE: i32 = 0x8010;
const RENDER_TYPE: i32 = 0x8011;
const FBCONFIG_ID: i32 = 0x8013;
const MAJOR_VERSION: i32 = 0x2091;
const MINOR_VERSION: i32 = 0x2092;
/// Contexts that share must agree in how they take a reset, and in whether they have errors.
const MANNERS: [[i32; 2]; 3] = [[0, 0], [0x8256, 0x8252], [0x31B3, 1]];

type ErrorHandler = unsafe extern "C" fn(usize, usize) -> i32;
type CreateContext = unsafe extern "C" fn(usize, usize, usize, i32, *const i32) -> usize;

functions!(Xlib {
    XSetErrorHandler(*mut c_void) -> *mut c_void;
    XSync(usize, i32) -> i32;
    XFree(*mut usize) -> i32;
    XAddExtension(usize) -> *const i32;
    XESetCloseDisplay(usize, i32, Closing) -> usize;
});

functions!(Functions {
    glXQueryContext(usize, usize, i32, &mut i32) -> i32;
    glXChooseFBConfig(usize, i32, *const i32, &mut i32) -> *mut usize;
    glXMakeContextCurrent(usize, usize, usize, usize) -> i32;
    glXDestroyContext(usize, usize) -> ();
    glXGetCurrentContext() -> usize;
    glXGetProcAddressARB(*const c_char) -> *const c_void;
});

struct Glx(Functions, Xlib);

pub fn open() -> Option<Box<dyn WindowSystem>> {
    Some(Box::new(Glx(Functions::find(&["libGLX.so.0", "libGL.so.1"])?, Xlib::find(&["libX11.so.6"])?)))
}

/// Xlib has one handler for the whole process.
static TRAPPING: Mutex<()> = Mutex::new(());
static PROGRAMS_HANDLER: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

thread_local! {
    static IS_TRAPPING: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" fn trap(display: usize, error: usize) -> i32 {
    // SAFETY: it is null, or the handler that Xlib had.
    unsafe {
        let handler: Option<ErrorHandler> = mem::transmute(PROGRAMS_HANDLER.load(Ordering::Acquire));
        handler.filter(|_| !IS_TRAPPING.get()).map_or(0, |handler| handler(display, error))
    }
}

impl Glx {
    /// Drops the errors that `calls` cause, and no others.
    fn trapped<T>(&self, display: usize, calls: impl FnOnce() -> T) -> T {
        let (Self(_, x), _alone) = (self, TRAPPING.lock());
        // SAFETY: the program keeps the display open, or we are told that it is closing.
        unsafe {
            (x.XSync)(display, 0);
            PROGRAMS_HANDLER.store((x.XSetErrorHandler)(trap as ErrorHandler as *mut c_void), Ordering::Release);
            IS_TRAPPING.set(true);
            let result = calls();
            (x.XSync)(display, 0);
            IS_TRAPPING.set(false);
            (x.XSetErrorHandler)(PROGRAMS_HANDLER.load(Ordering::Acquire));
            result
        }
    }

    /// That of the context, or any on its screen if it has none.
    fn config_of(&self, display: usize, context: usize) -> Option<usize> {
        let (Self(glx, x), mut screen, mut id) = (self, -1, 0);
        // SAFETY: GLX looks the context up, and a list that it gives is ours to free.
        unsafe {
            if (glx.glXQueryContext)(display, context, SCREEN, &mut screen) != 0 || screen < 0 {
                return None;
            }
            (glx.glXQueryContext)(display, context, FBCONFIG_ID, &mut id);
            // Mesa holds a configuration that is named by its id to the defaults too.
            let attributes = [FBCONFIG_ID, if id > 0 { id } else { ANY }, DRAWABLE_TYPE, ANY, RENDER_TYPE, ANY, 0];
            let configs = (glx.glXChooseFBConfig)(display, screen, attributes.as_ptr(), &mut 0);
            let first = *configs.as_ref()?;
            (x.XFree)(configs);
            Some(first)
        }
    }
}

impl WindowSystem for Glx {
    fn enter(&self, display: usize, shared: usize) -> Result<usize, &'static str> {
        // SAFETY: the function has this type, and each list of attributes ends with zero.
        self.trapped(display, || unsafe {
            let config = self.config_of(display, shared).ok_or(NOT_A_CONTEXT)?;
            let create: Option<CreateContext> = mem::transmute(self.function(c"glXCreateContextAttribsARB"));
            let create = |[name, value]: [i32; 2]| {
                let attributes = [MAJOR_VERSION, 3, MINOR_VERSION, 2, name, value, 0];
                Some(create?(display, config, shared, 1, attributes.as_ptr())).filter(|&context| context != 0)
            };
            let context = MANNERS.into_iter().find_map(create).ok_or(NO_SECOND_CONTEXT)?;
            if (self.0.glXMakeContextCurrent)(display, 0, 0, context) == 0 {
                (self.0.glXDestroyContext)(display, context);
                return Err("its driver has no contexts without a drawable");
            }
            Ok(context)
        })
    }

    fn leave(&self, display: usize, context: usize) {
        // SAFETY: the context is ours.
        self.trapped(display, || unsafe {
            (self.0.glXMakeContextCurrent)(display, 0, 0, 0);
            (self.0.glXDestroyContext)(display, context);
        });
    }

    fn has_current_context(&self) -> bool {
        // SAFETY: it has no preconditions.
        unsafe { (self.0.glXGetCurrentContext)() != 0 }
    }

    fn function(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name is a string.
        unsafe { (self.0.glXGetProcAddressARB)(name.as_ptr()) }
    }

    /// Xlib tells its extensions, the newest first, so GLX is still whole.
    fn before_closing(&self, display: usize, closing: Closing) {
        // SAFETY: the display is open. An extension's number is the first field of its codes.
        unsafe {
            if let Some(&extension) = (self.1.XAddExtension)(display).as_ref() {
                (self.1.XESetCloseDisplay)(display, extension, closing);
            }
        }
    }
}
