//! Commands and their order.
//!
//! Each command is an [`Event`]: a node that counts the events it still waits for and lists those that wait for it.
//! A [`Queue`] only adds edges. Edges point forward and go when their source ends, so a finished chain holds no memory
//! and nothing walks a chain recursively. The scheduler runs the commands that wait for nothing.

mod gates;
mod process;
mod queue;
mod scheduler;

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use clarify_api::sys::*;
use clarify_api::{Handle, Result, catch_panic, ensure};
use clarify_report::journal;
use parking_lot::{Condvar, Mutex, MutexGuard};
use smallvec::SmallVec;

use crate::context::Context;
pub use process::{PendingLaunch, has_pending_launches, watch as watch_process};
pub use queue::{Enqueue, Queue};
pub use scheduler::{flush, wait, wait_while};

/// What a command does. It holds the objects that it uses, and gives the reason if it cannot be done.
/// A launch gives the time that its kernel ran, since compiling it is no part of its profile.
pub type Work = Box<dyn FnOnce() -> std::result::Result<Option<Duration>, String> + Send>;
/// Told the status that it waited for, or the error that came instead.
pub type Listener = Box<dyn FnOnce(cl_int) + Send>;
/// Commands that wait for nothing more.
type Ready = SmallVec<[Arc<Event>; 2]>;

/// A command or a user event, from its creation to its end.
pub struct Event {
    handle: Handle<Self>,
    pub context: Arc<Context>,
    /// A user event has none, nor has a fence of OpenGL.
    pub queue: Option<Arc<Queue>>,
    /// Its place in the queue.
    number: u64,
    pub kind: cl_command_type,
    /// The events that it still waits for, and one more until it is wholly enqueued.
    unmet: AtomicUsize,
    wait_list_failed: AtomicBool,
    state: Mutex<State>,
    ended: Condvar,
}

object!(Event, "event", CL_INVALID_EVENT);

#[derive(Default)]
struct State {
    status: cl_int,
    work: Option<Work>,
    dependents: SmallVec<[(Arc<Event>, Edge); 1]>,
    listeners: Vec<(cl_int, Listener)>,
    /// When it reached each status, if its queue profiles.
    times: [cl_ulong; 4],
}

/// Why one command waits for another. Only a wait list passes failure on.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    QueueOrder,
    WaitList,
}

impl Event {
    pub fn outside_queues(context: Arc<Context>, kind: cl_command_type) -> Arc<Self> {
        let event = Arc::new(Self::new(context, kind, State { status: CL_SUBMITTED, ..State::default() }));
        if kind == CL_COMMAND_USER && event.context.shares_with_gl() {
            gates::add(&event);
        }
        event
    }

    fn command(queue: &Arc<Queue>, number: u64, kind: cl_command_type, work: Work) -> Arc<Self> {
        let event = Self::new(queue.context.clone(), kind, State { work: Some(work), ..State::default() });
        let event = Self { queue: Some(queue.clone()), number, ..event };
        event.advance(&mut event.state.lock(), CL_QUEUED);
        Arc::new(event)
    }

    fn new(context: Arc<Context>, kind: cl_command_type, state: State) -> Self {
        Self {
            handle: Handle::default(),
            context,
            queue: None,
            number: 0,
            kind,
            unmet: AtomicUsize::new(1),
            wait_list_failed: AtomicBool::new(false),
            state: Mutex::new(state),
            ended: Condvar::new(),
        }
    }

    pub fn status(&self) -> cl_int {
        self.state.lock().status
    }

    /// When the command reached `status`.
    pub fn time(&self, status: cl_int) -> Result<cl_ulong> {
        ensure!(self.is_profiled(), CL_PROFILING_INFO_NOT_AVAILABLE, "the event has no queue with profiling enabled");
        let state = self.state.lock();
        ensure!(state.status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not complete");
        Ok(state.times[status as usize])
    }

    pub fn listen(&self, status: cl_int, listener: Listener) {
        let mut state = self.state.lock();
        state.listeners.push((status, listener));
        state.tell_listeners();
    }

    pub fn set_user_status(&self, status: cl_int) -> Result<()> {
        let state = self.state.lock();
        ensure!(state.status == CL_SUBMITTED, CL_INVALID_OPERATION, "the status has already been set");
        scheduler::submit(self.end(state, status));
        scheduler::flush();
        Ok(())
    }

    /// A worker does it, since this may be the last reference to the context, whose end waits for OpenGL's thread.
    pub fn complete_soon(self: Arc<Self>) {
        scheduler::call_back(Box::new(move || _ = self.set_user_status(CL_COMPLETE)));
    }

    fn follow(self: &Arc<Self>, earlier: &Self, edge: Edge) {
        let mut state = earlier.state.lock();
        if state.status > CL_COMPLETE {
            self.unmet.fetch_add(1, Ordering::Relaxed);
            state.dependents.push((self.clone(), edge));
        } else {
            self.inherit(state.status, edge);
        }
    }

    /// Counts off one of the things that the command waits for, and gives it back if that was the last.
    fn meet_one(self: Arc<Self>) -> Option<Arc<Self>> {
        (self.unmet.fetch_sub(1, Ordering::AcqRel) == 1).then(|| {
            self.advance(&mut self.state.lock(), CL_SUBMITTED);
            self
        })
    }

    /// Whether this command must end before `target` can, as far as their queue tells.
    fn leads_to(&self, target: &Self) -> bool {
        let (Some(own), Some(other)) = (&self.queue, &target.queue) else { return false };
        Arc::ptr_eq(own, other) && (self.number == target.number || own.is_in_order() && self.number < target.number)
    }

    fn run(&self) -> Ready {
        let work = self.state.lock().work.take();
        // The work is dropped before the command ends, so that what it held is free once the program sees the end.
        let status = match work {
            Some(work) if self.wait_list_failed.load(Ordering::Relaxed) => {
                drop(work);
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            }
            Some(work) => {
                self.advance(&mut self.state.lock(), CL_RUNNING);
                let outcome = catch_panic(work).flatten().map_err(journal::failure);
                if let Some(took) = outcome.unwrap_or_default().filter(|_| self.is_profiled()) {
                    let start = &mut self.state.lock().times[CL_RUNNING as usize];
                    *start = (*start).max(self.context.device.now().saturating_sub(took.as_nanos() as u64));
                }
                outcome.map_or(CL_OUT_OF_RESOURCES, |_| CL_COMPLETE)
            }
            // The thread that was running it did not survive a fork.
            None => CL_OUT_OF_RESOURCES,
        };
        self.end(self.state.lock(), status)
    }

    fn sleep_until_ended(&self) -> cl_int {
        let mut state = self.state.lock();
        self.ended.wait_while(&mut state, |state| state.status > CL_COMPLETE);
        state.status
    }

    fn end(&self, mut state: MutexGuard<'_, State>, status: cl_int) -> Ready {
        self.advance(&mut state, status);
        let dependents = mem::take(&mut state.dependents);
        drop(state);
        if let Some(queue) = &self.queue {
            queue.forget(self.number);
        }
        self.ended.notify_all();
        let release = |(dependent, edge): (Arc<Self>, Edge)| {
            dependent.inherit(status, edge);
            dependent.meet_one()
        };
        dependents.into_iter().filter_map(release).collect()
    }

    fn inherit(&self, status: cl_int, edge: Edge) {
        if status < 0 && edge == Edge::WaitList {
            self.wait_list_failed.store(true, Ordering::Relaxed);
        }
    }

    fn advance(&self, state: &mut State, status: cl_int) {
        state.status = status;
        if status >= CL_COMPLETE && self.is_profiled() {
            state.times[status as usize] = self.context.device.now();
        }
        state.tell_listeners();
    }

    fn is_profiled(&self) -> bool {
        self.queue.as_ref().is_some_and(|queue| queue.flags & CL_QUEUE_PROFILING_ENABLE != 0)
    }
}

impl State {
    fn tell_listeners(&mut self) {
        let status = self.status;
        for (awaited, listener) in self.listeners.extract_if(.., |(awaited, _)| status <= *awaited) {
            scheduler::call_back(Box::new(move || listener(if status < 0 { status } else { awaited })));
        }
    }
}
