//! What a launch touches: at first an estimate from its arguments, and then what its addresses or the built-in device tell.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock, Weak};

use clarify_api::conditions::Rect;
use clarify_api::footprint::{Footprints, Touch, Usage};
use clarify_api::sys::*;
use clarify_emit::Touched;
use clarify_launch::Range;
use itertools::Itertools;
use parking_lot::Mutex;

use super::clock::Known;
use super::history::History;
use super::job::{Access, Accesses, Footprint, span};
use super::resolve::whole;
use super::state::queue_clocks;
use crate::calls::clGetExtensionFunctionAddressForPlatform;
use crate::directions::{self, Directions, Uses};
use crate::objects::{self, Kernel, Object, Queue};
use crate::{Beneath, twins};

/// Kept with each context.
#[derive(Default)]
struct Sharing {
    /// Those that may get more commands, or have some that are not known to be complete.
    queues: Mutex<Vec<Weak<Object>>>,
    footprints: OnceLock<Option<Footprints>>,
}

impl Sharing {
    fn has_several_queues(&self, known: &Known) -> bool {
        let mut queues = self.queues.lock();
        let is_active =
            |queue: Arc<Object>| queue.references() > 0 || !known.waited.covers_all(&queue_clocks(&queue).all);
        if queues.len() > 1 {
            queues.retain(|queue| queue.upgrade().is_some_and(is_active));
        }
        queues.len() > 1
    }
}

pub struct KernelUse {
    pub kernel: Arc<str>,
    pub estimate: Accesses,
}

impl KernelUse {
    pub fn new(handle: cl_kernel, beneath: &Beneath) -> Option<Self> {
        let object = objects::find(handle)?;
        let kernel = object.kernel()?;
        let name = object.state::<OnceLock<Arc<str>>>().get_or_init(|| kernel.name.as_str().into());
        Some(Self { kernel: Arc::clone(name), estimate: estimate(kernel, directions::of(&object, beneath)) })
    }

    /// Whether it could be in conflict with any command, also one that is still to come. Only then is its footprint
    /// taken, since that slows the kernel.
    pub fn has_company(&self, queue: &Object, known: &Known) -> bool {
        let is_shared = queue.queue().is_some_and(Queue::is_out_of_order)
            || sharing(queue).is_some_and(|sharing| sharing.has_several_queues(known));
        self.objects().any(|object| is_shared || History::of(object).is_mapped())
    }

    /// Keeps of each buffer only the bytes that the kernel's addresses can reach in this launch, where those are known.
    pub fn narrow(&mut self, kernel: cl_kernel, queue: &Object, range: Range) {
        let touched = objects::find(kernel).and_then(|kernel| twins::touched(&kernel, queue, range, range.whole()));
        let Some(touched) = touched else { return };
        let is_no_buffer = |object: &Arc<Object>| {
            object.variable().is_some() || object.memory().is_some_and(|memory| memory.image.is_some())
        };
        self.estimate.retain(|access| access.object.as_ref().is_some_and(is_no_buffer));
        let part = |(object, touched): (Arc<Object>, Touched)| {
            let usage = usages(touched.uses).next()?;
            let (start, end) = (touched.bytes.start as usize, touched.bytes.end as usize);
            let bytes = Rect::linear(span(&object).start + start, end - start).ok().filter(|_| start < end)?;
            Some(Access { object: Some(object), bytes, usage, exact: touched.is_exact })
        };
        let key = |it: &Access| (it.object.as_ref().map(|object| object.id), it.bytes.span(), it.usage as u8, it.exact);
        // An exact mark must not be covered by an estimate of the same launch.
        let parts = touched.into_iter().filter_map(part).unique_by(key).sorted_by_key(|access| access.exact);
        self.estimate.extend(parts);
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

fn sharing(queue: &Object) -> Option<&Sharing> {
    Some(queue.context.as_ref()?.state())
}

/// The means to get real footprints, if the device has them.
pub fn footprints(queue: &Object, beneath: &Beneath) -> Option<Footprints> {
    let device = queue.queue()?.device();
    *sharing(queue)?.footprints.get_or_init(|| find_footprints(device, beneath))
}

pub fn note_new_queue(queue: cl_command_queue) {
    let Some(queue) = objects::find(queue) else { return };
    let Some(mut queues) = sharing(&queue).map(|sharing| sharing.queues.lock()) else { return };
    queues.retain(|queue| queue.strong_count() > 0);
    queues.push(Arc::downgrade(&queue));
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
    let mut indirect = kernel.indirect();
    if kernel.reaches_all_usm.load(Ordering::Relaxed) && !directions.indirect.is_empty() {
        indirect
            .extend(objects::svm::allocations().into_iter().filter(|it| it.svm().is_some_and(|svm| svm.is_unified)));
    }
    indirect.iter().for_each(|allocation| add(allocation, directions.indirect));
    directions.variables.iter().for_each(|(variable, uses)| add(variable, *uses));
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
        // The program may have enqueued the allocation's freeing since, and the host may have its addresses by now.
        let holds_it = |root: &&Arc<Object>| {
            root.svm().is_some_and(|svm| touch.start.wrapping_sub(root.handle().addr()) < svm.size)
        };
        let given = arguments.iter().map(|object| object.root().0).find(holds_it).cloned();
        let allocation = given.or_else(|| objects::svm_at(touch.start))?;
        let bytes = bytes.counted_from(allocation.handle().addr());
        return Some(Access { object: Some(allocation), bytes, usage: touch.usage, exact: true });
    }
    let within = |object: &Arc<Object>| {
        let first = object.variable().map_or(0, |variable| variable.bytes.start);
        let holds_it =
            object.root().0.handle().addr() == touch.memory && span(object).contains(&touch.start.checked_sub(first)?);
        let bytes = holds_it.then(|| bytes.counted_from(first))?;
        Some(Access { object: Some(Arc::clone(object)), bytes, usage: touch.usage, exact: true })
    };
    arguments.iter().find_map(within)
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
