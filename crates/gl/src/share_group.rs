//! The objects of one OpenGL context, as any thread can reach them.

use std::sync::Arc;
use std::{ptr, slice};

use clarify_api::sys::*;
use clarify_api::{Result, ensure};

use crate::context::Context;
use crate::object::{Description, Name, Store};
use crate::thread::GlThread;
use crate::window_system::{ProgramContext, WindowSystem};

/// A call for an object that the program has deleted or given other storage fails with `CL_INVALID_GL_OBJECT`.
pub struct ShareGroup {
    system: Arc<dyn WindowSystem>,
    thread: GlThread,
}

impl ShareGroup {
    /// # Safety
    /// For GLX, the display is an open connection.
    pub unsafe fn join(shared: ProgramContext) -> Result<Self> {
        let system: Arc<dyn WindowSystem> = shared.window_system()?.into();
        let group = Self { thread: GlThread::start(system.clone(), shared)?, system };
        // The first job ends once OpenGL's functions have been found.
        group.thread.run(|_| Ok(()))?;
        Ok(group)
    }

    /// Whether the calling thread has an OpenGL context.
    pub fn is_current(&self) -> bool {
        self.thread.is_usable() && self.system.has_current_context()
    }

    /// Waits for what the calling thread has asked of OpenGL, so that other contexts see it.
    pub fn finish_callers_work(&self) {
        if self.is_current() {
            // SAFETY: a context is current.
            unsafe { gl::Finish() };
        }
    }

    /// For an object that is about to be shared.
    pub fn describe(&self, name: Name) -> Result<Description> {
        self.finish_callers_work();
        self.thread.run(move |worker| {
            if let Name::Texture(texture) = name {
                worker.context.check_complete(texture)?;
            }
            worker.context.describe(name)
        })
    }

    pub fn check_unchanged(&self, store: Store) -> Result<()> {
        self.thread.run(move |worker| check_unchanged(&worker.context, store))
    }

    /// Gives a digest of the contents if that is wanted.
    ///
    /// # Safety
    /// The store's size in bytes can be written at `address`.
    pub unsafe fn read(&self, store: Store, address: usize, wants_digest: bool) -> Result<Option<u64>> {
        self.thread.run(move |worker| {
            check_unchanged(&worker.context, store)?;
            // SAFETY: as the caller promises, who waits for this job.
            let into = unsafe { slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(address), store.size()) };
            match wants_digest {
                true => worker.context.digest(store, Some(into), &mut worker.scratch).map(Some),
                false => worker.context.read(store, into).map(|()| None),
            }
        })
    }

    pub fn digest(&self, store: Store) -> Result<u64> {
        self.thread.run(move |worker| {
            check_unchanged(&worker.context, store)?;
            worker.context.digest(store, None, &mut worker.scratch)
        })
    }

    /// # Safety
    /// The store's size in bytes can be read at `address`.
    pub unsafe fn write(&self, store: Store, address: usize) -> Result<()> {
        self.thread.run(move |worker| {
            check_unchanged(&worker.context, store)?;
            // SAFETY: as the caller promises, who waits for this job.
            worker
                .context
                .write(store, unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), store.size()) })
        })
    }

    /// Calls `signalled`, on another thread, once the fence is. The program may delete the fence meanwhile.
    pub fn follow_fence(&self, fence: usize, signalled: impl FnOnce() + Send + 'static) -> Result<()> {
        if self.is_current() {
            // SAFETY: a context is current. Until it is flushed, others may wait for its fence for ever.
            unsafe { gl::Flush() };
        }
        self.thread.run(move |worker| {
            let fence = ptr::with_exposed_provenance(fence);
            // SAFETY: the context is current, and OpenGL looks the fence up.
            let own = unsafe {
                ensure!(gl::IsSync(fence) != 0, CL_INVALID_GL_OBJECT, "{fence:p} is no sync object of the share group");
                gl::WaitSync(fence, 0, gl::TIMEOUT_IGNORED);
                let own = gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0);
                gl::Flush();
                own
            };
            worker.context.check("waiting for a fence")?;
            worker.fences.push((own, Box::new(signalled)));
            Ok(())
        })
    }
}

impl Drop for ShareGroup {
    fn drop(&mut self) {
        self.thread.stop();
    }
}

fn check_unchanged(context: &Context, store: Store) -> Result<()> {
    let (name, gone) = (store.name(), CL_INVALID_GL_OBJECT);
    let now = context.describe(name).map_err(|error| error.with_code(gone))?.store;
    ensure!(now == store, gone, "{name} has been given another size or format since it was shared");
    Ok(())
}
