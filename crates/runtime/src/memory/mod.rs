//! Memory objects: buffers, sub-buffers and images. Each is a range of host addresses.

mod format;
mod storage;
mod transfer;

use std::sync::Arc;

use clarify_api::conditions::{HostAccess, ImageShape, Rect};
use clarify_api::sys::*;
use clarify_api::{Handle, Object, Properties, Result, ensure, error};
pub use format::{pack_color, supported_formats};
use parking_lot::Mutex;
use storage::Storage;
pub use storage::physical_size;
pub use transfer::Place;

use crate::context::{Context, Destructors};

pub struct Memory {
    handle: Handle<Self>,
    pub context: Arc<Context>,
    pub flags: cl_mem_flags,
    pub properties: Properties<cl_mem_properties>,
    pub size: usize,
    pub image: Option<ImageShape>,
    pub backing: Backing,
    pub destructors: Destructors,
    /// The maps that have been enqueued and not yet unmapped, by address.
    maps: Mutex<Vec<(Rect, HostAccess)>>,
}

object!(Memory, "memory object", CL_INVALID_MEM_OBJECT);

pub enum Backing {
    Own(Storage),
    /// The address given with `CL_MEM_USE_HOST_PTR`.
    Host(usize),
    Part {
        parent: Arc<Memory>,
        offset: usize,
    },
}

impl Backing {
    /// The program's memory if the flags ask for that, else new memory.
    pub fn new(flags: cl_mem_flags, size: usize, host: *mut c_void) -> Result<Self> {
        if flags & CL_MEM_USE_HOST_PTR != 0 {
            return Ok(Self::Host(host.expose_provenance()));
        }
        let storage = Storage::zeroed(size).map(Self::Own);
        storage.ok_or_else(|| error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "there is no room for {size} bytes"))
    }
}

impl Memory {
    pub fn new(context: Arc<Context>, flags: cl_mem_flags, size: usize, backing: Backing) -> Self {
        Self {
            handle: Handle::default(),
            context,
            flags,
            properties: Properties::default(),
            size,
            image: None,
            backing,
            destructors: Destructors::default(),
            maps: Mutex::default(),
        }
    }

    /// The object that `raw` names, which must belong to `context`.
    pub fn within(context: &Context, raw: cl_mem) -> Result<Arc<Self>> {
        let memory = Self::lookup(raw)?;
        context.check_owns(&*memory, &memory.context)?;
        Ok(memory)
    }

    pub fn buffer(self: Arc<Self>) -> Result<Arc<Self>> {
        ensure!(self.image.is_none(), CL_INVALID_MEM_OBJECT, "{:p} is an image, not a buffer", self.raw());
        Ok(self)
    }

    pub fn shape(&self) -> Result<&ImageShape> {
        self.image.as_ref().ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "{:p} is a buffer, not an image", self.raw()))
    }

    pub fn address(&self) -> usize {
        match &self.backing {
            Backing::Own(storage) => storage.address(),
            Backing::Host(address) => *address,
            Backing::Part { parent, offset } => parent.address() + offset,
        }
    }

    pub fn parent(&self) -> Option<&Arc<Self>> {
        match &self.backing {
            Backing::Part { parent, .. } => Some(parent),
            _ => None,
        }
    }

    pub fn root(&self) -> &Self {
        self.parent().map_or(self, |parent| parent.root())
    }

    pub fn kernels_may_read(&self) -> bool {
        self.flags & CL_MEM_WRITE_ONLY == 0
    }

    pub fn kernels_may_write(&self) -> bool {
        self.flags & CL_MEM_READ_ONLY == 0
    }

    pub fn map_count(&self) -> usize {
        self.maps.lock().len()
    }

    /// Gives the address of `rect`.
    pub fn map(&self, rect: Rect, access: HostAccess) -> Result<usize> {
        access.check(self.flags)?;
        let mapped = rect.within(self.size)?.shifted(self.address())?;
        let mut maps = self.maps.lock();
        let clashes = access.writes && maps.iter().any(|(other, access)| access.writes && other.overlaps(&mapped));
        ensure!(!clashes, CL_INVALID_OPERATION, "some of the bytes {:?} are already mapped for writing", rect.span());
        maps.push((mapped, access));
        Ok(mapped.span().start)
    }

    pub fn unmap(&self, address: usize) -> Result<()> {
        let mut maps = self.maps.lock();
        // Maps that start together cannot be told apart. Ending one for writing first never refuses a later map wrongly.
        let starting_here = (0..maps.len()).filter(|&index| maps[index].0.span().start == address);
        let index = starting_here.max_by_key(|&index| maps[index].1.writes);
        maps.swap_remove(index.ok_or_else(|| error!(CL_INVALID_VALUE, "{address:#x} is not a mapping of the object"))?);
        Ok(())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.destructors.run();
    }
}
