//! Follows values that were never written, bit by bit, to the places where they matter.
//!
//! A value that might hold such bits gets a *shadow*: an integer of its width with those bits set, and the number of
//! their origin. An object that might hold them gets a shadow object of its size. Most values and buffers need neither.
//! An object that might hold some from elsewhere also gets tags, which keep their first origin.

mod origin;
mod propagate;
mod taint;

use clarify_ir::analysis::Cfg;
use clarify_ir::{Effects, FuncRef, Function, Inst, InstData, Loc, Module, Op, Space, Value, ValueDef};
use clarify_launch::Contents;
use rustc_hash::FxHashSet;

use crate::bounds::Guards;
use crate::pointees::Pointees;
use crate::{Need, Needs, Object, Subject};
use origin::Origins;

pub use origin::{Origin, STORE_TAGS};

/// What the launch must provide. Each list has an entry for each object, or none at all.
#[derive(Clone, Debug, Default)]
pub struct Tracking {
    /// Loads from the object look at its shadow. A private or local object that is followed always has one.
    pub followed: Vec<bool>,
    /// The kernel loads from it, so the code depends on whether it is followed.
    pub loaded: Vec<bool>,
    /// It is followed, and loads from it look at its tags too.
    pub tagged: Vec<bool>,
    /// The unwritten part of a union may be copied to it, which is no fault, so it must have a shadow to keep that.
    pub given_spare: Vec<bool>,
    pub origins: Origins,
    /// The objects that are written before they are read, and so are followed only if they may be given unwritten bits.
    written_first: Vec<u32>,
}

/// `reads_written` says whether the launch keeps to the written part of the argument with that index.
pub fn plan(
    module: &Module,
    subject: Subject,
    pointees: &Pointees,
    proofs: bool,
    needs: &Needs,
    reads_written: impl Fn(u32) -> bool,
) -> Tracking {
    let count = subject.objects.all().len();
    let mut tracking = Tracking { loaded: vec![false; count], ..Tracking::default() };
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
        Object::Argument(index) => subject.facts.memories().any(|p| {
            p.index == index
                && (p.space == Space::Local || !proofs || p.contents > Contents::Written && !reads_written(index))
        }),
    };
    tracking.followed = subject.objects.all().iter().enumerate().map(starts_unwritten).collect();
    for (number, followed) in (0..).zip(&mut tracking.followed).filter(|(_, followed)| **followed) {
        let is_own = matches!(pointees.spaces[number as usize], Some(Space::Local | Space::Private));
        if is_own && !needs.contains(&Need::Shadow(number)) {
            *followed = false;
            tracking.written_first.push(number);
        }
    }
    let has_tags = |(&object, &followed): (&Object, &bool)| {
        followed
            && subject.facts.memories().any(|p| Object::Argument(p.index) == object && p.contents == Contents::Tagged)
    };
    tracking.tagged = subject.objects.all().iter().zip(&tracking.followed).map(has_tags).collect();
    tracking
}

fn stored_values(access: &InstData) -> &[Value] {
    &access.args[if matches!(access.op, Op::Atomic(..)) { 3 } else { 1 }..]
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
    /// The forms of `printf`.
    printers: &'a [FuncRef],
}

impl Context<'_> {
    /// Whether a load must look at shadow memory.
    fn is_followed(&self, function: FuncRef, inst: Inst) -> bool {
        self.pointees.of(function, inst).iter().any(|&object| self.tracking.followed[object as usize])
    }

    /// Whether it is the launch that decides if the object has a shadow.
    fn is_buffer(&self, object: u32) -> bool {
        matches!(self.subject.objects.all()[object as usize], Object::Argument(_))
            && self.pointees.spaces[object as usize] != Some(Space::Local)
    }
}

pub fn instrument(
    module: &mut Module,
    subject: Subject,
    pointees: &Pointees,
    tracking: &mut Tracking,
    guards: &Guards,
) {
    let prints = |id: &FuncRef| {
        module.functions[*id].builtin().is_some_and(|it| it.row().effects.contains(Effects::DEMANDS_WRITTEN))
    };
    let printers: &[FuncRef] = &module.functions.keys().filter(prints).collect::<Vec<_>>();
    let taint = loop {
        let taint = taint::Taint::new(module, Context { subject, pointees, tracking, guards, printers });
        let spoilt: Vec<u32> = tracking.written_first.extract_if(.., |it| taint.given_unwritten.contains(it)).collect();
        if spoilt.is_empty() {
            break taint;
        }
        spoilt.into_iter().for_each(|object| tracking.followed[object as usize] = true);
    };
    tracking.tagged.clone_from(&taint.tagged);
    tracking.given_spare = (0..taint.tagged.len() as u32).map(|it| taint.given_spare.contains(&it)).collect();
    let mut origins = Origins::new(taint.tagged.len());
    let context = Context { subject, pointees, tracking, guards, printers };
    for &id in subject.functions {
        if module.functions[id].overload.is_none() {
            propagate::add_shadows(&mut module.functions[id], id, context, &taint, &mut origins);
        }
    }
    tracking.origins = origins;
}
