//! What a launch touches: at first an estimate from its arguments, and then what the built-in device saw.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use clarify_api::conditions::Rect;
use clarify_api::footprint::{Footprints, Touch, Usage};
use clarify_api::sys::*;
use parking_lot::Mutex;

use super::history::History;
use super::job::{Access, Accesses, Footprint};
use super::resolve::{by_address, span, whole};
use crate::Beneath;
use crate::calls::{clGetExtensionFunctionAddressForPlatform, clGetKernelArgInfo};
use crate::objects::{self, Kernel, Object};

/// How a kernel may use what an argument points to.
#[derive(Clone, Copy)]
struct Direction {
    reads: bool,
    writes: bool,
    atomics: bool,
}

impl Direction {
    const ANY: Self = Self { reads: true, writes: true, atomics: false };

    fn usages(self, object: &Object) -> impl Iterator<Item = Usage> + use<> {
        let flags = object.memory().map(|memory| memory.flags).or(object.svm().map(|svm| svm.flags));
        let writable = flags.unwrap_or(0) & CL_MEM_READ_ONLY == 0;
        let writes = self.writes && writable;
        let usages = [(Usage::Written, writes), (Usage::Read, self.reads && !writes), (Usage::Updated, self.atomics)];
        usages.into_iter().filter_map(|(usage, holds)| holds.then_some(usage))
    }
}

/// Kept with each kernel.
struct Signature {
    name: Arc<str>,
    directions: Vec<Direction>,
}

/// Kept with each context.
#[derive(Default)]
struct Sharing {
    last_queue: Mutex<Weak<Object>>,
    has_had_two_queues: AtomicBool,
    footprints: OnceLock<Option<Footprints>>,
}

pub struct Launch {
    pub kernel: Arc<str>,
    pub estimate: Accesses,
}

impl Launch {
    pub fn new(handle: cl_kernel, beneath: &Beneath) -> Option<Self> {
        let object = objects::find(handle)?;
        let kernel = object.kernel()?;
        let describe = || {
            let count = kernel.lock_arguments().len() as cl_uint;
            let directions = (0..count).map(|index| declared_direction(handle, index, beneath)).collect();
            Signature { name: kernel.name.as_str().into(), directions }
        };
        let signature = object.state::<OnceLock<Signature>>().get_or_init(describe);
        Some(Self { kernel: Arc::clone(&signature.name), estimate: estimate(kernel, &signature.directions) })
    }

    /// The means to get the real footprint, if the device has one and the launch could be in conflict with anything.
    /// Taking it slows the kernel.
    pub fn footprints(&self, queue: &Object, beneath: &Beneath) -> Option<Footprints> {
        let (sharing, queue) = (queue.context.as_ref()?.state::<Sharing>(), queue.queue()?);
        let footprints = (*sharing.footprints.get_or_init(|| find_footprints(queue.device(), beneath)))?;
        let is_shared = queue.is_out_of_order() || sharing.has_had_two_queues.load(Ordering::Relaxed);
        self.objects().any(|object| is_shared || History::of(object).is_mapped()).then_some(footprints)
    }

    /// What fills `footprint` once the launch has run.
    pub fn observer(&self, footprint: Footprint) -> impl FnOnce(Option<&[Touch]>) + Send + use<> {
        let arguments: Vec<_> = self.objects().cloned().collect();
        move |touches| {
            let accesses = touches.unwrap_or_default().iter().filter_map(|touch| touched(touch, &arguments));
            footprint.get_or_init(|| accesses.collect());
        }
    }

    fn objects(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.estimate.iter().filter_map(|access| access.object.as_ref())
    }
}

/// Notes whether the context's launches may now run beside other commands.
pub fn note_new_queue(queue: cl_command_queue) {
    let Some(queue) = objects::find(queue) else { return };
    let Some(sharing) = queue.context.as_ref().map(|context| context.state::<Sharing>()) else { return };
    let previous = std::mem::replace(&mut *sharing.last_queue.lock(), Arc::downgrade(&queue));
    if previous.upgrade().is_some_and(|previous| previous.references() > 0) {
        sharing.has_had_two_queues.store(true, Ordering::Relaxed);
    }
}

fn estimate(kernel: &Kernel, directions: &[Direction]) -> Accesses {
    let arguments = kernel.lock_arguments();
    let arguments = arguments
        .iter()
        .zip(directions)
        .filter_map(|(argument, &direction)| Some((Arc::clone(argument.as_ref()?.value.object()?), direction)));
    let indirect = kernel.indirect().into_iter().map(|allocation| (allocation, Direction::ANY));
    let accesses = |(object, direction): (Arc<Object>, Direction)| {
        direction.usages(&object).filter_map(move |usage| whole(Arc::clone(&object), usage, false))
    };
    arguments.chain(indirect).flat_map(accesses).collect()
}

/// Drivers need not tell the qualifiers.
fn declared_direction(kernel: cl_kernel, index: cl_uint, beneath: &Beneath) -> Direction {
    let ask = |name| beneath.query(|room, answer, size| clGetKernelArgInfo { kernel, index, name, room, answer, size });
    let access = ask(CL_KERNEL_ARG_ACCESS_QUALIFIER).and_then(|info| info.value::<cl_uint>());
    let qualifiers = ask(CL_KERNEL_ARG_TYPE_QUALIFIER).and_then(|info| info.value::<cl_bitfield>());
    let is_read_only = access.is_ok_and(|access| access == CL_KERNEL_ARG_ACCESS_READ_ONLY)
        || qualifiers.is_ok_and(|qualifiers| qualifiers & cl_bitfield::from(CL_KERNEL_ARG_TYPE_CONST) != 0);
    Direction { writes: !is_read_only, ..Direction::ANY }
}

fn touched(touch: &Touch, arguments: &[Arc<Object>]) -> Option<Access> {
    let bytes = Rect::linear(touch.start, touch.end - touch.start).ok()?;
    if touch.memory == 0 {
        return by_address(bytes, touch.usage);
    }
    let holds_it =
        |object: &&Arc<Object>| object.root().0.handle().addr() == touch.memory && span(object).contains(&touch.start);
    Some(Access { object: Some(Arc::clone(arguments.iter().find(holds_it)?)), bytes, usage: touch.usage, exact: true })
}

fn find_footprints(device: cl_device_id, beneath: &Beneath) -> Option<Footprints> {
    let platform = *beneath.device_info(device, CL_DEVICE_PLATFORM).ok()?.handles().first()?;
    let ask = |name: &CStr| {
        // SAFETY: the name is a string.
        unsafe { beneath.call(clGetExtensionFunctionAddressForPlatform { platform, name: name.as_ptr() }) }
    };
    // SAFETY: it is the driver's answer.
    unsafe { Footprints::find(|name| ask(name).unwrap_or_default()) }
}
