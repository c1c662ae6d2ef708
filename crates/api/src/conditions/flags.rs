//! Memory, map and migration flags, and fill patterns.

use crate::sys::*;
use crate::{List, Result, ensure, fail};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
const LARGEST_PATTERN: usize = 128;

pub fn check_memory_flags(flags: cl_mem_flags) -> Result<()> {
    let unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a memory flag");
    for (exclusive, names) in [
        (KERNEL_ACCESS, "CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY and CL_MEM_READ_ONLY"),
        (HOST_ACCESS, "CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY and CL_MEM_HOST_NO_ACCESS"),
        (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, "CL_MEM_USE_HOST_PTR and CL_MEM_ALLOC_HOST_PTR"),
        (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, "CL_MEM_USE_HOST_PTR and CL_MEM_COPY_HOST_PTR"),
    ] {
        ensure!((flags & exclusive).count_ones() <= 1, CL_INVALID_VALUE, "{names} exclude one another");
    }
    Ok(())
}

pub fn check_svm_allocation(flags: cl_svm_mem_flags, alignment: cl_uint, largest_type: usize) -> Result<()> {
    let sharing = flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    let unknown = flags & !(KERNEL_ACCESS | sharing);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not an SVM flag");
    check_memory_flags(flags & KERNEL_ACCESS)?;
    ensure!(sharing != CL_MEM_SVM_ATOMICS, CL_INVALID_VALUE, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
    let possible = alignment.count_ones() <= 1 && alignment as usize <= largest_type;
    ensure!(possible, CL_INVALID_VALUE, "the alignment {alignment} is not a power of two up to {largest_type}");
    Ok(())
}

pub fn check_host_pointer(flags: cl_mem_flags, host: *const c_void) -> Result<()> {
    let names = "CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR";
    match (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0, host.is_null()) {
        (true, true) => fail!(CL_INVALID_HOST_PTR, "{names} is set, but the host pointer is null"),
        (false, false) => fail!(CL_INVALID_HOST_PTR, "a host pointer is given without {names}"),
        _ => Ok(()),
    }
}

/// The flags of an object made over one with the flags `parent`. It may narrow access but not widen it.
pub fn inherit_memory_flags(flags: cl_mem_flags, parent: cl_mem_flags) -> Result<cl_mem_flags> {
    check_memory_flags(flags)?;
    ensure!(flags & PLACEMENT == 0, CL_INVALID_VALUE, "an object made over another takes no host pointer flags");
    let inherit = |group, widest, narrowest| {
        let (own, above) = (flags & group, parent & group);
        let narrows = own == 0 || own == above || own == narrowest || above == 0 || above == widest;
        ensure!(narrows, CL_INVALID_VALUE, "the flag {own:#x} allows what the parent's flag {above:#x} forbids");
        Ok(if own == 0 { above } else { own })
    };
    let access = inherit(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)? | inherit(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)?;
    Ok(access | parent & PLACEMENT)
}

/// What the host does to a memory object through a transfer or a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostAccess {
    pub reads: bool,
    pub writes: bool,
}

impl HostAccess {
    pub const READ: Self = Self { reads: true, writes: false };
    pub const WRITE: Self = Self { reads: false, writes: true };

    pub fn check(self, flags: cl_mem_flags) -> Result<()> {
        let forbidding = match flags & HOST_ACCESS {
            CL_MEM_HOST_NO_ACCESS if self.reads || self.writes => "CL_MEM_HOST_NO_ACCESS",
            CL_MEM_HOST_WRITE_ONLY if self.reads => "CL_MEM_HOST_WRITE_ONLY",
            CL_MEM_HOST_READ_ONLY if self.writes => "CL_MEM_HOST_READ_ONLY",
            _ => return Ok(()),
        };
        fail!(CL_INVALID_OPERATION, "the memory object was created with {forbidding}")
    }
}

pub fn map_access(flags: cl_map_flags) -> Result<HostAccess> {
    let valid = flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    ensure!(valid, CL_INVALID_VALUE, "{flags:#x} is not a valid set of map flags");
    Ok(HostAccess { reads: flags & CL_MAP_READ != 0, writes: flags & !CL_MAP_READ != 0 })
}

/// Whether a migration with these flags leaves the contents undefined.
pub fn discards_contents(flags: cl_mem_migration_flags) -> Result<bool> {
    let unknown = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a migration flag");
    Ok(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0)
}

/// The pattern of a fill of `size` bytes from `start`, which messages call `what`.
pub fn check_pattern<'a>(pattern: List<'a, u8>, (what, start): (&str, usize), size: usize) -> Result<&'a [u8]> {
    let length = pattern.count;
    let valid = length.is_power_of_two() && length <= LARGEST_PATTERN;
    ensure!(valid, CL_INVALID_VALUE, "the pattern's size {length} is not a power of two up to {LARGEST_PATTERN}");
    let whole = start.is_multiple_of(length) && size.is_multiple_of(length);
    ensure!(
        whole,
        CL_INVALID_VALUE,
        "the {what} {start} or the size {size} is not a multiple of the pattern's {length}"
    );
    pattern.required("pattern")
}
