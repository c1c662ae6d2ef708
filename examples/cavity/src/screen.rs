//! An OpenGL context that draws to an X window, or off screen.
#![allow(unsafe_code)]

use std::{mem, ptr};

use anyhow::{Context as _, Result, ensure};
use khronos_egl as egl;
use opencl3::types::cl_context_properties;
use x11_dl::xlib::{self, Xlib};

use crate::picture::PIXELS;

const PLATFORM_X11: egl::Enum = 0x31D5;
const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;
const CL_GL_CONTEXT_KHR: cl_context_properties = 0x2008;
const CL_EGL_DISPLAY_KHR: cl_context_properties = 0x2009;

pub struct Screen {
    egl: egl::DynamicInstance<egl::EGL1_5>,
    display: egl::Display,
    surface: egl::Surface,
    context: egl::Context,
    window: Option<Window>,
}

impl Screen {
    /// Makes its context current, for good.
    pub fn new(has_window: bool) -> Result<Self> {
        // SAFETY: it is the system's EGL.
        let egl = unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() }.context("no EGL: install Mesa")?;
        let window = has_window.then(Window::open).transpose()?;
        let (platform, native, kind) = match &window {
            Some(window) => (PLATFORM_X11, window.display.cast(), egl::WINDOW_BIT),
            None => (PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, egl::PBUFFER_BIT),
        };
        // SAFETY: the native display is that of the platform, and stays open.
        let display = unsafe { egl.get_platform_display(platform, native, &[egl::ATTRIB_NONE]) }?;
        egl.initialize(display)?;
        egl.bind_api(egl::OPENGL_API)?;
        let wanted = [egl::SURFACE_TYPE, kind, egl::RENDERABLE_TYPE, egl::OPENGL_BIT, egl::NONE];
        let mut configs = Vec::with_capacity(256);
        egl.choose_config(display, &wanted, &mut configs)?;
        let has_bytes = |config: &egl::Config| egl.get_config_attrib(display, *config, egl::RED_SIZE) == Ok(8);
        let config = configs.into_iter().find(has_bytes).context("EGL offers no OpenGL with 8 bits a channel")?;
        let surface = match &window {
            // SAFETY: the window is on that display.
            Some(window) => unsafe { egl.create_window_surface(display, config, window.id as _, None) },
            None => egl.create_pbuffer_surface(
                display,
                config,
                &[egl::WIDTH, PIXELS as _, egl::HEIGHT, PIXELS as _, egl::NONE],
            ),
        }?;
        let version = [egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, 3, egl::NONE];
        let context = egl.create_context(display, config, None, &version)?;
        egl.make_current(display, Some(surface), Some(surface), Some(context))?;
        gl::load_with(|name| egl.get_proc_address(name).map_or(ptr::null(), |function| function as _));
        Ok(Self { egl, display, surface, context, window })
    }

    /// What makes an OpenCL context share with this one.
    pub fn sharing(&self) -> [cl_context_properties; 5] {
        [CL_GL_CONTEXT_KHR, self.context.as_ptr() as _, CL_EGL_DISPLAY_KHR, self.display.as_ptr() as _, 0]
    }

    /// Shows what has been drawn, and says whether the user wants more.
    pub fn present(&self) -> Result<bool> {
        self.egl.swap_buffers(self.display, self.surface)?;
        Ok(!self.window.as_ref().is_some_and(Window::was_closed))
    }
}

struct Window {
    x: Xlib,
    display: *mut xlib::Display,
    id: xlib::Window,
}

impl Window {
    fn open() -> Result<Self> {
        let (x, side) = (Xlib::open()?, PIXELS as u32);
        // SAFETY: the display is checked before it is used, and the names are strings.
        unsafe {
            let display = (x.XOpenDisplay)(ptr::null());
            ensure!(!display.is_null(), "cannot open the display: pass --frames to draw to files");
            let id = (x.XCreateSimpleWindow)(display, (x.XDefaultRootWindow)(display), 0, 0, side, side, 0, 0, 0);
            (x.XStoreName)(display, id, c"Lid-driven cavity".as_ptr());
            (x.XSetWMProtocols)(display, id, &mut (x.XInternAtom)(display, c"WM_DELETE_WINDOW".as_ptr(), 0), 1);
            (x.XMapWindow)(display, id);
            Ok(Self { x, display, id })
        }
    }

    fn was_closed(&self) -> bool {
        // SAFETY: the display is open, and zeros are an event.
        unsafe { (self.x.XCheckTypedWindowEvent)(self.display, self.id, xlib::ClientMessage, &mut mem::zeroed()) != 0 }
    }
}
