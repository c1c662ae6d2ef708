//! The objects that a kernel can point into, numbered.

use clarify_ir::analysis::Cfg;
use clarify_ir::{FuncRef, Global, Loc, Module, Slot, Space, ValueDef, source_name};
use clarify_launch::{Target, TargetKind};
use rustc_hash::FxHashMap;

use crate::Facts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// What a null pointer points to.
    Null,
    /// Any of the others: the pointer came out of memory or an integer.
    Unknown,
    /// The memory given for a kernel parameter.
    Argument(u32),
    Global(Global),
    Slot(FuncRef, Slot),
}

impl Object {
    /// What it is in every launch. An argument is described by its launch instead.
    pub fn describe(self, module: &Module) -> Target {
        let (kind, name, size, declared) = match self {
            Object::Global(global) => {
                let global = &module.globals[global];
                (TargetKind::Variable(global.space), source_name(&global.name), global.size, global.loc)
            }
            Object::Slot(function, slot) => {
                let slot = &module.functions[function].slots[slot];
                (TargetKind::Variable(Space::Private), &*slot.name, slot.size, slot.loc)
            }
            Object::Unknown => (TargetKind::Wild, "", 0, Loc::NONE),
            Object::Null | Object::Argument(_) => (TargetKind::Null, "", 0, Loc::NONE),
        };
        Target { kind, name: name.to_owned(), size, declared }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Objects {
    all: Vec<Object>,
    numbers: FxHashMap<Object, u32>,
}

impl Objects {
    /// The number of [`Object::Unknown`].
    pub const UNKNOWN: u32 = 1;

    /// The pointer and image arguments, and every object whose address the functions take, or find in an initial value.
    pub fn used_by(module: &Module, functions: &[FuncRef], facts: &Facts) -> Objects {
        let mut objects = Objects::default();
        objects.add(Object::Null);
        objects.add(Object::Unknown);
        facts.memories().for_each(|pointer| objects.add(Object::Argument(pointer.index)));
        objects.add_used_by(module, functions);
        objects
    }

    /// The objects that it has already keep their numbers.
    pub fn add_used_by(&mut self, module: &Module, functions: &[FuncRef]) {
        for &id in functions {
            let function = &module.functions[id];
            let cfg = Cfg::new(function);
            let in_insts = cfg.insts(function).flat_map(|inst| function.insts[inst].operands());
            let in_terminators = cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.operands());
            for value in in_insts.chain(in_terminators) {
                match function.def(value) {
                    ValueDef::SlotAddress(slot) => self.add(Object::Slot(id, slot)),
                    ValueDef::GlobalAddress(global) => self.add(Object::Global(global)),
                    _ => {}
                }
            }
        }
        let mut next = 0;
        while let Some(&object) = self.all.get(next) {
            if let Object::Global(global) = object {
                module.globals[global].relocations.iter().for_each(|to| self.add(Object::Global(to.target)));
            }
            next += 1;
        }
    }

    fn add(&mut self, object: Object) {
        self.numbers.entry(object).or_insert_with(|| {
            self.all.push(object);
            self.all.len() as u32 - 1
        });
    }

    pub fn number(&self, object: Object) -> u32 {
        self.numbers[&object]
    }

    /// The object that holds the shadow bits of object `n` has the number `n` plus this, and so on for its tags.
    pub fn shadow_base(&self) -> u32 {
        self.all.len() as u32
    }

    /// In the order of their numbers.
    pub fn all(&self) -> &[Object] {
        &self.all
    }
}

impl Facts {
    pub(crate) fn is_image(&self, object: Object) -> bool {
        self.images.iter().any(|image| Object::Argument(image.index) == object)
    }
}
