//! Shared virtual memory, and unified shared memory, which is the same here. An allocation is a buffer without a handle, which programs name by any address in it.
//!
//! Commands hold the allocations that they use, so freeing one too early is a fault to report and not a crash.

use std::collections::BTreeMap;
use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{Result, ensure, error};
use parking_lot::RwLock;

use super::storage::Allocation;
use super::{BASE_ALIGNMENT, Backing, Memory};
use crate::context::Context;

/// By address.
static ALLOCATIONS: RwLock<BTreeMap<usize, Arc<Memory>>> = RwLock::new(BTreeMap::new());

/// What an allocation of unified shared memory says of itself.
#[derive(Clone, Copy)]
pub struct Unified {
    pub kind: cl_unified_shared_memory_type_intel,
    pub device: usize,
    pub flags: cl_mem_alloc_flags_intel,
    pub alignment: usize,
}

/// Gives the address.
pub fn allocate(
    context: Arc<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    unified: Option<Unified>,
) -> Result<usize> {
    let alignment = unified.map_or(0, |unified| unified.alignment).max(BASE_ALIGNMENT);
    // One byte more keeps a pointer to the end from being the start of the next allocation.
    let backing = Backing::Own(Allocation::aligned(size + 1, alignment, context.device.memory_size)?);
    let mut allocation = Memory::new(context, flags, size, backing);
    allocation.unified = unified;
    let address = allocation.address();
    ALLOCATIONS.write().insert(address, Arc::new(allocation));
    Ok(address)
}

/// Does nothing if it has been freed already.
pub fn free(allocation: &Arc<Memory>) {
    // The caller's reference outlives the lock: the last one may destroy the context, which calls the program.
    ALLOCATIONS.write().remove(&allocation.address());
}

/// Those of a context that are unified shared memory, by address.
pub fn all_unified(context: &Context) -> Vec<Arc<Memory>> {
    let is_wanted =
        |allocation: &&Arc<Memory>| allocation.unified.is_some() && std::ptr::eq(&*allocation.context, context);
    ALLOCATIONS.read().values().filter(is_wanted).cloned().collect()
}

/// The allocation that `address` is in, or just past.
pub fn around(address: usize) -> Option<Arc<Memory>> {
    let allocations = ALLOCATIONS.read();
    let (start, allocation) = allocations.range(..=address).next_back()?;
    (address - start <= allocation.size).then(|| allocation.clone())
}

/// As [`around`], but another context's is an error.
pub fn find(context: &Context, address: usize) -> Result<Option<Arc<Memory>>> {
    let found = around(address);
    let own = found.as_ref().is_none_or(|allocation| std::ptr::eq(&*allocation.context, context));
    ensure!(own, CL_INVALID_CONTEXT, "the SVM at {address:#x} belongs to another context");
    Ok(found)
}

pub fn require(context: &Context, address: usize) -> Result<Arc<Memory>> {
    let missing = || error!(CL_INVALID_VALUE, "{address:#x} is in no SVM allocation, or that has been freed");
    find(context, address)?.ok_or_else(missing)
}

pub fn starting_at(context: &Context, address: usize) -> Result<Arc<Memory>> {
    let allocation = require(context, address)?;
    let offset = address - allocation.address();
    ensure!(offset == 0, CL_INVALID_VALUE, "{address:#x} is {offset} bytes after the start of its SVM allocation");
    Ok(allocation)
}
