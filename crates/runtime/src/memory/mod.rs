//! Memory objects: buffers, sub-buffers, images and SVM allocations. Each is a range of host addresses.

mod bytes;
mod format;
pub mod mirror;
mod storage;
pub mod svm;
mod transfer;
mod unwritten;

use std::sync::{Arc, OnceLock};

use clarify_api::call_site::CallSite;
use clarify_api::conditions::{HostAccess, ImageShape, Rect};
use clarify_api::sys::*;
use clarify_api::{Handle, Object, Properties, Result, ensure, error};
use clarify_cpu::UnwrittenStore;
use clarify_launch::{Argument, Buffer};
use clarify_report::Checks;
use parking_lot::Mutex;

use crate::context::{Context, Destructors};
use crate::device::Device;
use mirror::{Mirror, Shared};
use storage::Allocation;
use unwritten::Unwritten;

pub use format::{is_srgb, pack_color, supported_formats};
pub use storage::{BASE_ALIGNMENT, physical_size};
pub use transfer::HeldBytes;
pub use unwritten::Shadow;

pub struct Memory {
    handle: Handle<Self>,
    pub context: Arc<Context>,
    pub flags: cl_mem_flags,
    pub properties: Properties<cl_mem_properties>,
    pub size: usize,
    pub image: Option<ImageShape>,
    pub unified: Option<svm::Unified>,
    pub backing: Backing,
    pub destructors: Destructors,
    /// Where the program created it, if a layer has told us.
    pub created_at: OnceLock<CallSite>,
    /// The maps that have been enqueued and not yet unmapped, by address.
    maps: Mutex<Vec<(Rect, HostAccess)>>,
    /// Only that of the [`Memory::store`] counts.
    unwritten: Unwritten,
}

object!(Memory, "memory object", CL_INVALID_MEM_OBJECT);

pub enum Backing {
    Own(Allocation),
    Gl(Shared),
    /// The address given with `CL_MEM_USE_HOST_PTR`.
    Host(usize),
    /// Likewise, where that is in SVM.
    Svm {
        allocation: Arc<Memory>,
        address: usize,
    },
    Part {
        parent: Arc<Memory>,
        offset: usize,
    },
}

impl Backing {
    /// The program's memory if the flags ask for that, else new memory.
    pub fn new(device: &Device, flags: cl_mem_flags, size: usize, host: *mut c_void) -> Result<Self> {
        let address = host.expose_provenance();
        let allocation = svm::around(address);
        let left = allocation.as_ref().map_or(size, |allocation| allocation.address() + allocation.size - address);
        ensure!(size <= left, CL_INVALID_BUFFER_SIZE, "the size is {size}, but the SVM at {host:p} has {left} bytes");
        match allocation {
            _ if flags & CL_MEM_USE_HOST_PTR == 0 => Allocation::zeroed(size, device.memory_size).map(Self::Own),
            Some(allocation) => Ok(Self::Svm { allocation, address }),
            None => Ok(Self::Host(address)),
        }
    }
}

impl Memory {
    pub fn new(context: Arc<Context>, flags: cl_mem_flags, size: usize, backing: Backing) -> Self {
        // The host writes to its own memory, and to fine-grained SVM, without a call.
        let tracked = matches!(backing, Backing::Own(_) | Backing::Gl(_))
            && flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0
            && context.device.settings.checks.contains(Checks::UNINIT);
        Self {
            handle: Handle::default(),
            context,
            flags,
            properties: Properties::default(),
            size,
            image: None,
            unified: None,
            backing,
            destructors: Destructors::default(),
            created_at: OnceLock::new(),
            maps: Mutex::default(),
            unwritten: Unwritten::new(size, tracked),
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
            Backing::Own(allocation) => allocation.address(),
            Backing::Gl(shared) => shared.mirror.address() + shared.offset,
            Backing::Host(address) | Backing::Svm { address, .. } => *address,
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

    /// What the bytes belong to: the root, or the SVM allocation that the root was made over.
    pub fn store(&self) -> &Self {
        let root = self.root();
        if let Backing::Svm { allocation, .. } = &root.backing { allocation } else { root }
    }

    pub fn shared(&self) -> Result<&Shared> {
        match &self.backing {
            Backing::Gl(shared) => Ok(shared),
            _ => Err(error!(CL_INVALID_GL_OBJECT, "{:p} was not made from an OpenGL object", self.raw())),
        }
    }

    /// Present if its bytes are a copy of OpenGL's.
    pub fn mirror(&self) -> Option<&Mirror> {
        if let Backing::Gl(shared) = &self.root().backing { Some(&shared.mirror) } else { None }
    }

    pub fn uses_svm(&self) -> bool {
        self.image.is_none() && matches!(self.root().backing, Backing::Svm { .. })
    }

    fn is_fine_grained(&self) -> bool {
        let is_flagged = self.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
        self.unified.map_or(is_flagged, |unified| unified.kind != CL_MEM_TYPE_DEVICE_INTEL)
    }

    /// For a kernel's pointer to its byte `offset`.
    pub fn argument(&self, offset: usize) -> Argument {
        Argument::Buffer(Buffer {
            address: self.address(),
            size: self.size as u64,
            offset: offset as u64,
            readable: self.kernels_may_read(),
            writable: self.kernels_may_write(),
            is_fine_grained: self.store().is_fine_grained(),
            shadow: None,
        })
    }

    /// For a launch, which is followed by [`Self::settle`].
    pub fn shadow(&self) -> Option<Shadow> {
        self.store().unwritten.shadow(self.within_store())
    }

    /// For a launch that may leave unwritten bytes, which is followed by [`Self::adopt`]. `held` is the shadow that it has.
    pub fn tagged_shadow(&self, held: Option<&Shadow>) -> Option<Shadow> {
        self.store().unwritten.tagged_shadow(self.within_store(), held)
    }

    pub fn adopt<'a>(&self, shadow: &Shadow, stores: impl Iterator<Item = &'a Arc<UnwrittenStore>>) {
        self.store().unwritten.adopt(shadow, stores);
    }

    fn within_store(&self) -> std::ops::Range<usize> {
        let start = self.address() - self.store().address();
        start..start + self.size
    }

    pub fn settle(&self) {
        self.store().unwritten.settle();
    }

    /// Has all of its store count as written, and says whether that is news.
    pub fn forget_unwritten(&self) -> bool {
        self.store().unwritten.clear()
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

    pub fn unmap(&self, address: usize) -> Result<HostAccess> {
        let mut maps = self.maps.lock();
        // Maps that start together cannot be told apart. Ending one for writing first never refuses a later map wrongly.
        let starting_here = (0..maps.len()).filter(|&index| maps[index].0.span().start == address);
        let index = starting_here.max_by_key(|&index| maps[index].1.writes);
        let index = index.ok_or_else(|| error!(CL_INVALID_VALUE, "{address:#x} is not a mapping of the object"))?;
        Ok(maps.swap_remove(index).1)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.destructors.run();
    }
}
