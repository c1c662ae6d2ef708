//! A command as the rules of order see it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use clarify_api::conditions::{ImageShape, Rect};
use clarify_api::footprint::Usage;
use smallvec::SmallVec;

use super::clock::{Past, Stamp};
use crate::CallSite;
use crate::objects::Details;
use crate::objects::{Object, ObjectId};

/// What a report tells of a command. It holds no memory object, since those hold it.
pub struct Record {
    pub id: u64,
    pub stamp: Stamp,
    pub call: &'static str,
    pub kernel: Option<Arc<str>>,
    pub queue: Arc<Object>,
    pub site: CallSite,
    pub thread: u32,
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kernel {
            Some(kernel) => write!(f, "kernel `{kernel}`"),
            None => f.write_str(self.call),
        }
    }
}

/// One use of some bytes.
#[derive(Clone)]
pub struct Access {
    /// The memory object that the command names, or an SVM allocation. Absent for the host's memory.
    pub object: Option<Arc<Object>>,
    /// Offsets into the object's root, or the host's addresses.
    pub bytes: Rect,
    pub usage: Usage,
    /// Otherwise it is a whole argument, of which the kernel may touch any part.
    pub exact: bool,
}

impl Access {
    /// Whether the two differ only in their bytes.
    pub fn is_like(&self, other: &Self) -> bool {
        let kind = |access: &Self| (access.object.as_ref().map(|object| object.id), access.usage, access.exact);
        kind(self) == kind(other)
    }
}

pub type Accesses = SmallVec<[Access; 2]>;

/// Where the built-in device puts what a launch really touched.
pub type Footprint = Arc<OnceLock<Accesses>>;

pub enum Effect {
    Use(Accesses),
    /// With the address by which it will be unmapped.
    Map(Access, usize),
    Unmap(Arc<Object>, usize),
    /// Frees SVM allocations, each given with the commands that use it.
    Free(Vec<(Arc<Object>, Vec<Arc<Record>>)>),
}

impl Effect {
    pub fn none() -> Self {
        Self::Use(Accesses::new())
    }

    pub fn accesses(&self) -> &[Access] {
        match self {
            Self::Use(accesses) => accesses,
            Self::Map(access, _) => std::slice::from_ref(access),
            Self::Unmap(..) | Self::Free(_) => &[],
        }
    }
}

/// A command that is still to be judged.
pub struct Job {
    pub record: Arc<Record>,
    pub past: Past,
    pub blocking: bool,
    /// The unset user events in its wait list.
    pub gates: Vec<ObjectId>,
    pub effect: Effect,
    pub footprint: Option<Footprint>,
    /// It may be in conflict with a launch whose footprint is still to come.
    pub doubtful: bool,
}

impl Job {
    /// Puts the footprint in the place of the estimate, and tells whether nothing more is awaited.
    pub fn settle(&mut self) -> bool {
        if let Some(accesses) = self.footprint.as_ref().and_then(|footprint| footprint.get()) {
            (self.effect, self.footprint) = (Effect::Use(accesses.clone()), None);
        }
        self.footprint.is_none()
    }

    /// The command will not run. A mapping still ends with its unmap.
    pub fn abandon(&mut self) {
        if !matches!(self.effect, Effect::Unmap(..)) {
            (self.effect, self.footprint) = (Effect::none(), None);
        }
    }
}

/// The bytes of its root that an object stands for.
pub fn span(object: &Arc<Object>) -> Range<usize> {
    let (_, start) = object.root();
    let size = match &object.details {
        Details::Memory(memory) => memory.image.as_ref().map_or(memory.size, ImageShape::bytes),
        Details::Svm(svm) => svm.size,
        Details::Variable(variable) => variable.bytes.len(),
        _ => 0,
    };
    start..start + size
}
