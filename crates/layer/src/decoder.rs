//! From each call's arguments to its [`Command`].
#![allow(unsafe_code)]

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use clarify_api::conditions::{GroupLimits, ImageRegion, Rect, WorkSizes};
use clarify_api::sys::*;
use clarify_api::{FromC, List, RawHandle};
use clarify_launch::Range;
use smallvec::SmallVec;

use crate::Onward;
use crate::calls::*;
use crate::command::{Command, Endpoint, Enqueued, Work};
use crate::{Arguments, Call, Check, Reply};

#[derive(Default)]
pub struct Decoder {
    commands: AtomicU64,
}

/// Each row gives the field that counts the wait list, the one that asks to block, and the work.
macro_rules! decode {
    (|$c:ident| $($name:ident($count:ident $(, $blocking:ident)?) => $work:expr;)*) => {$(
        fn $name(&self, $c: Call<'_, $name>) -> Reply<$name> {
            let blocking = false $(|| $c.$blocking != CL_FALSE)?;
            // SAFETY: they are the program's arguments.
            unsafe { self.pass($c, $c.queue, list($c.$count, $c.wait_list), $c.event, blocking, $work) }
        }
    )*};
}

impl Check for Decoder {
    decode! { |c|
        clEnqueueReadBuffer(waits, blocking) => transfer(buffer(c.buffer, c.offset, c.size), pointer(c.host, c.size));
        clEnqueueWriteBuffer(waits, blocking) => transfer(pointer(c.host, c.size), buffer(c.buffer, c.offset, c.size));
        clEnqueueCopyBuffer(waits) =>
            transfer(buffer(c.source, c.source_offset, c.size), buffer(c.target, c.target_offset, c.size));
        clEnqueueReadBufferRect(waits, blocking) => transfer(
            rect(c.origin, c.region, (c.row_pitch, c.slice_pitch)).map(|rect| Endpoint::Buffer(c.buffer, rect)),
            host_rect(c.host, rect(c.host_origin, c.region, (c.host_row_pitch, c.host_slice_pitch))));
        clEnqueueWriteBufferRect(waits, blocking) => transfer(
            host_rect(c.host, rect(c.host_origin, c.region, (c.host_row_pitch, c.host_slice_pitch))),
            rect(c.origin, c.region, (c.row_pitch, c.slice_pitch)).map(|rect| Endpoint::Buffer(c.buffer, rect)));
        clEnqueueCopyBufferRect(waits) => transfer(
            rect(c.origin, c.region, (c.row_pitch, c.slice_pitch)).map(|rect| Endpoint::Buffer(c.source, rect)),
            rect(c.target_origin, c.region, (c.target_row_pitch, c.target_slice_pitch))
                .map(|rect| Endpoint::Buffer(c.target, rect)));
        clEnqueueFillBuffer(waits) => buffer(c.buffer, c.offset, c.size).map(Work::Fill);
        clEnqueueReadImage(waits, blocking) =>
            transfer(image(c.image, c.origin, c.region), host_pixels(c.host, (c.row_pitch, c.slice_pitch)));
        clEnqueueWriteImage(waits, blocking) =>
            transfer(host_pixels(c.host, (c.row_pitch, c.slice_pitch)), image(c.image, c.origin, c.region));
        clEnqueueCopyImage(waits) =>
            transfer(image(c.source, c.source_origin, c.region), image(c.target, c.target_origin, c.region));
        clEnqueueCopyImageToBuffer(waits) => transfer(image(c.image, c.origin, c.region), pixels(c.buffer, c.offset));
        clEnqueueCopyBufferToImage(waits) => transfer(pixels(c.buffer, c.offset), image(c.image, c.origin, c.region));
        clEnqueueFillImage(waits) => image(c.image, c.origin, c.region).map(Work::Fill);
        clEnqueueUnmapMemObject(waits) => Some(Work::Unmap { memory: c.memory, pointer: c.pointer.addr() });
        clEnqueueMigrateMemObjects(waits) =>
            Some(Work::Migrate { objects: list(c.count, c.objects), discards: discards(c.flags) });
        clEnqueueNDRangeKernel(waits) => Some(Work::Launch(c.kernel, range_of(&c)));
        clEnqueueTask(waits) => Some(Work::Launch(c.kernel, Some(TASK)));
        clEnqueueNativeKernel(waits) => Some(Work::Native(list(c.count, c.objects)));
        clEnqueueMarkerWithWaitList(waits) => Some(Work::Marker);
        clEnqueueBarrierWithWaitList(waits) => Some(Work::Barrier);
        clEnqueueSVMFree(waits) => Some(Work::FreeSvm(list(c.count, c.pointers.cast())));
        clEnqueueSVMMemcpy(waits, blocking) => transfer(pointer(c.source, c.size), pointer(c.target, c.size));
        clEnqueueSVMMemFill(waits) => pointer(c.pointer, c.size).map(Work::Fill);
        clEnqueueSVMMap(waits, blocking) => pointer(c.pointer, c.size).map(|place| Work::Map(place, c.flags));
        clEnqueueSVMUnmap(waits) => Some(Work::Unmap { memory: ptr::null_mut(), pointer: c.pointer.addr() });
        clEnqueueSVMMigrateMem(waits) => Some(Work::MigrateSvm {
            pointers: list(c.count, c.pointers.cast()), sizes: list(c.count, c.sizes), discards: discards(c.flags) });
        clEnqueueMemcpyINTEL(waits, blocking) => transfer(pointer(c.source, c.size), pointer(c.target, c.size));
        clEnqueueMemFillINTEL(waits) => pointer(c.pointer, c.size).map(Work::Fill);
        clEnqueueMemsetINTEL(waits) => pointer(c.pointer, c.size).map(Work::Fill);
        clEnqueueMigrateMemINTEL(waits) => Some(Work::Other);
        clEnqueueMemAdviseINTEL(waits) => Some(Work::Other);
        clEnqueueAcquireGLObjects(waits) => Some(Work::Acquire(list(c.count, c.objects)));
        clEnqueueReleaseGLObjects(waits) => Some(Work::Release(list(c.count, c.objects)));
        clEnqueueAcquireEGLObjectsKHR(waits) => Some(Work::Acquire(list(c.count, c.objects)));
        clEnqueueReleaseEGLObjectsKHR(waits) => Some(Work::Release(list(c.count, c.objects)));
        clEnqueueMapBuffer(count, blocking) =>
            buffer(c.buffer, c.offset, c.size).map(|place| Work::Map(place, c.flags));
        clEnqueueMapImage(count, blocking) => image(c.image, c.origin, c.region).map(|place| Work::Map(place, c.flags));
    }

    fn clEnqueueMarker(&self, c: Call<'_, clEnqueueMarker>) -> Reply<clEnqueueMarker> {
        // SAFETY: they are the program's arguments.
        unsafe { self.pass(c, c.queue, &[], c.event, false, Some(Work::Marker)) }
    }

    fn clEnqueueBarrier(&self, c: Call<'_, clEnqueueBarrier>) -> Reply<clEnqueueBarrier> {
        // SAFETY: there is no place for an event.
        unsafe { self.pass(c, c.queue, &[], ptr::null_mut(), false, Some(Work::Barrier)) }
    }

    fn clEnqueueWaitForEvents(&self, c: Call<'_, clEnqueueWaitForEvents>) -> Reply<clEnqueueWaitForEvents> {
        // SAFETY: they are the program's arguments.
        unsafe { self.pass(c, c.queue, list(c.count, c.events), ptr::null_mut(), false, Some(Work::Barrier)) }
    }
}

pub const TASK: Range = Range { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };

pub fn range_of(call: &Call<'_, clEnqueueNDRangeKernel>) -> Option<Range> {
    const ANY: GroupLimits = GroupLimits { items: usize::MAX, sides: [usize::MAX; 3], required: None, uniform: false };
    // SAFETY: they are the program's arguments.
    let range =
        unsafe { WorkSizes::from_c((call.dimensions, call.offset, call.global, call.local)) }.check(&ANY).ok()?;
    let wide = |sizes: [usize; 3]| sizes.map(|size| size as u64);
    let (offset, global, local) = (wide(range.offset), wide(range.global), range.local.map(wide));
    (!global.contains(&0)).then_some(Range { dimensions: range.dimensions, offset, global, local })
}

/// What an enqueueing call gives: nothing, or a mapped pointer.
trait Outcome: Copy {
    fn address(self) -> usize;
}

impl Outcome for () {
    fn address(self) -> usize {
        0
    }
}

impl Outcome for RawHandle {
    fn address(self) -> usize {
        self.addr()
    }
}

impl Decoder {
    /// # Safety
    /// `event` is null, or the place where the call puts its event.
    unsafe fn pass<A: Arguments<Value: Outcome>>(
        &self,
        call: Call<'_, A>,
        queue: cl_command_queue,
        waits: &[cl_event],
        event: *mut cl_event,
        blocking: bool,
        work: Option<Work<'_>>,
    ) -> Reply<A> {
        let id = self.commands.fetch_add(1, Ordering::Relaxed) + 1;
        // Programs let the new event take the place of one in the wait list.
        let waits = &SmallVec::<[_; 8]>::from_slice(waits);
        let command =
            Command { id, call: A::NAME, site: call.site, queue, waits, blocking, work: work.unwrap_or(Work::Other) };
        let mut outcome = None;
        let mut enqueue = || {
            let mapped = outcome.insert(call.forward()?).address();
            // SAFETY: the call succeeded, so it has filled the place.
            let event = unsafe { Option::<cl_event>::from_c(event.cast_const()) };
            Ok(Enqueued { event: event.unwrap_or_default(), mapped })
        };
        Onward { later_checks: call.later_checks, call: &mut enqueue, beneath: call.beneath }.forward(&command)?;
        Ok(outcome.expect("a check forwards a command or refuses it"))
    }
}

fn transfer<'a>(from: Option<Endpoint>, to: Option<Endpoint>) -> Option<Work<'a>> {
    Some(Work::Transfer { from: from?, to: to? })
}

fn buffer(buffer: cl_mem, offset: usize, size: usize) -> Option<Endpoint> {
    Some(Endpoint::Buffer(buffer, Rect::linear(offset, size).ok()?))
}

fn pointer(start: *const c_void, size: usize) -> Option<Endpoint> {
    host_rect(start, Rect::linear(0, size).ok())
}

fn host_rect(start: *const c_void, rect: Option<Rect>) -> Option<Endpoint> {
    rect?.shifted(start.addr()).ok().map(Endpoint::Pointer)
}

fn pixels(buffer: cl_mem, start: usize) -> Option<Endpoint> {
    Some(Endpoint::Pixels { buffer: Some(buffer), start, pitches: (0, 0) })
}

fn host_pixels(start: *const c_void, pitches: (usize, usize)) -> Option<Endpoint> {
    Some(Endpoint::Pixels { buffer: None, start: start.addr(), pitches })
}

fn discards(flags: cl_mem_migration_flags) -> bool {
    flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0
}

/// # Safety
/// `items` is null or points to `count` of them.
unsafe fn list<'a, T>(count: cl_uint, items: *const T) -> &'a [T] {
    // SAFETY: as the caller promises.
    unsafe { List::new(count as usize, items) }.items.unwrap_or_default()
}

/// # Safety
/// `origin` and `region` are null or point to three numbers.
unsafe fn rect(origin: *const usize, region: *const usize, pitches: (usize, usize)) -> Option<Rect> {
    // SAFETY: as the caller promises.
    let ImageRegion { origin, region } = unsafe { FromC::from_c((origin, region)) };
    Rect::new(origin?, region?, pitches).ok()
}

/// # Safety
/// As for [`rect`].
unsafe fn image(image: cl_mem, origin: *const usize, region: *const usize) -> Option<Endpoint> {
    // SAFETY: as the caller promises.
    Some(Endpoint::Image(image, unsafe { FromC::from_c((origin, region)) }))
}
