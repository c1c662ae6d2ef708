//! What a launch needs to know of each object that a kernel can point into: where it is, and what to call it.

use clarify_guard::Object;
use clarify_ir::{Kernel, Module, ParamKind, Space};
use clarify_launch::Target;

use super::statics::Statics;
use crate::layout::memory_map::PrivateLayout;

#[derive(Clone, Debug)]
pub struct KnownObject {
    pub storage: Storage,
    /// Each launch describes its own arguments.
    pub described: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Behind a null pointer, or behind a variable that no check refers to.
    None,
    /// Any of the other objects.
    Unknown,
    Argument(usize),
    /// The bits that say which of an argument's are unwritten.
    ArgumentShadow(usize),
    /// The tags that say where those came from.
    ArgumentTags(usize),
    Static {
        space: Space,
        address: u64,
        size: u64,
    },
    Local {
        align: u32,
        size: u64,
    },
    Private {
        address: u64,
        size: u64,
    },
}

impl KnownObject {
    pub fn new(object: Object, module: &Module, statics: &Statics, private: &PrivateLayout) -> KnownObject {
        let described = object.describe(module);
        let size = described.size;
        let storage = match object {
            Object::Null => Storage::None,
            Object::Unknown => Storage::Unknown,
            Object::Argument(index) => Storage::Argument(index as usize),
            Object::Global(id) => match module.globals[id].space {
                Space::Local => Storage::Local { align: module.globals[id].align, size },
                space => Storage::Static { space, address: statics.address(id), size },
            },
            Object::Slot(function, id) => {
                private.address(function, id).map_or(Storage::None, |address| Storage::Private { address, size })
            }
        };
        KnownObject { storage, described }
    }

    /// A buffer's shadow comes with the launch, if it has one. Other objects have one if they are followed.
    /// The shadow of a shadow is its tags.
    pub fn shadow(&self, followed: bool, kernel: &Kernel, private: &PrivateLayout) -> KnownObject {
        let is_local =
            |index: usize| matches!(kernel.params[index].kind, ParamKind::Pointer { space: Space::Local, .. });
        let storage = match self.storage {
            Storage::Argument(index) if followed || !is_local(index) => Storage::ArgumentShadow(index),
            Storage::ArgumentShadow(index) if followed || !is_local(index) => Storage::ArgumentTags(index),
            Storage::Local { .. } if followed => self.storage,
            Storage::Private { address, size } if followed => {
                Storage::Private { address: address + private.shadow_offset, size }
            }
            _ => Storage::None,
        };
        KnownObject { storage, ..self.clone() }
    }
}
