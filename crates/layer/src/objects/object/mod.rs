//! One object of the program.

mod kernel;
mod states;

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fmt, ptr};

use clarify_api::RawHandle;
use clarify_api::conditions::ImageShape;
use clarify_api::sys::*;

use crate::CallSite;
pub use kernel::{Kernel, SetArgument, Value};
pub use states::States;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Context,
    Queue,
    Memory,
    Svm,
    Sampler,
    Program,
    Kernel,
    Event,
    Variable,
    SubDevice,
}

impl Kind {
    pub(crate) const COUNT: usize = Self::SubDevice as usize + 1;

    pub fn noun(self) -> &'static str {
        match self {
            Self::Context => "context",
            Self::Queue => "queue",
            Self::Memory => "memory object",
            Self::Svm => "SVM allocation",
            Self::Sampler => "sampler",
            Self::Program => "program",
            Self::Kernel => "kernel",
            Self::Event => "event",
            Self::Variable => "variable",
            Self::SubDevice => "sub-device",
        }
    }

    /// The noun with its article.
    pub fn one(self) -> String {
        format!("{} {}", if matches!(self, Self::Event | Self::Svm) { "an" } else { "a" }, self.noun())
    }
}

/// Unlike a handle, it is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    pub kind: Kind,
    /// Counts from 1 within the kind.
    pub number: u64,
}

pub struct Object {
    pub id: ObjectId,
    pub created: CallSite,
    /// Absent for contexts and devices.
    pub context: Option<Arc<Object>>,
    pub details: Details,
    handle: usize,
    pub(crate) references: AtomicU32,
    pub(crate) adopted: bool,
    /// The driver has handed the handle back, by a query or to a callback, so it may be used without a reference.
    pub(crate) lent: AtomicBool,
    pub(crate) released: OnceLock<CallSite>,
    /// How many objects of its kind had been made at its latest use.
    last_use: AtomicU64,
    states: States,
}

/// How many objects of each kind have been made.
static MADE: [AtomicU64; Kind::COUNT] = [const { AtomicU64::new(0) }; Kind::COUNT];

pub enum Details {
    Context,
    Queue(Queue),
    Memory(Box<Memory>),
    Svm(Svm),
    Sampler,
    Program,
    Kernel(Box<Kernel>),
    Event(Event),
    Variable(Variable),
    SubDevice,
}

pub struct Queue {
    pub(crate) device: usize,
    pub(crate) properties: AtomicU64,
}

impl Queue {
    pub fn device(&self) -> cl_device_id {
        ptr::with_exposed_provenance_mut(self.device)
    }

    pub fn properties(&self) -> cl_command_queue_properties {
        self.properties.load(Ordering::Relaxed)
    }

    pub fn is_out_of_order(&self) -> bool {
        self.properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0
    }
}

pub struct Memory {
    pub kind: cl_mem_object_type,
    /// With those that it inherits.
    pub flags: cl_mem_flags,
    pub size: usize,
    /// The address of its first byte if it has `CL_MEM_USE_HOST_PTR`, or else 0.
    pub host: usize,
    /// What a sub-buffer or an image was made over, or the SVM allocation that `host` is in.
    pub parent: Option<Arc<Object>>,
    /// In the parent.
    pub offset: usize,
    pub image: Option<ImageShape>,
    /// Made from an object of OpenGL or EGL.
    pub shared_with_gl: bool,
}

pub struct Svm {
    pub size: usize,
    pub flags: cl_svm_mem_flags,
    /// It is of `cl_intel_unified_shared_memory`.
    pub is_unified: bool,
}

impl Svm {
    /// It needs no map, like fine-grained SVM.
    pub fn unified(size: usize) -> Self {
        Self { size, flags: CL_MEM_SVM_FINE_GRAIN_BUFFER, is_unified: true }
    }
}

/// At a program's scope. It has the program's handle, and is in no table.
pub struct Variable {
    pub name: String,
    /// Among the program's variables.
    pub bytes: std::ops::Range<usize>,
}

#[derive(Default)]
pub struct Event {
    /// Present if we saw its command.
    pub queue: Option<Arc<Object>>,
    pub is_user: bool,
    /// Of OpenGL, so it stands for no command.
    pub is_fence: bool,
}

macro_rules! views {
    ($($name:ident: $variant:ident),*) => {$(
        pub fn $name(&self) -> Option<&$variant> {
            if let Details::$variant(details) = &self.details { Some(details) } else { None }
        }
    )*};
}

impl Object {
    /// An object to which the program has one reference.
    pub(crate) fn new(handle: RawHandle, created: CallSite, context: Option<Arc<Self>>, details: Details) -> Self {
        let kind = details.kind();
        let id = ObjectId { kind, number: MADE[kind as usize].fetch_add(1, Ordering::Relaxed) + 1 };
        let (adopted, lent, released, last_use, states) = Default::default();
        let (handle, references) = (handle.expose_provenance(), AtomicU32::new(1));
        Self { id, created, context, details, handle, references, adopted, lent, released, last_use, states }
    }

    views!(queue: Queue, memory: Memory, svm: Svm, kernel: Kernel, event: Event, variable: Variable);

    pub fn variable_of(program: &Self, variable: Variable) -> Self {
        Self::new(program.handle(), program.created, program.context.clone(), Details::Variable(variable))
    }

    pub fn kind(&self) -> Kind {
        self.id.kind
    }

    /// For an SVM allocation, its address.
    pub fn handle(&self) -> RawHandle {
        ptr::with_exposed_provenance_mut(self.handle)
    }

    /// The program's own.
    pub fn references(&self) -> u32 {
        self.references.load(Ordering::Relaxed)
    }

    pub(crate) fn note_use(&self) {
        self.last_use.store(MADE[self.kind() as usize].load(Ordering::Relaxed), Ordering::Relaxed);
    }

    /// Whether a call has used it since `later`, which is of its kind, was made.
    pub fn is_used_since(&self, later: &Self) -> bool {
        self.last_use.load(Ordering::Relaxed) >= later.id.number
    }

    /// Whether it was made by a call that we did not see. Its references are then a guess.
    pub fn is_adopted(&self) -> bool {
        self.adopted
    }

    /// Where the program gave up its right to use the object, if it has.
    pub fn released(&self) -> Option<CallSite> {
        let usable = self.references() > 0 || self.adopted || self.lent.load(Ordering::Relaxed);
        self.released.get().copied().filter(|_| !usable)
    }

    /// Present once the program's references have run out.
    pub fn last_release(&self) -> Option<Released> {
        Some(Released { id: self.id, noun: self.noun(), created: self.created, released: *self.released.get()? })
    }

    /// The memory object that owns this one's bytes, and where they start in it.
    pub fn root(self: &Arc<Self>) -> (&Arc<Self>, usize) {
        match self.memory() {
            Some(Memory { parent: Some(parent), offset, .. }) => {
                let (root, start) = parent.root();
                (root, start + offset)
            }
            _ => (self, 0),
        }
    }

    /// What a check keeps with this object. It is made at its first use.
    pub fn state<T: Any + Default + Send + Sync>(&self) -> &T {
        self.states.get()
    }

    pub fn noun(&self) -> &'static str {
        match &self.details {
            Details::Memory(memory) if memory.image.is_some() => "image",
            Details::Memory(memory) if memory.kind == CL_MEM_OBJECT_PIPE => "pipe",
            Details::Memory(memory) if memory.parent.as_ref().is_some_and(|parent| parent.svm().is_none()) => {
                "sub-buffer"
            }
            Details::Memory(_) => "buffer",
            Details::Svm(svm) if svm.is_unified => "USM allocation",
            Details::Event(event) if event.is_user => "user event",
            _ => self.kind().noun(),
        }
    }
}

impl Details {
    fn kind(&self) -> Kind {
        match self {
            Self::Context => Kind::Context,
            Self::Queue(_) => Kind::Queue,
            Self::Memory(_) => Kind::Memory,
            Self::Svm(_) => Kind::Svm,
            Self::Sampler => Kind::Sampler,
            Self::Program => Kind::Program,
            Self::Kernel(_) => Kind::Kernel,
            Self::Event(_) => Kind::Event,
            Self::Variable(_) => Kind::Variable,
            Self::SubDevice => Kind::SubDevice,
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.details {
            Details::Kernel(kernel) => write!(f, "kernel `{}`", kernel.name),
            Details::Variable(variable) => write!(f, "the variable `{}`", variable.name),
            _ => write!(f, "{} {}", self.noun(), self.id.number),
        }
    }
}

/// What is remembered of an object after its last release.
#[derive(Clone, Copy)]
pub struct Released {
    pub id: ObjectId,
    pub noun: &'static str,
    pub created: CallSite,
    pub released: CallSite,
}

impl fmt::Display for Released {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.noun, self.id.number)
    }
}

pub enum Standing {
    Usable(Arc<Object>),
    Released(Released),
    Unknown,
}
