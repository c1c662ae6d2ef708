//! Kernel objects: a kernel of a built program, and the arguments set so far.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use clarify_api::call_site::CallSite;
use clarify_api::conditions::{GroupLimits, ImageShape};
use clarify_api::sys::*;
use clarify_api::{Handle, List, Object, Result, ensure, error, fail};
use clarify_front::Version;
use clarify_ir::{ImageAccess, ImageKind, Param, ParamKind, Space};
use clarify_launch::{Argument, Buffer};
use parking_lot::Mutex;

use crate::arguments::Arguments;
use crate::context::Context;
use crate::device::Device;
use crate::memory::{Memory, svm};
use crate::program::Attachment;
use crate::sampler::Sampler;

pub struct Kernel {
    handle: Handle<Self>,
    pub attachment: Attachment,
    /// Its place among the program's kernels.
    pub index: usize,
    pub launched_at: Mutex<Option<CallSite>>,
    settings: Mutex<Vec<Option<Setting>>>,
    /// The SVM allocations that it may reach through pointers in memory, by address.
    indirect: Mutex<BTreeMap<usize, Weak<Memory>>>,
    /// The kinds of unified shared memory of which it may reach any allocation so.
    indirect_kinds: Mutex<BTreeSet<cl_unified_shared_memory_type_intel>>,
}

object!(Kernel, "kernel", CL_INVALID_KERNEL);

#[derive(Clone)]
struct Setting {
    argument: Argument,
    /// What the argument points into. A kernel does not keep it alive.
    memory: Option<Weak<Memory>>,
}

impl Kernel {
    pub fn new(attachment: Attachment, index: usize) -> Arc<Self> {
        let settings = Mutex::new(vec![None; attachment.code.kernels()[index].params.len()]);
        Arc::new(Self {
            handle: Handle::default(),
            attachment,
            index,
            launched_at: Mutex::default(),
            settings,
            indirect: Mutex::default(),
            indirect_kinds: Mutex::default(),
        })
    }

    pub fn duplicate(&self) -> Arc<Self> {
        let copy = Self::new(self.attachment.clone(), self.index);
        copy.settings.lock().clone_from(&self.settings.lock());
        copy.indirect.lock().clone_from(&self.indirect.lock());
        copy.indirect_kinds.lock().clone_from(&self.indirect_kinds.lock());
        copy
    }

    pub fn context(&self) -> &Context {
        &self.attachment.program.context
    }

    pub fn description(&self) -> &clarify_ir::Kernel {
        &self.attachment.code.kernels()[self.index]
    }

    pub fn device(&self) -> &Device {
        &self.attachment.program.context.device
    }

    pub fn param(&self, index: cl_uint) -> Result<&Param> {
        let clarify_ir::Kernel { name, params, .. } = self.description();
        let count = params.len();
        let missing =
            || error!(CL_INVALID_ARG_INDEX, "there is no argument {index}: `{name}` has {count}, counted from 0");
        params.get(index as usize).ok_or_else(missing)
    }

    pub fn group_limits(&self) -> GroupLimits {
        let items = self.device().largest_group();
        let required = self.description().required_size.map(|size| size.map(|side| side as usize));
        GroupLimits { items, sides: [items; 3], required, uniform: self.attachment.uniform }
    }

    /// The local size of a launch that gives none.
    pub fn suggested_group(&self, global: [usize; 3]) -> [usize; 3] {
        let GroupLimits { items, required, .. } = self.group_limits();
        let (width, room) =
            (self.device().settings.usual_width().into(), clarify_cpu::PREFERRED_GROUP.min(items as u64));
        let dividing = || clarify_cpu::dividing_size(global.map(|size| size as u64), width, room);
        required.unwrap_or_else(|| dividing().map(|size| size as usize))
    }

    /// The bytes of its `local` variables and of the `local` arguments set so far.
    pub fn local_memory(&self) -> u64 {
        let size = |setting: &Setting| if let Argument::Local(size) = setting.argument { size } else { 0 };
        let variables = self.attachment.code.local_memory(self.index);
        self.settings.lock().iter().flatten().map(size).fold(variables, u64::saturating_add)
    }

    /// Holds a launch to the device's limits on local and constant memory.
    pub fn check_resources(&self, arguments: &Arguments) -> Result<()> {
        const SHORT: cl_int = CL_OUT_OF_RESOURCES;
        let limits = &self.device().profile.limits;
        let (needed, most) = (self.local_memory(), limits.local_memory);
        ensure!(needed <= most, SHORT, "the kernel needs {needed} bytes of local memory, more than {most}");

        let is_constant = |param: &Param| matches!(param.kind, ParamKind::Pointer { space: Space::Constant, .. });
        let constants = self.description().params.iter().enumerate().filter(|(_, param)| is_constant(param));
        let (count, most) = (constants.clone().count(), limits.constant_arguments);
        ensure!(count <= most as usize, SHORT, "the kernel has {count} `constant` arguments, more than {most}");
        for (index, _) in constants {
            if let Argument::Buffer(Buffer { size, offset, .. }) = arguments.values()[index] {
                let (size, most) = (size - offset, limits.constant_buffer);
                ensure!(size <= most, SHORT, "{} has {size} bytes, more than {most}", self.name_argument(index));
            }
        }
        Ok(())
    }

    pub fn set(&self, index: cl_uint, value: List<'_, u8>) -> Result<()> {
        self.keep(index as usize, self.interpret(self.param(index)?.kind, value))
    }

    pub fn set_svm(&self, index: cl_uint, address: usize) -> Result<()> {
        let setting = self.interpret_svm(self.param(index)?.kind, address);
        self.keep(index as usize, setting.map_err(|error| error.with_code(CL_INVALID_ARG_VALUE)))
    }

    /// An address in no allocation is no fault until the kernel uses it.
    pub fn set_any_pointer(&self, index: cl_uint, address: usize) -> Result<()> {
        if address == 0 || svm::around(address).is_some() {
            return self.set_svm(index, address);
        }
        let nothing = Buffer {
            address,
            size: 0,
            offset: 0,
            readable: true,
            writable: true,
            is_fine_grained: false,
            shadow: None,
        };
        let setting = self.interpret_svm(self.param(index)?.kind, 0);
        self.keep(index as usize, setting.map(|_| Setting { argument: Argument::Buffer(nothing), memory: None }))
    }

    pub fn allow_indirect(&self, kind: cl_unified_shared_memory_type_intel, is_allowed: bool) {
        let mut kinds = self.indirect_kinds.lock();
        _ = if is_allowed { kinds.insert(kind) } else { kinds.remove(&kind) };
    }

    fn keep(&self, index: usize, setting: Result<Setting>) -> Result<()> {
        let setting = setting.map_err(|error| error!(error.code, "{}: {}", self.name_argument(index), error.reason))?;
        self.settings.lock()[index] = Some(setting);
        Ok(())
    }

    /// An address outside the context's allocations is no fault until the kernel uses it.
    pub fn set_indirect(&self, addresses: impl Iterator<Item = usize>) {
        let allocations = addresses.filter_map(|address| svm::require(self.context(), address).ok());
        *self.indirect.lock() = allocations.map(|found| (found.address(), Arc::downgrade(&found))).collect();
    }

    pub fn arguments(&self) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        arguments.launched_at = *self.launched_at.lock();
        arguments.program_created_at = self.attachment.program.created_at.get().copied();
        for (index, setting) in self.settings.lock().iter().enumerate() {
            let fault = |what| error!(CL_INVALID_KERNEL_ARGS, "{} {what}", self.name_argument(index));
            let setting = setting.as_ref().ok_or_else(|| fault("is not set"))?;
            let hold = |memory: &Weak<Memory>| memory.upgrade().ok_or_else(|| fault("has been released"));
            arguments.push(setting.argument.clone(), setting.memory.as_ref().map(hold).transpose()?);
        }
        let mut indirect: Vec<_> = self.indirect.lock().values().filter_map(Weak::upgrade).collect();
        let kinds = self.indirect_kinds.lock();
        // SYCL allows every kernel all of them.
        if !kinds.is_empty() && !self.attachment.code.argument_uses(self.index).indirect.is_empty() {
            let is_allowed = |it: &Arc<Memory>| it.unified.is_some_and(|unified| kinds.contains(&unified.kind));
            indirect.extend(svm::all_unified(self.context()).into_iter().filter(is_allowed));
            indirect.sort_by_key(|allocation| allocation.address());
            indirect.dedup_by_key(|allocation| allocation.address());
        }
        indirect.into_iter().for_each(|found| arguments.push_indirect(found));
        Ok(arguments)
    }

    fn name_argument(&self, index: usize) -> String {
        let kernel = self.description();
        format!("{} of `{}`", clarify_launch::name_argument(index, &kernel.params[index].name), kernel.name)
    }

    fn interpret_svm(&self, kind: ParamKind, address: usize) -> Result<Setting> {
        let shared = matches!(kind, ParamKind::Pointer { space: Space::Global | Space::Constant, .. });
        ensure!(shared, CL_INVALID_ARG_VALUE, "it is not a `global` or `constant` pointer");
        if address == 0 {
            return Ok(Setting { argument: Argument::Null, memory: None });
        }
        let allocation = svm::require(self.context(), address)?;
        let argument = allocation.argument(address - allocation.address());
        Ok(Setting { argument, memory: Some(Arc::downgrade(&allocation)) })
    }

    fn interpret(&self, kind: ParamKind, value: List<'_, u8>) -> Result<Setting> {
        let plain = |argument| Ok(Setting { argument, memory: None });
        let over = |memory: &Arc<Memory>, argument| Ok(Setting { argument, memory: Some(Arc::downgrade(memory)) });
        match kind {
            ParamKind::Numbers { size, .. } | ParamKind::Aggregate { size, .. } => {
                let Some(bytes) = sized(value, size as usize)? else {
                    fail!(CL_INVALID_ARG_VALUE, "the value is null")
                };
                plain(Argument::Bytes(bytes.to_vec()))
            }
            ParamKind::Pointer { space: Space::Local, .. } => {
                ensure!(value.items.is_none(), CL_INVALID_ARG_VALUE, "a `local` pointer takes a size and no value");
                let may_be_empty = self.device().profile.version >= Version::V3_1;
                ensure!(value.count > 0 || may_be_empty, CL_INVALID_ARG_SIZE, "the size of the `local` memory is 0");
                plain(Argument::Local(value.count as u64))
            }
            ParamKind::Pointer { .. } => match handle_in(value)? {
                handle if handle.is_null() => plain(Argument::Null),
                handle => {
                    let buffer = Memory::within(self.context(), handle)?.buffer()?;
                    over(&buffer, buffer.argument(0))
                }
            },
            ParamKind::Image(kind, access) => {
                let image = Memory::within(self.context(), handle_in(value)?)?;
                over(&image, image_argument(&image, kind, access)?)
            }
            ParamKind::Sampler => {
                let sampler = Sampler::lookup(handle_in(value)?)?;
                self.context().check_owns(&*sampler, &sampler.context)?;
                plain(Argument::Sampler(sampler.modes.kernel_flags()))
            }
        }
    }
}

fn sized(value: List<'_, u8>, size: usize) -> Result<Option<&[u8]>> {
    ensure!(value.count == size, CL_INVALID_ARG_SIZE, "it takes {size} bytes, not {}", value.count);
    Ok(value.items)
}

fn handle_in(value: List<'_, u8>) -> Result<cl_mem> {
    let bytes = sized(value, size_of::<cl_mem>())?.and_then(<[u8]>::first_chunk);
    Ok(std::ptr::without_provenance_mut(bytes.copied().map_or(0, usize::from_ne_bytes)))
}

fn image_argument(image: &Memory, kind: ImageKind, access: ImageAccess) -> Result<Argument> {
    let shape = image.shape()?;
    ensure!(kind == kind_of(shape), CL_INVALID_MEM_OBJECT, "it is an {kind}, but the image is an {}", kind_of(shape));
    let reads_allowed = access != ImageAccess::ReadOnly || image.kernels_may_read();
    ensure!(reads_allowed, CL_INVALID_ARG_VALUE, "it is `read_only`, but the image is CL_MEM_WRITE_ONLY");
    let writes_allowed = access != ImageAccess::WriteOnly || image.kernels_may_write();
    ensure!(writes_allowed, CL_INVALID_ARG_VALUE, "it is `write_only`, but the image is CL_MEM_READ_ONLY");

    let [width, height, slices] = shape.size.map(|side| side as u32);
    let (depth, layers) = if shape.kind == CL_MEM_OBJECT_IMAGE3D { (slices, 1) } else { (1, slices) };
    Ok(Argument::Image(clarify_launch::Image {
        address: image.address(),
        row_pitch: shape.row_pitch as u64,
        slice_pitch: shape.slice_pitch as u64,
        width,
        height,
        depth,
        layers,
        channel_order: shape.format.image_channel_order,
        channel_type: shape.format.image_channel_data_type,
        pixel_bytes: shape.element_size as u32,
        readable: image.kernels_may_read(),
        writable: image.kernels_may_write(),
        shadow: None,
    }))
}

fn kind_of(shape: &ImageShape) -> ImageKind {
    let is_depth = matches!(shape.format.image_channel_order, CL_DEPTH | CL_DEPTH_STENCIL);
    match shape.kind {
        CL_MEM_OBJECT_IMAGE2D if is_depth => ImageKind::Depth,
        CL_MEM_OBJECT_IMAGE2D_ARRAY if is_depth => ImageKind::DepthArray,
        CL_MEM_OBJECT_IMAGE1D => ImageKind::Line,
        CL_MEM_OBJECT_IMAGE1D_BUFFER => ImageKind::Buffer,
        CL_MEM_OBJECT_IMAGE1D_ARRAY => ImageKind::LineArray,
        CL_MEM_OBJECT_IMAGE2D => ImageKind::Plane,
        CL_MEM_OBJECT_IMAGE2D_ARRAY => ImageKind::PlaneArray,
        _ => ImageKind::Volume,
    }
}
