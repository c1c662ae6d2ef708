//! Finds the bytes that a launch may read and write through each argument. Libraries often pass one workspace as several
//! arguments, and each kernel uses only parts of it.

use std::ops::Range;

use clarify_ir::analysis::Cfg;
use clarify_ir::{Block, Inst, Module};
use clarify_solver::{Analysed, Bindings, Evaluator, Premises};
use rustc_hash::FxHashMap;

use crate::pointees::Pointees;
use crate::races::moved_bytes;
use crate::{Object, Subject};

const ANYWHERE: Range<i64> = i64::MIN..i64::MAX;

/// From the lowest byte to the highest, counted as in [`Bindings::memory`].
#[derive(Clone, Default)]
pub struct Reach {
    /// The argument that stands for its memory.
    memory: u32,
    read: Range<i64>,
    written: Range<i64>,
}

impl Reach {
    /// Whether one may write a byte that the other touches.
    pub fn meets(&self, other: &Reach) -> bool {
        self.writes(&other.written) || self.writes(&other.read) || other.writes(&self.read)
    }

    fn writes(&self, bytes: &Range<i64>) -> bool {
        self.written.start.max(bytes.start) < self.written.end.min(bytes.end)
    }
}

/// By the index of the argument.
#[derive(Default)]
pub struct Reaches(FxHashMap<u32, Reach>);

impl Reaches {
    pub fn of(&self, argument: u32) -> Reach {
        self.0.get(&argument).cloned().unwrap_or_default()
    }

    /// All that is read through an argument, unless the launch may also write some of it.
    pub fn input(&self, argument: u32) -> Option<Range<i64>> {
        let Reach { memory, read, .. } = self.of(argument);
        (!self.0.values().any(|other| other.memory == memory && other.writes(&read))).then_some(read)
    }
}

struct ArgumentAccess {
    argument: u32,
    memory: u32,
    reads: bool,
    writes: bool,
    /// If it is in the root and can reach no other object.
    place: Option<(Block, Inst)>,
}

pub struct ArgumentAccesses(Vec<ArgumentAccess>);

impl ArgumentAccesses {
    pub fn new(module: &Module, subject: Subject, pointees: &Pointees) -> ArgumentAccesses {
        let mut accesses = Vec::new();
        for &id in subject.functions {
            let function = &module.functions[id];
            for block in Cfg::new(function).order {
                for &inst in &function.blocks[block].insts {
                    let (op, objects) = (function.insts[inst].op, pointees.of(id, inst));
                    let is_placed = id == subject.root() && objects.len() == 1 && !pointees.is_unknown(id, inst);
                    let (reads, writes, place) =
                        (op.reads_memory(), op.writes_memory(), is_placed.then_some((block, inst)));
                    for &object in objects {
                        if let Object::Argument(argument) = subject.objects.all()[object as usize] {
                            let memory = subject.facts.first_sharing(argument);
                            accesses.push(ArgumentAccess { argument, memory, reads, writes, place });
                        }
                    }
                }
            }
        }
        ArgumentAccesses(accesses)
    }

    /// What holds without a proof.
    pub fn in_any_launch(&self) -> Reaches {
        self.reaches(|_| None)
    }

    pub fn in_launch(&self, kernel: &Analysed, launch: Bindings) -> (Premises, Reaches) {
        let mut evaluator = Evaluator::new(kernel, launch);
        let reaches = self.reaches(|(block, inst)| {
            let data = &kernel.function.insts[inst];
            Some(evaluator.span(block, data.args[0], moved_bytes(&kernel.function, data))?.bytes)
        });
        (evaluator.into_premises(), reaches)
    }

    fn reaches(&self, mut span: impl FnMut((Block, Inst)) -> Option<Range<i64>>) -> Reaches {
        let mut reaches = Reaches::default();
        for access in &self.0 {
            let bytes = access.place.and_then(&mut span).unwrap_or(ANYWHERE);
            let Reach { read, written, .. } =
                reaches.0.entry(access.argument).or_insert(Reach { memory: access.memory, ..Reach::default() });
            for (hull, happens) in [(read, access.reads), (written, access.writes)] {
                if happens && hull.is_empty() {
                    hull.clone_from(&bytes);
                } else if happens && !bytes.is_empty() {
                    *hull = hull.start.min(bytes.start)..hull.end.max(bytes.end);
                }
            }
        }
        reaches
    }
}
