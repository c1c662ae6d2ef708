//! A kernel and its current arguments.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clarify_api::sys::cl_uint;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use super::Object;
use crate::CallSite;
use crate::site::thread_number;

pub struct Kernel {
    pub name: String,
    pub program: Arc<Object>,
    pub(crate) arguments: Mutex<Vec<Option<SetArgument>>>,
    pub(crate) indirect: Mutex<Vec<Arc<Object>>>,
    /// It may reach unified shared memory through pointers in memory, also what it does not list.
    pub(crate) reaches_all_usm: AtomicBool,
}

impl Kernel {
    /// A copy, with a gap for each that has not been set.
    pub fn arguments(&self) -> Vec<Option<SetArgument>> {
        self.arguments.lock().clone()
    }

    /// As [`Kernel::arguments`], without the copy. No call may be forwarded while this is held.
    pub fn lock_arguments(&self) -> MutexGuard<'_, Vec<Option<SetArgument>>> {
        self.arguments.lock()
    }

    /// Notes that a function of an extension has set this argument.
    pub(crate) fn set_unseen(&self, index: cl_uint) {
        let argument = SetArgument { value: Value::Unseen, site: CallSite::UNKNOWN, thread: thread_number() };
        let _replaced = self.arguments.lock().get_mut(index as usize).map(|slot| slot.replace(argument));
    }

    /// The SVM allocations that `clSetKernelExecInfo` says it reaches through pointers in memory.
    pub fn indirect(&self) -> Vec<Arc<Object>> {
        self.indirect.lock().clone()
    }
}

#[derive(Clone)]
pub struct SetArgument {
    pub value: Value,
    pub site: CallSite,
    pub thread: u32,
}

#[derive(Clone)]
pub enum Value {
    /// A memory object, a sampler or a queue.
    Object(Arc<Object>),
    Svm {
        address: usize,
        allocation: Option<Arc<Object>>,
    },
    /// The size of local memory, or of a null buffer.
    Local(usize),
    Bytes(SmallVec<[u8; 16]>),
    /// Whatever a function of an extension was given.
    Unseen,
}

impl Value {
    /// The object or SVM allocation that it names.
    pub fn object(&self) -> Option<&Arc<Object>> {
        match self {
            Self::Object(object) => Some(object),
            Self::Svm { allocation, .. } => allocation.as_ref(),
            Self::Local(_) | Self::Bytes(_) | Self::Unseen => None,
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Object(a), Self::Object(b)) => a.id == b.id,
            (Self::Svm { address: a, .. }, Self::Svm { address: b, .. }) | (Self::Local(a), Self::Local(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Unseen, _) | (_, Self::Unseen) => true,
            _ => false,
        }
    }
}
