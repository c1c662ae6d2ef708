//! Handles, which are looked up and never read through.
//!
//! A loader finds the driver by reading a handle's first word, so a handle is the address of a word that points to the
//! dispatch table. Those words are never freed: a stale handle still reaches us, and fails the lookup. A word is used
//! again only after many others, which keeps memory flat and still catches a recent release.
//!
//! The registry counts the program's references and holds the object while there are any. A handle stays valid for as
//! long as anything else holds its object, since queries and callbacks hand such handles back to the program.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ptr;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::sys::{cl_int, cl_uint};
use crate::{Error, RawHandle, Result, ensure, error};

/// How many handles of a kind are retired before the first of them is used again.
const QUARANTINE: usize = 1 << 14;
const WORDS_PER_BLOCK: usize = 512;

/// All the objects of one kind.
pub struct Registry<T>(Mutex<Entries<T>>);

struct Entries<T> {
    live: FxHashMap<usize, Entry<T>>,
    fresh: Vec<usize>,
    retired: VecDeque<usize>,
}

struct Entry<T> {
    object: Weak<T>,
    references: cl_uint,
    /// Set while there are references.
    held: Option<Arc<T>>,
}

impl<T> Registry<T> {
    pub const fn empty() -> Self {
        let live = FxHashMap::with_hasher(FxBuildHasher);
        Self(Mutex::new(Entries { live, fresh: Vec::new(), retired: VecDeque::new() }))
    }
}

impl<T: Object> Entries<T> {
    fn unused_address(&mut self) -> usize {
        if self.retired.len() > QUARANTINE {
            self.fresh.extend(self.retired.pop_front());
        }
        loop {
            if let Some(address) = self.fresh.pop() {
                return address;
            }
            let block = vec![T::dispatch(); WORDS_PER_BLOCK].leak();
            self.fresh.extend(block.iter().rev().map(|word| ptr::from_ref(word).expose_provenance()));
        }
    }
}

/// The field by which an object knows its handle. It has none until it is published.
pub struct Handle<T: Object>(OnceLock<usize>, PhantomData<fn() -> T>);

impl<T: Object> Default for Handle<T> {
    fn default() -> Self {
        Self(OnceLock::new(), PhantomData)
    }
}

impl<T: Object> Drop for Handle<T> {
    fn drop(&mut self) {
        if let Some(&address) = self.0.get() {
            let mut entries = T::registry().0.lock();
            entries.live.remove(&address);
            entries.retired.push_back(address);
        }
    }
}

/// Something that programs name by a handle.
pub trait Object: Sized + Send + Sync + 'static {
    /// What messages call it.
    const NAME: &str;
    /// The code for a handle that names no such object.
    const INVALID: cl_int;

    fn dispatch() -> &'static crate::Dispatch;
    fn registry() -> &'static Registry<Self>;
    fn handle(&self) -> &Handle<Self>;

    /// The handle, or null before the object is published.
    fn raw(&self) -> RawHandle {
        ptr::with_exposed_provenance_mut(self.handle().0.get().copied().unwrap_or(0))
    }

    /// Gives the object a handle, with one reference for the program.
    fn publish(self: &Arc<Self>) -> RawHandle {
        self.handle().0.get_or_init(|| {
            let mut entries = Self::registry().0.lock();
            let address = entries.unused_address();
            let entry = Entry { object: Arc::downgrade(self), references: 1, held: Some(self.clone()) };
            entries.live.insert(address, entry);
            address
        });
        self.raw()
    }

    fn lookup(raw: RawHandle) -> Result<Arc<Self>> {
        let found = Self::registry().0.lock().live.get(&raw.addr()).and_then(|entry| entry.object.upgrade());
        found.ok_or_else(|| unknown::<Self>(raw))
    }

    fn retain(raw: RawHandle) -> Result<()> {
        let object = Self::lookup(raw)?;
        with_entry(&*object, |entry| {
            entry.references += 1;
            entry.held.get_or_insert_with(|| object.clone());
        });
        Ok(())
    }

    fn release(raw: RawHandle) -> Result<()> {
        // This outlives the lock, because dropping an object takes the lock and may call the program.
        let object = Self::lookup(raw)?;
        with_entry(&*object, |entry| {
            ensure!(entry.references > 0, Self::INVALID, "the {} {raw:p} has already been released", Self::NAME);
            entry.references -= 1;
            if entry.references == 0 {
                entry.held = None;
            }
            Ok(())
        })
    }

    /// The program's references, or 1 while only other objects hold this one.
    fn reference_count(&self) -> cl_uint {
        with_entry(self, |entry| entry.references.max(1))
    }
}

fn with_entry<T: Object, R>(object: &T, action: impl FnOnce(&mut Entry<T>) -> R) -> R {
    action(T::registry().0.lock().live.get_mut(&object.raw().addr()).expect("a published object has an entry"))
}

fn unknown<T: Object>(raw: RawHandle) -> Error {
    if raw.is_null() {
        error!(T::INVALID, "the {} is null", T::NAME)
    } else {
        error!(T::INVALID, "{raw:p} is not a valid {}, or has been released", T::NAME)
    }
}
