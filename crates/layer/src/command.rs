//! One description for every call that enqueues a command.
//!
//! The `Decoder` is a link of the chain. It shows each command to `Check::enqueue` of the checks after it, so that
//! none of them needs a method for each of some thirty calls. A description holds the call's own values: arguments
//! that make no sense are the driver's to refuse, and a call whose region cannot be read is [`Work::Other`].

use std::sync::Arc;

use clarify_api::conditions::{ImageRegion, Rect};
use clarify_api::sys::*;
use clarify_launch::Range;
use smallvec::SmallVec;

use crate::CallSite;
use crate::objects::{self, Object};

pub struct Command<'a> {
    /// Counts the process's commands from 1.
    pub id: u64,
    pub call: &'static str,
    pub site: CallSite,
    pub queue: cl_command_queue,
    pub waits: &'a [cl_event],
    pub blocking: bool,
    pub work: Work<'a>,
}

/// How a command stands to the others of its queue. On an in-order queue both always hold.
#[derive(Clone, Copy)]
pub struct Position {
    pub after_earlier: bool,
    pub before_later: bool,
}

impl Command<'_> {
    pub fn position(&self, queue: &Object) -> Position {
        let in_order = queue.queue().is_some_and(|queue| !queue.is_out_of_order());
        Position {
            after_earlier: in_order || matches!(self.work, Work::Marker | Work::Barrier) && self.waits.is_empty(),
            before_later: in_order || matches!(self.work, Work::Barrier),
        }
    }

    pub fn awaited(&self) -> Events {
        find_all(self.waits)
    }
}

#[derive(Clone, Copy)]
pub enum Work<'a> {
    Marker,
    Barrier,
    /// A read, write or copy.
    Transfer {
        from: Endpoint,
        to: Endpoint,
    },
    Fill(Endpoint),
    /// The range is absent if the driver will refuse it.
    Launch(cl_kernel, Option<Range>),
    Native(&'a [cl_mem]),
    Map(Endpoint, cl_map_flags),
    /// The object is null for SVM.
    Unmap {
        memory: cl_mem,
        pointer: usize,
    },
    Migrate {
        objects: &'a [cl_mem],
        discards: bool,
    },
    /// The sizes may be left out, and 0 stands for the whole allocation.
    MigrateSvm {
        pointers: &'a [usize],
        sizes: &'a [usize],
        discards: bool,
    },
    FreeSvm(&'a [usize]),
    /// Takes objects from OpenGL or EGL.
    Acquire(&'a [cl_mem]),
    Release(&'a [cl_mem]),
    Other,
}

/// Some bytes, as a call names them.
#[derive(Clone, Copy)]
pub enum Endpoint {
    Buffer(cl_mem, Rect),
    Image(cl_mem, ImageRegion),
    /// By address: the host's memory, or SVM.
    Pointer(Rect),
    /// The other side of an image's transfer, whose extent follows from the image's. Without a buffer, `start` is an
    /// address.
    Pixels {
        buffer: Option<cl_mem>,
        start: usize,
        pitches: (usize, usize),
    },
}

impl Endpoint {
    pub fn object(self) -> Option<cl_mem> {
        match self {
            Self::Buffer(object, _) | Self::Image(object, _) => Some(object),
            Self::Pixels { buffer, .. } => buffer,
            Self::Pointer(_) => None,
        }
    }
}

impl<'a> Work<'a> {
    /// The memory objects that the call names, so not a kernel's arguments.
    pub fn objects(self) -> impl Iterator<Item = cl_mem> + use<'a> {
        let (single, listed): (_, &[cl_mem]) = match self {
            Self::Transfer { from, to } => ([from.object(), to.object()], &[]),
            Self::Fill(place) | Self::Map(place, _) => ([place.object(), None], &[]),
            Self::Unmap { memory, .. } => ([(!memory.is_null()).then_some(memory), None], &[]),
            Self::Native(objects) | Self::Migrate { objects, .. } | Self::Acquire(objects) | Self::Release(objects) => {
                ([None; 2], objects)
            }
            _ => ([None; 2], &[]),
        };
        single.into_iter().flatten().chain(listed.iter().copied())
    }
}

/// What the driver gave for a command that it took.
#[derive(Clone, Copy)]
pub struct Enqueued {
    /// Null if the program asked for none.
    pub event: cl_event,
    /// The address that the map of a memory object returned, and otherwise 0.
    pub mapped: usize,
}

pub type Events = SmallVec<[Arc<Object>; 4]>;

pub(crate) fn find_all(events: &[cl_event]) -> Events {
    events.iter().copied().filter_map(objects::find).collect()
}
