//! Command-queues, which turn the order of calls into edges between commands.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{Events, Handle, Object, Out, Properties, Result, ensure};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Edge;
use super::{Event, Work, gates, process, scheduler};
use crate::context::Context;
use crate::device::Device;

pub struct Queue {
    handle: Handle<Self>,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    pub flags: cl_command_queue_properties,
    pub properties: Properties<cl_queue_properties>,
    commands: Mutex<Commands>,
}

object!(Queue, "command-queue", CL_INVALID_COMMAND_QUEUE);

#[derive(Default)]
struct Commands {
    /// Those that have not ended, by number.
    pending: BTreeMap<u64, Arc<Event>>,
    enqueued: u64,
    /// The latest command that all later ones wait for. In an in-order queue every command is such a one.
    barrier: u64,
    /// The latest command that waits for all earlier ones.
    gatherer: u64,
}

impl Queue {
    pub const SUPPORTED_FLAGS: cl_command_queue_properties =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: cl_bitfield,
        properties: Properties<cl_queue_properties>,
    ) -> Arc<Self> {
        Arc::new(Self { handle: Handle::default(), context, device, flags, properties, commands: Mutex::default() })
    }

    pub(super) fn is_in_order(&self) -> bool {
        self.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    /// Waits for the commands enqueued so far.
    pub fn finish(&self) {
        let last = self.commands.lock().enqueued;
        let mut first = if self.is_in_order() { last } else { 0 };
        while let Some(command) = self.pending_from(first).filter(|command| command.number <= last) {
            scheduler::wait(&command);
            first = command.number + 1;
        }
        self.context.host_has_waited();
    }

    fn pending_from(&self, number: u64) -> Option<Arc<Event>> {
        self.commands.lock().pending.range(number..).next().map(|(_, command)| command.clone())
    }

    pub(super) fn forget(&self, number: u64) {
        self.commands.lock().pending.remove(&number);
    }

    fn append(self: &Arc<Self>, kind: cl_command_type, work: Work, has_wait_list: bool) -> Arc<Event> {
        let mut commands = self.commands.lock();
        commands.enqueued += 1;
        let command = Event::command(self, commands.enqueued, kind, work);
        let waits_for_all = matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && !has_wait_list;
        if waits_for_all && !self.is_in_order() {
            let first = mem::replace(&mut commands.gatherer, command.number);
            commands.pending.range(first..).for_each(|(_, earlier)| command.follow(earlier, Edge::QueueOrder));
        } else if let Some(barrier) = commands.pending.get(&commands.barrier) {
            command.follow(barrier, Edge::QueueOrder);
        }
        if self.is_in_order() || kind == CL_COMMAND_BARRIER {
            commands.barrier = command.number;
        }
        commands.pending.insert(command.number, command.clone());
        command
    }
}

/// A call that has a valid queue and wait list, and has changed nothing yet.
pub struct Enqueue {
    pub queue: Arc<Queue>,
    wait_list: SmallVec<[Arc<Event>; 4]>,
    event: Out<cl_event>,
    blocking: Blocking,
}

#[derive(PartialEq)]
enum Blocking {
    No,
    Yes,
    /// Unless the command waits for a user event, which the caller may be about to set.
    IfFree,
}

impl Enqueue {
    pub fn new(queue: cl_command_queue, events: Events<'_>) -> Result<Self> {
        let enqueue = Self::after_fences(queue, events)?;
        let has_fence = enqueue.wait_list.iter().any(|event| event.kind == CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
        ensure!(!has_fence, CL_INVALID_EVENT, "only clEnqueueAcquireGLObjects can wait for a fence of OpenGL");
        Ok(enqueue)
    }

    /// For the one command whose wait list may have fences of OpenGL.
    pub fn after_fences(queue: cl_command_queue, events: Events<'_>) -> Result<Self> {
        let queue = Queue::lookup(queue)?;
        let invalid = |error: clarify_api::Error| error.with_code(CL_INVALID_EVENT_WAIT_LIST);
        let mut wait_list = SmallVec::new();
        for &event in events.wait_list.optional("wait list").map_err(invalid)? {
            let event = Event::lookup(event).map_err(invalid)?;
            queue.context.check_owns(&*event, &event.context)?;
            wait_list.push(event);
        }
        Ok(Self { queue, wait_list, event: events.event, blocking: Blocking::No })
    }

    pub fn blocking(self, blocking: bool) -> Self {
        Self { blocking: if blocking { Blocking::Yes } else { Blocking::No }, ..self }
    }

    pub fn blocking_if_free(self, blocking: bool) -> Self {
        Self { blocking: if blocking { Blocking::IfFree } else { Blocking::No }, ..self }
    }

    /// Enqueues a command that does nothing but take its place in the order.
    pub fn mark(self, kind: cl_command_type) -> Result<()> {
        self.run(kind, || ())
    }

    pub fn run(self, kind: cl_command_type, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let work = || {
            work();
            Ok(None)
        };
        self.try_run(kind, Box::new(work))
    }

    pub fn try_run(self, kind: cl_command_type, work: Work) -> Result<()> {
        process::watch();
        let command = self.queue.append(kind, work, !self.wait_list.is_empty());
        self.wait_list.iter().for_each(|earlier| command.follow(earlier, Edge::WaitList));
        if let Some(ready) = command.clone().meet_one() {
            scheduler::submit([ready]);
        }
        if self.blocking == Blocking::IfFree && !gates::hold_back(&command) {
            scheduler::wait(&command);
        } else if self.blocking == Blocking::Yes {
            let status = scheduler::wait(&command);
            self.queue.context.host_has_waited();
            ensure!(status == CL_COMPLETE, status, "the command, or one in its wait list, failed");
        }
        if self.event.is_wanted() {
            self.event.set(command.publish());
        }
        Ok(())
    }
}
