//! Asks the driver what an object is like.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytemuck::Pod;
use clarify_api::conditions::ImageShape;
use clarify_api::sys::*;
use clarify_api::{RawHandle, Result, error};
use parking_lot::Mutex;

use super::{Details, Event, Kernel, Kind, Memory, Object, Queue, Value, svm_at, table, unseen};
use crate::calls::*;
use crate::{Beneath, CallSite, Info};

/// An object that the driver has just given, or taken, as one of this kind.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub beneath: &'a Beneath,
    pub kind: Kind,
    pub handle: RawHandle,
    pub site: CallSite,
}

/// Enters an object that was made by a call that we did not see.
pub fn adopt(beneath: &Beneath, kind: Kind, handle: RawHandle, site: CallSite) -> Result<Arc<Object>> {
    Subject { beneath, kind, handle, site }.adopt()
}

impl Subject<'_> {
    pub fn describe(self) -> Result<Object> {
        let (context, details) = match self.kind {
            Kind::Context => (None, Details::Context),
            Kind::SubDevice => (None, Details::SubDevice),
            Kind::Queue => (Some(CL_QUEUE_CONTEXT), Details::Queue(self.queue()?)),
            Kind::Memory => (Some(CL_MEM_CONTEXT), Details::Memory(Box::new(self.memory()?))),
            Kind::Sampler => (Some(CL_SAMPLER_CONTEXT), Details::Sampler),
            Kind::Program => (Some(CL_PROGRAM_CONTEXT), Details::Program),
            Kind::Kernel => (Some(CL_KERNEL_CONTEXT), Details::Kernel(Box::new(self.kernel()?))),
            Kind::Event => (Some(CL_EVENT_CONTEXT), Details::Event(self.event()?)),
            Kind::Svm | Kind::Variable => return Err(error!(CL_INVALID_VALUE, "it answers no queries")),
        };
        let context = context.and_then(|name| self.relative(name, Kind::Context));
        Ok(Object::new(self.handle, self.site, context, details))
    }

    fn adopt(self) -> Result<Arc<Object>> {
        let mut object = self.describe()?;
        object.adopted = true;
        unseen::expect_missing(self.kind);
        let object = Arc::new(object);
        table::insert(object.clone());
        Ok(object)
    }

    pub fn find_or_adopt(self) -> Option<Arc<Object>> {
        if self.handle.is_null() {
            return None;
        }
        table::find_alive(self.handle).filter(|known| known.kind() == self.kind).or_else(|| self.adopt().ok())
    }

    fn ask(self, name: cl_uint) -> Result<Info> {
        let Self { beneath, handle, .. } = self;
        macro_rules! ask {
            ($query:ident, $subject:ident) => {
                beneath.query(|room, answer, size| $query { $subject: handle, name, room, answer, size })
            };
        }
        match self.kind {
            Kind::Context => ask!(clGetContextInfo, context),
            Kind::Queue => ask!(clGetCommandQueueInfo, queue),
            Kind::Memory if (CL_IMAGE_FORMAT..=CL_IMAGE_BUFFER).contains(&name) => ask!(clGetImageInfo, image),
            Kind::Memory | Kind::Svm => ask!(clGetMemObjectInfo, memory),
            Kind::Sampler => ask!(clGetSamplerInfo, sampler),
            Kind::Program | Kind::Variable => ask!(clGetProgramInfo, program),
            Kind::Kernel => ask!(clGetKernelInfo, kernel),
            Kind::Event => ask!(clGetEventInfo, event),
            Kind::SubDevice => ask!(clGetDeviceInfo, device),
        }
    }

    fn value<T: Pod>(self, name: cl_uint) -> Result<T> {
        self.ask(name)?.value()
    }

    fn relative(self, name: cl_uint, kind: Kind) -> Option<Arc<Object>> {
        Self { kind, handle: *self.ask(name).ok()?.handles().first()?, ..self }.find_or_adopt()
    }

    fn queue(self) -> Result<Queue> {
        Ok(Queue { device: self.value(CL_QUEUE_DEVICE)?, properties: AtomicU64::new(self.value(CL_QUEUE_PROPERTIES)?) })
    }

    fn event(self) -> Result<Event> {
        let kind: cl_command_type = self.value(CL_EVENT_COMMAND_TYPE)?;
        Ok(Event {
            queue: None,
            is_user: kind == CL_COMMAND_USER,
            is_fence: kind == CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR,
        })
    }

    fn kernel(self) -> Result<Kernel> {
        let program = self.relative(CL_KERNEL_PROGRAM, Kind::Program);
        Ok(Kernel {
            name: self.ask(CL_KERNEL_FUNCTION_NAME)?.string(),
            program: program.ok_or_else(|| error!(CL_INVALID_KERNEL, "the kernel has no program"))?,
            arguments: Mutex::new(vec![None; self.value::<cl_uint>(CL_KERNEL_NUM_ARGS)? as usize]),
            indirect: Mutex::default(),
            reaches_all_usm: false.into(),
        })
    }

    fn memory(self) -> Result<Memory> {
        let (kind, flags): (_, cl_mem_flags) = (self.value(CL_MEM_TYPE)?, self.value(CL_MEM_FLAGS)?);
        let is_image = !matches!(kind, CL_MEM_OBJECT_BUFFER | CL_MEM_OBJECT_PIPE);
        let host = if flags & CL_MEM_USE_HOST_PTR == 0 { 0 } else { self.value(CL_MEM_HOST_PTR)? };
        let (parent, offset) = match (self.relative(CL_MEM_ASSOCIATED_MEMOBJECT, Kind::Memory), svm_at(host)) {
            (Some(parent), _) => (Some(parent), if is_image { 0 } else { self.value(CL_MEM_OFFSET)? }),
            (None, Some(allocation)) => (Some(Arc::clone(&allocation)), host - allocation.handle().addr()),
            (None, None) => (None, 0),
        };
        Ok(Memory {
            kind,
            flags,
            size: self.value(CL_MEM_SIZE)?,
            host,
            offset,
            parent,
            image: is_image.then(|| self.image(kind)).transpose()?,
            shared_with_gl: false,
        })
    }

    fn image(self, kind: cl_mem_object_type) -> Result<ImageShape> {
        let [image_channel_order, image_channel_data_type] = self.value(CL_IMAGE_FORMAT)?;
        let slices = match kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY | CL_MEM_OBJECT_IMAGE2D_ARRAY => CL_IMAGE_ARRAY_SIZE,
            _ => CL_IMAGE_DEPTH,
        };
        let side = |name| self.value(name).map(|side: usize| side.max(1));
        let size = [side(CL_IMAGE_WIDTH)?, side(CL_IMAGE_HEIGHT)?, side(slices)?];
        let element_size: usize = self.value(CL_IMAGE_ELEMENT_SIZE)?;
        // A driver that tiles its images may give 0.
        let row_pitch = self.value::<usize>(CL_IMAGE_ROW_PITCH)?.max(size[0] * element_size);
        let slice_pitch = self.value::<usize>(CL_IMAGE_SLICE_PITCH)?.max(size[1] * row_pitch);
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        Ok(ImageShape { kind, format, element_size, size, row_pitch, slice_pitch })
    }
}

/// Enters the event of a command, without a question to the driver.
pub(crate) fn add_command_event(event: cl_event, command: &impl EntryPoint, site: CallSite) {
    let mut queue = std::ptr::null_mut();
    command.parameters(|group| {
        if group[0].c_type == "cl_command_queue" {
            queue = group[0].get().unwrap_or_default();
        }
    });
    let queue = table::find(queue);
    let context = queue.as_ref().and_then(|queue| queue.context.clone());
    table::insert(Arc::new(Object::new(event, site, context, Details::Event(Event { queue, ..Event::default() }))));
}

impl Value {
    /// What `clSetKernelArg` was given. Drivers need not tell a parameter's type, so a handle is known by its value.
    pub(crate) fn new(size: usize, bytes: Option<&[u8]>) -> Self {
        let Some(bytes) = bytes else { return Self::Local(size) };
        let can_be_passed = |object: &Arc<Object>| matches!(object.kind(), Kind::Memory | Kind::Sampler | Kind::Queue);
        let object = Self::handle_in(bytes).and_then(table::find).filter(can_be_passed);
        object.map_or_else(|| Self::Bytes(bytes.into()), Self::Object)
    }

    pub(crate) fn handle_in(bytes: &[u8]) -> Option<clarify_api::RawHandle> {
        Some(std::ptr::with_exposed_provenance_mut(usize::from_ne_bytes(bytes.try_into().ok()?)))
    }

    pub(crate) fn svm(address: usize) -> Self {
        Self::Svm { address, allocation: svm_at(address).or_else(|| super::svm::in_quarantine(address)) }
    }
}
