//! Hands copies of launches to the replayer, a process of its own that runs them on the built-in device.
//!
//! A launch's memory is read in queue order, just before it. The program waits for none of that, and no thread is added.
#![allow(unsafe_code)]

mod reads;
mod schedule;
mod snapshot;
mod stream;
mod unwritten;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use clarify_api::sys::*;
use clarify_api::{FromC, List, RawHandle, Result};
use clarify_capture::spool::Spooled;
use clarify_emit::Refusal;
use clarify_launch::Range;
use clarify_report::Checks;
use clarify_report::journal::{self, Replay};
use parking_lot::Mutex;
pub use unwritten::take_as_written;

use crate::calls::*;
use crate::command::{Command, Enqueued};
use crate::decoder::{TASK, range_of};
use crate::objects::{self, Object, Queue};
use crate::{Arguments, Call, CallSite, Check, Onward, Reply, builds, twins};
use schedule::Schedule;
use snapshot::Subject;
use stream::Pending;

const CL_DEVICE_WARP_SIZE_NV: cl_uint = 0x4003;
const CL_DEVICE_WAVEFRONT_WIDTH_AMD: cl_uint = 0x4043;

pub struct Replays {
    is_exhaustive: bool,
    checks: Checks,
    has_twins: bool,
    schedule: Mutex<Schedule>,
    unset_events: Mutex<Vec<Weak<Object>>>,
    knows_warp_size: AtomicBool,
}

/// Kept with each program: which of the driver's choices the host has asked about.
#[derive(Default)]
struct Asked {
    sub_group_size: AtomicBool,
    local_size: AtomicBool,
}

impl Asked {
    fn note(kernel: cl_kernel, what: fn(&Asked) -> &AtomicBool) {
        if let Some(kernel) = objects::find(kernel).as_deref().and_then(Object::kernel) {
            what(kernel.program.state()).store(true, Ordering::Relaxed);
        }
    }
}

macro_rules! creations {
    ($($name:ident $(unless $properties:ident)?;)*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            // Properties may name memory of another API, which writes it unseen.
            // SAFETY: it is the program's list.
            let is_plain = true $(&& unsafe { Option::<cl_properties>::from_c(call.$properties) }.unwrap_or(0) == 0)?;
            call.forward().inspect(|&made| _ = is_plain.then(|| self.note_creation(made)))
        }
    )*};
}

macro_rules! questions {
    ($($name:ident $what:ident;)*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            call.forward().inspect(|()| Asked::note(call.kernel, |asked| &asked.$what))
        }
    )*};
}

impl Check for Replays {
    creations! {
        clCreateBuffer; clCreateImage; clCreateImage2D; clCreateImage3D; clSVMAlloc;
        clCreateBufferWithProperties unless properties;
        clCreateImageWithProperties unless properties;
    }

    questions! {
        clGetKernelSubGroupInfo sub_group_size;
        clGetKernelSubGroupInfoKHR sub_group_size;
        clGetKernelSuggestedLocalWorkSize local_size;
        clGetKernelSuggestedLocalWorkSizeKHR local_size;
    }

    fn clGetDeviceInfo(&self, call: Call<'_, clGetDeviceInfo>) -> Reply<clGetDeviceInfo> {
        let is_width = [CL_DEVICE_WARP_SIZE_NV, CL_DEVICE_WAVEFRONT_WIDTH_AMD].contains(&call.name);
        call.forward().inspect(|()| _ = self.knows_warp_size.fetch_or(is_width, Ordering::Relaxed))
    }

    fn clCreateUserEvent(&self, call: Call<'_, clCreateUserEvent>) -> Reply<clCreateUserEvent> {
        call.forward().inspect(|&it| self.unset_events.lock().extend(objects::find(it).as_ref().map(Arc::downgrade)))
    }

    fn clSetUserEventStatus(&self, call: Call<'_, clSetUserEventStatus>) -> Reply<clSetUserEventStatus> {
        let set = objects::find(call.event).as_ref().map(Arc::downgrade).unwrap_or_default();
        call.forward().inspect(|()| self.unset_events.lock().retain(|it| !it.ptr_eq(&set) && it.strong_count() > 0))
    }

    fn clEnqueueNDRangeKernel(&self, call: Call<'_, clEnqueueNDRangeKernel>) -> Reply<clEnqueueNDRangeKernel> {
        let with = |waits, wait_list, event| clEnqueueNDRangeKernel { waits, wait_list, event, ..*call };
        self.launch(call, (call.queue, call.kernel, range_of(&call)), (call.waits, call.wait_list), with)
    }

    fn clEnqueueTask(&self, call: Call<'_, clEnqueueTask>) -> Reply<clEnqueueTask> {
        let with = |waits, wait_list, event| clEnqueueTask { waits, wait_list, event, ..*call };
        self.launch(call, (call.queue, call.kernel, Some(TASK)), (call.waits, call.wait_list), with)
    }

    fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
        let enqueued = onward.forward(command)?;
        unwritten::note(command.work, self.is_gated());
        command.blocking.then(stream::poll);
        Ok(enqueued)
    }

    fn clFinish(&self, call: Call<'_, clFinish>) -> Reply<clFinish> {
        call.forward().inspect(|()| stream::poll())
    }

    fn clWaitForEvents(&self, call: Call<'_, clWaitForEvents>) -> Reply<clWaitForEvents> {
        call.forward().inspect(|()| stream::poll())
    }

    fn settle(&self) {
        stream::mark();
    }

    fn exiting(&self) {
        self.schedule.lock().left_out().for_each(|kernel| not_replayed(kernel, schedule::NO_ROOM));
    }
}

impl Replays {
    pub fn new(replay: &Replay, checks: Checks, has_twins: bool) -> Self {
        let (schedule, unset_events, knows_warp_size) = Default::default();
        Self { is_exhaustive: replay.is_exhaustive, checks, has_twins, schedule, unset_events, knows_warp_size }
    }

    fn note_creation(&self, handle: RawHandle) {
        if self.checks.intersects(Checks::UNINIT | Checks::VARY) {
            objects::find(handle).or_else(|| objects::svm_at(handle.addr())).inspect(unwritten::track);
        }
    }

    /// Whether a command may be held back until others that come later have run.
    fn is_gated(&self) -> bool {
        self.unset_events.lock().iter().any(|event| event.strong_count() > 0)
    }

    /// `with` gives the call's arguments with another wait list and place for the event.
    fn launch<A: Arguments<Value = ()>>(
        &self,
        call: Call<'_, A>,
        (queue, kernel, range): (cl_command_queue, cl_kernel, Option<Range>),
        (count, list): (cl_uint, *const cl_event),
        with: impl FnOnce(cl_uint, *const cl_event, *mut cl_event) -> A,
    ) -> Result<()> {
        // SAFETY: they are the program's arguments.
        let waits = unsafe { List::<cl_event>::from_c((count, list)) }.optional("wait list");
        let (Some(queue), Some(kernel), Some(range), Ok(waits)) =
            (objects::find(queue), objects::find(kernel), range, waits)
        else {
            return call.forward();
        };
        let pending = match self.spool(&kernel, &queue, range, waits, call.site) {
            Ok(Some(pending)) => pending,
            other => {
                call.forward()?;
                unwritten::assume_outputs_written(&kernel);
                other.err().zip(kernel.kernel()).inspect(|(reason, kernel)| not_replayed(&kernel.name, reason));
                return Ok(());
            }
        };
        let copied = pending.copy_event().filter(|_| queue.queue().is_some_and(Queue::is_out_of_order));
        let waits: Vec<_> = waits.iter().copied().chain(copied).collect();
        let (count, list) = if copied.is_some() { (waits.len() as cl_uint, waits.as_ptr()) } else { (count, list) };
        // SAFETY: the list is the program's, with a live event of ours.
        pending.follow(unsafe { call.forward_for_event(|place| with(count, list, place)) })
    }

    /// `None` if it is not this launch's turn.
    fn spool(
        &self,
        kernel: &Object,
        queue: &Object,
        range: Range,
        waits: &[cl_event],
        site: CallSite,
    ) -> Result<Option<Pending>, Refusal> {
        let (details, on) = kernel.kernel().zip(queue.queue()).ok_or("is no kernel")?;
        let built = builds::of(&details.program, on.device())?;
        let program = stream::publish(&built)?;
        let Some(turn) = self.schedule.lock().turn(program, details, range, self.is_exhaustive) else {
            return Ok(None);
        };

        let (subject, is_gated) = (Subject::new(kernel, queue, &built, range)?, self.is_gated());
        let asked: &Asked = details.program.state();
        let knows_local_size = asked.local_size.load(Ordering::Relaxed);
        // Groups of another size would not fill the same windows.
        let prefers_whole = self.checks.contains(Checks::VARY) && range.local.is_none() && !knows_local_size;
        let mut excerpt =
            if self.is_exhaustive { subject.whole() } else { subject.within_budget(prefers_whole, turn.seed)? };
        let bytes = excerpt.bytes();
        if self.is_exhaustive {
            stream::wait_for_room(bytes, is_gated)?;
        } else if !self.schedule.lock().admit(&turn, bytes, stream::has_room(bytes, turn.is_first)) {
            return Ok(None);
        }

        let (mut snapshot, ids) = subject.describe(&mut excerpt, site);
        snapshot.program_created = details.program.created.known_location();
        snapshot.knows_local_size = knows_local_size;
        snapshot.knows_sub_group_size =
            asked.sub_group_size.load(Ordering::Relaxed) || self.knows_warp_size.load(Ordering::Relaxed);
        let is_guarded = self.has_twins && twins::guard(kernel, queue);
        let spooled = Spooled { snapshot, ids, program, is_first: turn.is_first, is_guarded, is_gated };
        // SAFETY: the room is for the snapshot's data, and is kept until the last read has ended.
        let pending = stream::spool(spooled, |room| unsafe { reads::enqueue(queue, waits, &excerpt.reads, room) })?;
        subject.outputs().for_each(unwritten::leave_to_replayer);
        Ok(Some(pending))
    }
}

fn not_replayed(kernel: &str, reason: &str) {
    journal::not_checked(format!("replay: kernel `{kernel}` was left out, since it {reason}"));
}
