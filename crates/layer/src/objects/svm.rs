//! SVM allocations, which are found by any address inside them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::RwLock;

use super::{Object, Released};
use crate::CallSite;

/// How many freed allocations are remembered.
const REMEMBERED: usize = 256;

static ALLOCATIONS: RwLock<Allocations> = RwLock::new(Allocations { live: BTreeMap::new(), freed: VecDeque::new() });

struct Allocations {
    live: BTreeMap<usize, Arc<Object>>,
    freed: VecDeque<(std::ops::Range<usize>, Released)>,
}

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

pub(super) fn allocations() -> Vec<Arc<Object>> {
    ALLOCATIONS.read().live.values().cloned().collect()
}

pub(super) fn insert(allocation: Object) {
    let _replaced = ALLOCATIONS.write().live.insert(allocation.handle().addr(), Arc::new(allocation));
}

pub(super) fn free(address: usize, site: CallSite) {
    let Some(allocation) = ALLOCATIONS.write().live.remove(&address) else { return };
    allocation.references.store(0, Ordering::Relaxed);
    allocation.released.get_or_init(|| site);
    let mut allocations = ALLOCATIONS.write();
    allocations.freed.extend(allocation.last_release().map(|freed| (extent(&allocation), freed)));
    if allocations.freed.len() > REMEMBERED {
        allocations.freed.pop_front();
    }
}
