//! What a launch needs to know of each object that a kernel can point into: where it is, and what to call it.

use clarify_guard::Object;
use clarify_ir::{Loc, Module, ParamKind, Space, source_name};

use crate::compile::Linked;
use crate::memory_map::PrivateLayout;

#[derive(Clone, Debug)]
pub struct KnownObject {
    pub memory: Memory,
    /// Empty for a literal or a temporary.
    pub name: String,
    pub declared: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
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
    pub fn new(object: Object, module: &Module, linked: &Linked, private: &PrivateLayout) -> KnownObject {
        let (memory, name, declared) = match object {
            Object::Null => (Memory::None, "", Loc::NONE),
            Object::Unknown => (Memory::Unknown, "", Loc::NONE),
            Object::Argument(index) => {
                let param = &linked.kernel.params[index as usize];
                (Memory::Argument(index as usize), &*param.name, param.loc)
            }
            Object::Global(id) => {
                let global = &module.globals[id];
                let memory = match global.space {
                    Space::Local => Memory::Local { align: global.align, size: global.size },
                    space => Memory::Static { space, address: linked.statics.address(id), size: global.size },
                };
                (memory, source_name(&global.name), global.loc)
            }
            Object::Slot(function, id) => {
                let slot = &module.functions[function].slots[id];
                let memory = private.address(function, id).map(|address| Memory::Private { address, size: slot.size });
                (memory.unwrap_or(Memory::None), &*slot.name, slot.loc)
            }
        };
        KnownObject { memory, name: name.to_owned(), declared }
    }

    /// A buffer's shadow comes with the launch, if it has one. Other objects have one if they are followed.
    /// The shadow of a shadow is its tags.
    pub fn shadow(&self, followed: bool, linked: &Linked, private: &PrivateLayout) -> KnownObject {
        let is_local =
            |index: usize| matches!(linked.kernel.params[index].kind, ParamKind::Pointer { space: Space::Local, .. });
        let memory = match self.memory {
            Memory::Argument(index) if followed || !is_local(index) => Memory::ArgumentShadow(index),
            Memory::ArgumentShadow(index) if followed || !is_local(index) => Memory::ArgumentTags(index),
            Memory::Local { .. } if followed => self.memory,
            Memory::Private { address, size } if followed => {
                Memory::Private { address: address + private.shadow_offset, size }
            }
            _ => Memory::None,
        };
        KnownObject { memory, name: String::new(), declared: Loc::NONE }
    }
}
