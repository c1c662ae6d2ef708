//! The device's copies of OpenGL objects. An acquire reads the object, and a release writes it back if it has changed.
//!
//! A GPU keeps one copy, so some programs never release what they acquire. An object is therefore also written back when it
//! is acquired a second time and, until its first release, whenever the host waits.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use clarify_api::Result;
use clarify_api::footprint::{Observer, Touch, Usage};
use clarify_api::sys::CL_INVALID_GL_OBJECT;
use clarify_gl::{Name, ShareGroup, Store};
use clarify_report::journal;
use parking_lot::Mutex;

use super::storage::Allocation;

/// What a context has if it was made from an OpenGL context.
pub struct Sharing {
    pub group: Arc<ShareGroup>,
    mirrors: Mutex<Vec<Weak<Mirror>>>,
}

impl Sharing {
    pub fn new(group: ShareGroup) -> Self {
        Self { group: Arc::new(group), mirrors: Mutex::default() }
    }

    /// Memory objects that are made from the same store have the same mirror, and so see each other's writes.
    pub fn mirror(&self, store: Store, memory_size: u64) -> Result<Arc<Mirror>> {
        let mut mirrors = self.mirrors.lock();
        mirrors.retain(|mirror| mirror.strong_count() > 0);
        if let Some(known) = mirrors.iter().filter_map(Weak::upgrade).find(|mirror| mirror.store == store) {
            return Ok(known);
        }
        let (bytes, (is_dirty, state)) = (Allocation::zeroed(store.size(), memory_size)?, Default::default());
        let mirror = Arc::new(Mirror { group: self.group.clone(), store, bytes, is_dirty, state });
        mirror.download(false)?;
        mirrors.push(Arc::downgrade(&mirror));
        Ok(mirror)
    }

    pub fn host_has_waited(&self) {
        let mirrors: Vec<_> = self.mirrors.lock().iter().filter_map(Weak::upgrade).collect();
        for mirror in mirrors {
            _ = unless_deleted(mirror.catch_up()).map_err(journal::failure);
        }
    }
}

/// How a memory object stands to OpenGL.
pub struct Shared {
    pub name: Name,
    pub mirror: Arc<Mirror>,
    /// In the mirror.
    pub offset: usize,
    /// By the order of the calls.
    pub is_acquired: AtomicBool,
}

pub struct Mirror {
    group: Arc<ShareGroup>,
    store: Store,
    bytes: Allocation,
    /// OpenCL may have written what OpenGL does not have yet.
    is_dirty: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Present while it is acquired, if a layer has asked whether OpenGL changes it meanwhile, with a digest of what
    /// OpenGL held when we last knew.
    watch: Option<(Watcher, u64)>,
    was_released: bool,
    waits: u64,
}

/// The objects of one acquire have one observer, who is told of the first that changes.
pub struct Watcher {
    pub observer: Arc<Mutex<Option<Observer>>>,
    pub handle: usize,
}

impl Mirror {
    pub fn address(&self) -> usize {
        self.bytes.address()
    }

    pub fn note_write(&self) {
        self.is_dirty.store(true, Ordering::Release);
    }

    pub fn check_unchanged(&self) -> Result<()> {
        self.group.check_unchanged(self.store)
    }

    /// What OpenCL has written and not released is kept.
    pub fn acquire(&self, watcher: Option<Watcher>) -> Result<()> {
        let mut state = self.state.lock();
        let digest = match &state.watch {
            _ if !self.is_dirty.load(Ordering::Acquire) => self.download(watcher.is_some())?,
            None if watcher.is_some() => Some(self.group.digest(self.store)?),
            _ => return Ok(()),
        };
        digest.inspect(|&digest| self.compare(&mut state, digest));
        state.watch = watcher.zip(digest);
        Ok(())
    }

    pub fn release(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.was_released = true;
        let looked = self.look_for_change(&mut state);
        state.watch = None;
        looked.and_then(|()| self.upload()).map(drop)
    }

    fn catch_up(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.waits += 1;
        // An object that is only read is looked at ever more seldom.
        if state.was_released || !self.is_dirty.load(Ordering::Acquire) && !state.waits.is_power_of_two() {
            return Ok(());
        }
        drop(state);
        self.write_back()
    }

    /// For an object that stays acquired.
    pub fn write_back(&self) -> Result<()> {
        let mut state = self.state.lock();
        self.look_for_change(&mut state)?;
        if self.upload()?
            && let Some((_, digest)) = &mut state.watch
        {
            *digest = self.group.digest(self.store)?;
        }
        Ok(())
    }

    fn look_for_change(&self, state: &mut State) -> Result<()> {
        if state.watch.is_some() {
            self.compare(state, self.group.digest(self.store)?);
        }
        Ok(())
    }

    fn compare(&self, state: &mut State, now: u64) {
        if let Some((watcher, _)) = state.watch.take_if(|(_, digest)| *digest != now)
            && let Some(observer) = watcher.observer.lock().take()
        {
            observer.tell(&[Touch { memory: watcher.handle, start: 0, end: self.store.size(), usage: Usage::Written }]);
        }
    }

    fn download(&self, wants_digest: bool) -> Result<Option<u64>> {
        // SAFETY: the allocation has the store's size.
        unsafe { self.group.read(self.store, self.address(), wants_digest) }
    }

    /// Says whether there was anything to copy.
    fn upload(&self) -> Result<bool> {
        if !self.is_dirty.swap(false, Ordering::AcqRel) {
            return Ok(false);
        }
        // SAFETY: the allocation has the store's size.
        unsafe { self.group.write(self.store, self.address()) }.map(|()| true)
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        _ = self.look_for_change(&mut self.state.lock());
    }
}

/// A program may delete an OpenGL object while a command for it is still pending. There is then nothing to copy.
pub fn unless_deleted<T: Default>(copied: Result<T>) -> std::result::Result<T, String> {
    match copied {
        Err(error) if error.code == CL_INVALID_GL_OBJECT => Ok(T::default()),
        copied => copied.map_err(|error| format!("cannot copy a shared object: {}", error.reason)),
    }
}
