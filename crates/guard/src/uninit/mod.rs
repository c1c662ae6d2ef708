//! Follows values that were never written, bit by bit, to the places where they matter.
//!
//! A value that might hold such bits gets a *shadow*: an integer of its width with those bits set, and the number of
//! their origin. An object that might hold them gets a shadow object of its size. Most values and buffers need neither.

mod collective;
mod memory;
mod propagate;
mod slots;
mod taint;

use clarify_ir::analysis::Cfg;
use clarify_ir::{FuncRef, Function, Loc, Module, Op, Space, Value, ValueDef};
use rustc_hash::FxHashSet;

use crate::bounds::Guards;
use crate::pointees::Pointees;
use crate::{Object, Subject};

/// Where unwritten bits came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Object(u32),
    /// A variable that lives in no memory, by the place that declares it.
    Variable(Loc),
}

impl Origin {
    const VARIABLE: u32 = 1 << 31;

    fn number(self) -> u32 {
        match self {
            Origin::Object(number) => number,
            Origin::Variable(loc) => Origin::VARIABLE | loc.as_u32(),
        }
    }

    /// From the detail of a failed check.
    pub fn from_number(number: u32) -> Origin {
        match number.checked_sub(Origin::VARIABLE) {
            Some(loc) => Origin::Variable(Loc::from_u32(loc)),
            None => Origin::Object(number),
        }
    }
}

/// What the launch must provide. Each list has an entry for each object, or none at all.
#[derive(Clone, Debug, Default)]
pub struct Tracking {
    /// Loads from the object look at its shadow. A private or local object that is followed always has one.
    pub followed: Vec<bool>,
    /// The kernel loads from it, so the code depends on whether it is followed.
    pub loaded: Vec<bool>,
}

pub fn plan(module: &Module, subject: Subject, pointees: &Pointees, proofs: bool) -> Tracking {
    let count = subject.objects.all().len();
    let mut tracking = Tracking { followed: Vec::new(), loaded: vec![false; count] };
    let mut given = FxHashSet::default();
    for &id in subject.functions {
        let function = &module.functions[id];
        for inst in Cfg::new(function).insts(function) {
            let op = function.insts[inst].op;
            for &object in pointees.of(id, inst) {
                tracking.loaded[object as usize] |= op.reads_memory();
            }
            if matches!(op, Op::Store(access) if access.trusted) {
                given.extend(slot_behind(id, function, function.insts[inst].args[0]));
            }
        }
    }
    let starts_unwritten = |(number, &object): (usize, &Object)| match object {
        _ if !tracking.loaded[number] => false,
        Object::Null | Object::Unknown => false,
        Object::Slot(id, slot) => module.functions[id].slots[slot].loc != Loc::NONE && !given.contains(&object),
        Object::Global(global) => module.globals[global].space == Space::Local,
        Object::Argument(index) => {
            subject.facts.memories().any(|p| p.index == index && (p.unwritten || p.space == Space::Local || !proofs))
        }
    };
    tracking.followed = subject.objects.all().iter().enumerate().map(starts_unwritten).collect();
    tracking
}

fn slot_behind(id: FuncRef, function: &Function, pointer: Value) -> Option<Object> {
    let ValueDef::SlotAddress(slot) = function.def(function.offset_chain(pointer).0) else { return None };
    Some(Object::Slot(id, slot))
}

/// What the parts of the pass share.
#[derive(Clone, Copy)]
struct Context<'a> {
    subject: Subject<'a>,
    pointees: &'a Pointees,
    tracking: &'a Tracking,
    guards: &'a Guards,
}

impl Context<'_> {
    /// Whether a load must look at shadow memory.
    fn is_followed(&self, function: FuncRef, inst: clarify_ir::Inst) -> bool {
        self.pointees.of(function, inst).iter().any(|&object| self.tracking.followed[object as usize])
    }
}

pub fn instrument(module: &mut Module, subject: Subject, pointees: &Pointees, tracking: &Tracking, guards: &Guards) {
    let context = Context { subject, pointees, tracking, guards };
    let taint = taint::Taint::new(module, context);
    for &id in subject.functions {
        if module.functions[id].builtin.is_none() {
            propagate::add_shadows(&mut module.functions[id], id, context, &taint);
        }
    }
}
