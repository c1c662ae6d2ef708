//! Finds the checks that a launch cannot do without, from its sizes and arguments.

mod conflicts;
mod memo;
mod operands;
mod reach;
mod rehearsal;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use clarify_ir::analysis::Cfg;
use clarify_ir::{Block, FuncRef, Inst, Module, Space};
use clarify_report::Checks;
use clarify_solver::{Analysed, Bindings, Evaluator, Memory, Premises};
use rustc_hash::FxHashSet;

use self::conflicts::ConflictSets;
use self::memo::Memo;
pub use self::operands::OperandTests;
use self::reach::{ArgumentAccesses, Reaches};
use self::rehearsal::Script;
use crate::pointees::Pointees;
use crate::values::restrict;
use crate::{Object, Subject, Wanted};

pub type InstRef = (FuncRef, Inst);

/// About what the checks that each kind of proof removes cost for a thousand work-items.
const BOUNDS_SAVING: Duration = Duration::from_nanos(200);
const REACH_SAVING: Duration = Duration::from_micros(1);
const REHEARSAL_SAVING: Duration = Duration::from_micros(50);

/// A check that some launches can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// The race detector is told of this access.
    Watch(InstRef),
    /// This access of the root is tested against the bounds of its object.
    Bounds(Inst),
    /// The local or private object with this number starts with a shadow.
    Shadow(u32),
    /// The operands of this mark or subscript of the root are tested.
    Operands(Inst),
    /// The host sees the accesses through the argument with this index, for `restrict-aliasing`.
    Aliased(u32),
}

pub type Needs = FxHashSet<Need>;

/// How to find the size of an object.
#[derive(Clone, Copy)]
enum Size {
    Fixed(u64),
    OfArgument(u32),
}

impl Size {
    fn of(object: Object, module: &Module) -> Size {
        match object {
            Object::Argument(index) => Size::OfArgument(index),
            Object::Global(global) => Size::Fixed(module.globals[global].size),
            Object::Slot(id, slot) => Size::Fixed(module.functions[id].slots[slot].size),
            Object::Null | Object::Unknown => Size::Fixed(0),
        }
    }

    fn memory(self, premises: &mut Premises, launch: Bindings) -> Memory {
        match self {
            Size::Fixed(size) => Memory::of_size(size),
            Size::OfArgument(index) => premises.memory(launch, index),
        }
    }
}

/// Of one kernel.
pub struct Prover {
    /// Absent if nothing is to be proved.
    kernel: Option<Analysed>,
    conflicts: Option<ConflictSets>,
    /// The accesses of the root that always name one object.
    placed: Vec<(Block, Inst, Size)>,
    script: Option<Script>,
    /// Every `Bounds` of the root.
    all_bounds: Arc<Needs>,
    shadows: Vec<Need>,
    argument_accesses: ArgumentAccesses,
    unproved_reaches: Arc<Reaches>,
    /// The pairs of arguments that must not meet.
    restricted: Vec<[u32; 2]>,
    reaches: Memo<Reaches>,
    contested: Memo,
    unbounded: Memo,
    rehearsed: Memo,
}

impl Prover {
    /// `seeds` are given if races are looked for.
    pub(crate) fn new(
        module: &Module,
        subject: Subject,
        pointees: &Pointees,
        seeds: Option<&FxHashSet<InstRef>>,
        wanted: Wanted,
    ) -> Prover {
        let (root, objects) = (subject.root(), subject.objects.all());
        let function = &module.functions[root];
        let (mut placed, mut all_bounds) = (Vec::new(), Needs::default());
        for block in Cfg::new(function).order {
            for &inst in &function.blocks[block].insts {
                let data = &function.insts[inst];
                let Some(guard) = data.guard.filter(|_| data.op.access().is_some_and(|it| !it.trusted)) else {
                    continue;
                };
                all_bounds.insert(Need::Bounds(inst));
                let only =
                    function.as_const(guard).filter(|&it| !wanted.is_general && pointees.of(root, inst) == [it as u32]);
                placed.extend(only.map(|number| (block, inst, Size::of(objects[number as usize], module))));
            }
        }
        let is_own = |&number: &u32| {
            wanted.checks.contains(Checks::UNINIT)
                && matches!(pointees.spaces[number as usize], Some(Space::Local | Space::Private))
        };
        let argument_accesses = ArgumentAccesses::new(module, subject, pointees);
        Prover {
            kernel: wanted.proofs.then(|| Analysed::new(function.clone())),
            conflicts: seeds.map(|seeds| ConflictSets::new(module, subject, pointees, seeds, wanted.proofs)),
            placed,
            script: wanted.proofs.then(|| Script::new(module, subject, pointees)).flatten(),
            all_bounds: Arc::new(all_bounds),
            shadows: (0..objects.len() as u32).filter(is_own).map(Need::Shadow).collect(),
            unproved_reaches: Arc::new(argument_accesses.in_any_launch()),
            argument_accesses,
            restricted: if wanted.checks.contains(Checks::VALUES) {
                restrict::sharers(subject.facts)
            } else {
                Vec::new()
            },
            reaches: Memo::default(),
            contested: Memo::default(),
            unbounded: Memo::default(),
            rehearsed: Memo::default(),
        }
    }

    pub fn needs(&self, launch: Bindings) -> Vec<Need> {
        let kernel = self.kernel.as_ref();
        let contested =
            self.conflicts.as_ref().map(|sets| self.contested.get(launch, || sets.contested(kernel, launch)));
        let unbounded = kernel
            .and_then(|kernel| self.unbounded.get_if_it_pays(launch, BOUNDS_SAVING, || self.unbounded(kernel, launch)));
        let unbounded = unbounded.as_ref().unwrap_or(&self.all_bounds);
        let mut needs: Vec<Need> =
            contested.iter().flat_map(|it| it.iter()).chain(unbounded.iter()).chain(&self.shadows).copied().collect();
        if let (Some(kernel), Some(script)) = (kernel, &self.script)
            && needs.iter().any(|need| script.may_clear(need))
            && let Some(cleared) =
                self.rehearsed.get_if_it_pays(launch, REHEARSAL_SAVING, || script.rehearse(&kernel.function, launch))
        {
            needs.retain(|need| !cleared.contains(need));
        }
        if !self.restricted.is_empty() {
            let reaches = self.reaches(launch);
            let meeting = self.restricted.iter().filter(|&&[a, b]| reaches.of(a).meets(&reaches.of(b)));
            needs.extend(meeting.flatten().copied().map(Need::Aliased).collect::<Needs>());
        }
        needs
    }

    /// The bytes that the launch may read through the argument with this index, if it writes none of them.
    pub fn input(&self, launch: Bindings, argument: u32) -> Option<Range<i64>> {
        self.reaches(launch).input(argument)
    }

    fn reaches(&self, launch: Bindings) -> Arc<Reaches> {
        let proved = self.kernel.as_ref().and_then(|kernel| {
            self.reaches.get_if_it_pays(launch, REACH_SAVING, || self.argument_accesses.in_launch(kernel, launch))
        });
        proved.unwrap_or_else(|| self.unproved_reaches.clone())
    }

    fn unbounded(&self, kernel: &Analysed, launch: Bindings) -> (Premises, Needs) {
        let mut evaluator = Evaluator::new(kernel, launch);
        let span = |&(block, inst, _): &(Block, Inst, Size)| {
            let data = &kernel.function.insts[inst];
            evaluator.span(block, data.args[0], data.op.access()?.size)
        };
        let spans: Vec<_> = self.placed.iter().map(span).collect();
        let (mut premises, mut needs) = (evaluator.into_premises(), Needs::clone(&self.all_bounds));
        for (&(_, inst, size), span) in self.placed.iter().zip(spans) {
            let Some(bytes) = span.map(|span| span.bytes) else { continue };
            let (memory, op) = (size.memory(&mut premises, launch), kernel.function.insts[inst].op);
            let is_allowed = (memory.readable || !op.reads_memory()) && (memory.writable || !op.writes_memory());
            let is_inside = bytes.start >= memory.start as i64 && bytes.end <= (memory.start + memory.size) as i64;
            if bytes.is_empty() || is_allowed && is_inside {
                needs.remove(&Need::Bounds(inst));
            }
        }
        (premises, needs)
    }
}

/// The checks that compiled code has, and what tells which a launch needs.
pub struct Provision {
    pub(crate) prover: Prover,
    pub(crate) tests: OperandTests,
    pub provided: Needs,
}

impl Provision {
    pub fn needs(&self, launch: Bindings) -> Vec<Need> {
        let mut needs = self.prover.needs(launch);
        needs.extend(self.tests.needs(launch).iter());
        needs
    }

    pub fn input(&self, launch: Bindings, argument: u32) -> Option<Range<i64>> {
        self.prover.input(launch, argument)
    }

    /// How many of them a launch does not need, or `None` if it needs others.
    pub fn excess(&self, launch: Bindings) -> Option<usize> {
        let needs = self.needs(launch);
        needs.iter().all(|need| self.provided.contains(need)).then(|| self.provided.len() - needs.len())
    }
}
