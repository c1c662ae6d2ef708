//! Judges the accesses of a rehearsal.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use clarify_ir::{Function, Inst, Op};
use clarify_solver::interval::Interval;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Script;
use super::known::Known;
use super::path::{Mask, NOBODY, Path, SETTLED, Writer};
use crate::proofs::{Need, Needs};
use crate::races::moved_bytes;

/// Stands for any two work-items.
const SEVERAL: Writer = SETTLED;

/// One access, as the work-items of a path make it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Visit {
    pub inst: Inst,
    pub pointer: Known,
    pub guard: Known,
    pub mask: Mask,
}

impl Visit {
    /// Each work-item that may come to the object, with where its access starts.
    fn starts(&self, object: u32) -> impl Iterator<Item = (Writer, Interval)> {
        let object = Interval::exactly(object.into());
        (0..self.mask.len()).filter(|&item| self.mask[item]).filter_map(move |item| {
            let guard = self.guard.of(item);
            let anywhere = Interval::new(i64::MIN.into(), i64::MAX.into());
            object
                .is_within(guard)
                .then(|| (item as Writer, if guard == object { self.pointer.of(item) } else { anywhere }))
        })
    }

    /// As many of those as tell anything new: two stand for all if they do not differ.
    fn samples(&self, object: u32) -> impl Iterator<Item = (Writer, Interval)> {
        self.starts(object).take(if self.pointer.count().max(self.guard.count()) == 1 { 2 } else { usize::MAX })
    }
}

/// The part of an object that accesses of so many bytes may cover.
fn covered(starts: Interval, bytes: u32, size: usize) -> Range<usize> {
    let inside = |offset: i128| offset.clamp(0, size as i128) as usize;
    inside(starts.low)..inside(starts.high + i128::from(bytes))
}

pub struct Judge<'a> {
    script: &'a Script,
    function: &'a Function,
    sizes: FxHashMap<u32, usize>,
    visits: IndexSet<Visit, FxBuildHasher>,
    judged: FxHashSet<Rc<BTreeSet<u32>>>,
    /// The claims that still stand.
    pub cleared: Needs,
    pub steps: usize,
}

impl<'a> Judge<'a> {
    pub fn new(script: &'a Script, function: &'a Function, sizes: FxHashMap<u32, usize>) -> Judge<'a> {
        let (visits, judged) = Default::default();
        Judge { script, function, sizes, visits, judged, cleared: script.claims.clone(), steps: 0 }
    }

    /// Gives up the claims that rest on the whole group coming to each barrier.
    pub fn forget_local_memory(&mut self) {
        let is_local = |object: &u32| self.script.props[object].is_local;
        self.cleared.retain(|need| match need {
            Need::Watch(_) => false,
            Need::Shadow(object) => !is_local(object),
            Need::Bounds(_) | Need::Operands(_) | Need::Aliased(_) => true,
        });
    }

    /// Gives a number that equal visits share.
    pub fn visit(&mut self, visit: Visit, path: &mut Path) -> u32 {
        let (inst, op) = (visit.inst, self.function.insts[visit.inst].op);
        let access = op.access().expect("it is an access");
        let (number, is_new) = self.visits.insert_full(visit.clone());
        for &object in &self.script.accesses[&inst] {
            let size = self.sizes[&object];
            let room = Interval::new(0, size as i128 - i128::from(access.size));
            if is_new && !visit.samples(object).all(|(_, starts)| starts.is_within(room)) {
                self.cleared.remove(&Need::Bounds(inst));
            }
            if self.script.props[&object].is_local && !path.visits.contains(&(number as u32)) {
                Rc::make_mut(&mut path.visits).insert(number as u32);
            }
            if op.reads_memory() && path.writers.get(&object).is_none_or(|it| !self.is_written(&visit, object, it)) {
                self.cleared.remove(&Need::Shadow(object));
            }
            if !self.cleared.contains(&Need::Shadow(object)) {
                path.writers.remove(&object);
            } else if let (Some(writers), true) = (path.writers.get_mut(&object), op.writes_memory()) {
                self.write(&visit, object, op, writers);
            }
        }
        // A guard that names none of its objects is a null pointer's.
        let is_named = |item| {
            let named = visit.guard.of(item).as_number();
            !visit.mask[item] || self.script.accesses[&inst].iter().any(|&object| named == Some(object.into()))
        };
        if is_new && !(0..visit.mask.len()).all(is_named) {
            self.cleared.remove(&Need::Bounds(inst));
        }
        self.steps += visit.mask.len();
        number as u32
    }

    fn is_written(&mut self, visit: &Visit, object: u32, writers: &[Writer]) -> bool {
        let bytes = moved_bytes(self.function, &self.function.insts[visit.inst]);
        visit.samples(object).all(|(item, starts)| {
            let read = &writers[covered(starts, bytes, writers.len())];
            self.steps += read.len() / 16;
            read.iter().all(|&writer| writer == SETTLED || writer == item)
        })
    }

    /// Each work-item has private memory of its own, so that counts as written only where all write alike.
    fn write(&mut self, visit: &Visit, object: u32, op: Op, writers: &mut Rc<[Writer]>) {
        let (access, is_local) = (op.access().expect("it is an access"), self.script.props[&object].is_local);
        let room = Interval::new(0, writers.len() as i128 - i128::from(access.size));
        if !is_local && (visit.pointer.count(), visit.guard.count()) != (1, 1) {
            return;
        }
        for (item, starts) in visit.samples(object).filter(|(_, it)| it.low == it.high && it.is_within(room)) {
            let bytes = covered(starts, access.size + u32::from(access.padding), writers.len());
            if writers[bytes.clone()].iter().any(|&writer| writer != SETTLED) {
                self.steps += if Rc::strong_count(writers) > 1 { writers.len() / 64 } else { 0 };
                let written = Rc::make_mut(writers)[bytes].iter_mut().filter(|writer| **writer != SETTLED);
                written.for_each(|writer| *writer = if is_local { item } else { SETTLED });
            }
        }
    }

    /// Of visits that no barrier parts: finds those in which a work-item may touch what another writes.
    pub fn find_meetings(&mut self, numbers: Rc<BTreeSet<u32>>) {
        if !self.judged.insert(numbers.clone()) {
            return;
        }
        let mut by_object = FxHashMap::<u32, Vec<&Visit>>::default();
        for visit in numbers.iter().map(|&number| &self.visits[number as usize]) {
            let objects = self.script.accesses[&visit.inst].iter().filter(|it| self.script.props[it].is_local);
            objects.for_each(|&object| by_object.entry(object).or_default().push(visit));
        }
        for (object, visits) in by_object {
            let (function, size) = (self.function, self.sizes[&object]);
            let writes = || visits.iter().filter(|visit| function.insts[visit.inst].op.writes_memory());
            let touches = |visit: &'_ Visit| {
                let bytes = moved_bytes(function, &function.insts[visit.inst]);
                visit.samples(object).map(|(item, starts)| (item, covered(starts, bytes, size))).collect::<Vec<_>>()
            };
            if writes().next().is_none() {
                continue;
            }
            let mut owners = vec![NOBODY; size];
            for (item, bytes) in writes().flat_map(|visit| touches(visit)) {
                self.steps += 1 + bytes.len() / 16;
                let claim = |owner: &mut Writer| *owner = if [NOBODY, item].contains(owner) { item } else { SEVERAL };
                owners[bytes].iter_mut().for_each(claim);
            }
            // The writes come again, since a read may show that their bytes are shared.
            for visit in visits.iter().chain(writes()) {
                let mut meets = false;
                for (item, bytes) in touches(visit) {
                    self.steps += 1 + bytes.len() / 16;
                    for owner in owners[bytes].iter_mut().filter(|owner| ![NOBODY, item].contains(owner)) {
                        (*owner, meets) = (SEVERAL, true);
                    }
                }
                if meets {
                    self.cleared.remove(&Need::Watch((self.script.root, visit.inst)));
                }
            }
            self.steps += size / 64;
        }
    }
}
