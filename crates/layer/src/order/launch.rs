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
use crate::calls::clGetExtensionFunctionAddressForPlatform;
use crate::directions::{self, Directions, Uses};
use crate::objects::{self, Kernel, Object};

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
        let name = object.state::<OnceLock<Arc<str>>>().get_or_init(|| kernel.name.as_str().into());
        Some(Self { kernel: Arc::clone(name), estimate: estimate(kernel, directions::of(&object, beneath)) })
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

fn estimate(kernel: &Kernel, directions: &Directions) -> Accesses {
    let mut accesses = Accesses::new();
    let mut add = |object: &Arc<Object>, uses| {
        accesses.extend(usages(uses).filter_map(|usage| whole(Arc::clone(object), usage, false)));
    };
    for (index, argument) in kernel.lock_arguments().iter().enumerate() {
        if let Some(object) = argument.as_ref().and_then(|argument| argument.value.object()) {
            let allowed = object.memory().map(|memory| directions.of_memory(index, memory));
            add(object, allowed.unwrap_or(directions.argument(index)));
        }
    }
    kernel.indirect().iter().for_each(|allocation| add(allocation, directions.indirect));
    accesses
}

/// Whatever is in conflict with a read or an atomic is in conflict with a write.
fn usages(uses: Uses) -> impl Iterator<Item = Usage> {
    let uses = if uses.contains(Uses::WRITE) { Uses::WRITE } else { uses };
    let usages = [(Uses::READ, Usage::Read), (Uses::WRITE, Usage::Written), (Uses::ATOMIC, Usage::Updated)];
    usages.into_iter().filter_map(move |(flag, usage)| uses.contains(flag).then_some(usage))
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
