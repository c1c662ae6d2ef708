//! From handles to objects, and a bounded memory of the handles that have been released.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use clarify_api::RawHandle;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Kind, Object, ObjectId, Released, Standing, unseen};
use crate::CallSite;

const SHARD_BITS: u32 = 4;
/// How many released handles of each kind a shard remembers.
const REMEMBERED: usize = 256;

/// Split, so that threads seldom meet.
static SHARDS: [Mutex<Shard>; 1 << SHARD_BITS] = [const { Mutex::new(Shard::EMPTY) }; 1 << SHARD_BITS];

struct Shard {
    entries: FxHashMap<usize, Entry>,
    /// Oldest first. A stream of events does not push out the other kinds.
    released: [VecDeque<(usize, ObjectId)>; Kind::COUNT],
}

enum Entry {
    Usable(Arc<Object>),
    Released(Released, Weak<Object>),
}

impl Shard {
    const EMPTY: Self =
        Self { entries: FxHashMap::with_hasher(FxBuildHasher), released: [const { VecDeque::new() }; Kind::COUNT] };

    fn of(handle: RawHandle) -> MutexGuard<'static, Self> {
        let mixed = (handle.addr() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        SHARDS[(mixed >> (u64::BITS - SHARD_BITS)) as usize].lock()
    }

    /// Notes that the program has no reference to `object`, and gives the entry that is forgotten in return.
    fn retire(&mut self, object: &Object) -> Option<Entry> {
        let queue = &mut self.released[object.kind() as usize];
        queue.push_back((object.handle().addr(), object.id));
        let (handle, id) = if queue.len() > REMEMBERED { queue.pop_front()? } else { return None };
        match self.entries.get(&handle)? {
            Entry::Released(released, _) if released.id == id => {}
            Entry::Usable(lent) if lent.id == id && lent.references() == 0 => unseen::expect_missing(id.kind),
            _ => return None,
        }
        self.entries.remove(&handle)
    }
}

pub fn standing(handle: RawHandle) -> Standing {
    match Shard::of(handle).entries.get(&handle.addr()) {
        Some(Entry::Usable(object)) => Standing::Usable(object.clone()),
        Some(Entry::Released(released, _)) => Standing::Released(*released),
        None => Standing::Unknown,
    }
}

/// The object that the program may use by this handle.
pub fn find(handle: RawHandle) -> Option<Arc<Object>> {
    if let Standing::Usable(object) = standing(handle) { Some(object) } else { None }
}

/// As [`find`], and also a released object that something else keeps.
pub(crate) fn find_alive(handle: RawHandle) -> Option<Arc<Object>> {
    match Shard::of(handle).entries.get(&handle.addr())? {
        Entry::Usable(object) => Some(object.clone()),
        Entry::Released(_, object) => object.upgrade(),
    }
}

/// The objects and SVM allocations to which the program has a reference, by kind and age.
pub fn held() -> Vec<Arc<Object>> {
    let mut held = super::svm::allocations();
    for shard in &SHARDS {
        held.extend(shard.lock().entries.values().filter_map(|entry| match entry {
            Entry::Usable(object) if object.references() > 0 => Some(object.clone()),
            _ => None,
        }));
    }
    held.sort_by_key(|object| object.id);
    held
}

pub(crate) fn insert(object: Arc<Object>) {
    let handle = object.handle();
    // Checks' state is dropped outside the lock, here and below.
    let _replaced = Shard::of(handle).entries.insert(handle.addr(), Entry::Usable(object));
}

pub(crate) fn retain(handle: RawHandle) {
    if let Some(Entry::Usable(object)) = Shard::of(handle).entries.get(&handle.addr()) {
        object.references.fetch_add(1, Ordering::Relaxed);
    }
}

pub(crate) fn release(handle: RawHandle, site: CallSite) {
    let mut shard = Shard::of(handle);
    let Some(Entry::Usable(object)) = shard.entries.get(&handle.addr()) else { return };
    let object = object.clone();
    let fewer = |count: u32| count.checked_sub(1);
    if object.references.fetch_update(Ordering::Relaxed, Ordering::Relaxed, fewer) != Ok(1) {
        return;
    }
    object.released.get_or_init(|| site);
    if object.adopted {
        // The program may have references that we never saw, so it can be adopted again.
        shard.entries.remove(&handle.addr());
    } else if let Some(released) = object.released().and(object.last_release()) {
        shard.entries.insert(handle.addr(), Entry::Released(released, Arc::downgrade(&object)));
    }
    let _forgotten = shard.retire(&object);
    drop(shard);
}

/// Lets the program use the handle of `object` without a reference.
pub(crate) fn lend(object: &Arc<Object>) {
    if !object.lent.swap(true, Ordering::Relaxed) || find(object.handle()).is_none() {
        insert(object.clone());
    }
}
