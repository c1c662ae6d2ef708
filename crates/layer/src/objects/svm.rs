//! SVM allocations, which are found by any address inside them.
//!
//! The latest that the program has freed are kept from the driver for a while. In that quarantine nothing else can be
//! given their addresses, so a use of one is sure to be a fault.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

use super::{Object, Released};
use crate::CallSite;

/// How many freed allocations are remembered.
const REMEMBERED: usize = 256;
/// How many of those may be in quarantine, and with how many bytes in all.
const QUARANTINE: (usize, usize) = (32, 16 << 20);

static ALLOCATIONS: RwLock<Allocations> =
    RwLock::new(Allocations { live: BTreeMap::new(), freed: VecDeque::new(), quarantine: VecDeque::new() });

struct Allocations {
    live: BTreeMap<usize, Arc<Object>>,
    freed: VecDeque<(std::ops::Range<usize>, Released)>,
    quarantine: VecDeque<Arc<Object>>,
}

/// Kept with an allocation: the buffers, sub-buffers and images that lie in it.
#[derive(Default)]
struct Views(Mutex<Vec<Weak<Object>>>);

/// Kept with an allocation that is being freed: whether the host has yet to wait for a command that uses it.
#[derive(Default)]
pub(crate) struct Busy(pub AtomicBool);

fn extent(allocation: &Object) -> std::ops::Range<usize> {
    let start = allocation.handle().addr();
    start..start + allocation.svm().map_or(0, |svm| svm.size)
}

pub fn svm_at(address: usize) -> Option<Arc<Object>> {
    let allocations = ALLOCATIONS.read();
    let (_, allocation) = allocations.live.range(..=address).next_back()?;
    extent(allocation).contains(&address).then(|| allocation.clone())
}

/// The allocation that last held this address, if none does now. The host may have been given the address since.
pub fn freed_svm_at(address: usize) -> Option<Released> {
    if svm_at(address).is_some() {
        return None;
    }
    ALLOCATIONS.read().freed.iter().rev().find(|(extent, _)| extent.contains(&address)).map(|&(_, freed)| freed)
}

/// As [`freed_svm_at`], if nothing else can have the address.
pub fn quarantined_svm_at(address: usize) -> Option<Released> {
    in_quarantine(address)?.last_release()
}

pub(crate) fn in_quarantine(address: usize) -> Option<Arc<Object>> {
    ALLOCATIONS.read().quarantine.iter().find(|allocation| extent(allocation).contains(&address)).cloned()
}

/// A memory object in `allocation` to which the program has a reference.
pub fn held_view_of(allocation: &Object) -> Option<Arc<Object>> {
    allocation.state::<Views>().0.lock().iter().filter_map(Weak::upgrade).find(|view| view.references() > 0)
}

pub(crate) fn note_view(object: &Arc<Object>) {
    let (root, _) = object.root();
    if root.svm().is_some() {
        let mut views = root.state::<Views>().0.lock();
        if views.len().is_power_of_two() {
            views.retain(|view| view.strong_count() > 0);
        }
        views.push(Arc::downgrade(object));
    }
}

pub(crate) fn allocations() -> Vec<Arc<Object>> {
    ALLOCATIONS.read().live.values().cloned().collect()
}

pub(crate) fn insert(allocation: Object) {
    let _replaced = ALLOCATIONS.write().live.insert(allocation.handle().addr(), Arc::new(allocation));
}

pub(crate) fn free(address: usize, site: CallSite) -> Option<Arc<Object>> {
    let allocation = ALLOCATIONS.write().live.remove(&address)?;
    allocation.references.store(0, Ordering::Relaxed);
    allocation.released.get_or_init(|| site);
    let mut allocations = ALLOCATIONS.write();
    allocations.freed.extend(allocation.last_release().map(|freed| (extent(&allocation), freed)));
    if allocations.freed.len() > REMEMBERED {
        allocations.freed.pop_front();
    }
    Some(allocation)
}

/// Gives the allocations that leave the quarantine in return, which the driver must now free.
pub(crate) fn quarantine(allocation: Arc<Object>) -> Vec<Arc<Object>> {
    let (most, most_bytes) = QUARANTINE;
    if extent(&allocation).len() > most_bytes {
        return vec![allocation];
    }
    let quarantine = &mut ALLOCATIONS.write().quarantine;
    quarantine.push_back(allocation);
    let mut leaving = Vec::new();
    while quarantine.len() > most || quarantine.iter().map(|it| extent(it).len()).sum::<usize>() > most_bytes {
        leaving.extend(quarantine.pop_front());
    }
    leaving
}

/// Gives them all, for the driver to free.
pub(crate) fn end_quarantine() -> Vec<Arc<Object>> {
    ALLOCATIONS.write().quarantine.drain(..).collect()
}
