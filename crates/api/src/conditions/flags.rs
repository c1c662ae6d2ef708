//! Memory and map flags.

use crate::sys::*;
use crate::{Result, ensure, fail};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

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
