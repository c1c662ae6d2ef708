//! Contexts. With one device, a context only says which objects may be used together.

use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{Handle, Object, Properties, Result, ensure, error};
use parking_lot::Mutex;

use crate::device::Device;
use crate::memory::mirror::Sharing;

pub struct Context {
    handle: Handle<Self>,
    pub device: Arc<Device>,
    pub properties: Properties<cl_context_properties>,
    pub listener: Option<Listener>,
    pub destructors: Destructors,
    sharing: Option<Sharing>,
}

object!(Context, "context", CL_INVALID_CONTEXT);

impl Context {
    pub fn new(
        device: Arc<Device>,
        properties: Properties<cl_context_properties>,
        listener: Option<Listener>,
        sharing: Option<Sharing>,
    ) -> Arc<Self> {
        Arc::new(Self {
            handle: Handle::default(),
            device,
            properties,
            listener,
            destructors: Destructors::default(),
            sharing,
        })
    }

    pub fn shares_with_gl(&self) -> bool {
        self.sharing.is_some()
    }

    pub fn sharing(&self) -> Result<&Sharing> {
        let lacking = || error!(CL_INVALID_CONTEXT, "the context was made without the property CL_GL_CONTEXT_KHR");
        self.sharing.as_ref().ok_or_else(lacking)
    }

    /// Told when a call of the program has waited for commands.
    pub fn host_has_waited(&self) {
        self.sharing.iter().for_each(Sharing::host_has_waited);
    }

    /// Checks that `object`, whose context is `its`, belongs to this one.
    pub fn check_owns<T: Object>(&self, object: &T, its: &Self) -> Result<()> {
        let same = std::ptr::eq(self, its);
        ensure!(same, CL_INVALID_CONTEXT, "the {} {:p} belongs to another context", T::NAME, object.raw());
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.destructors.run();
    }
}

/// Told why a call on a context failed.
pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

pub type Callback = Box<dyn FnOnce() + Send>;

/// What the program wants done when an object is destroyed.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Callback>>);

impl Destructors {
    pub fn add(&self, callback: Callback) {
        self.0.lock().push(callback);
    }

    /// The latest runs first.
    pub fn run(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}
