//! The objects that each guard may name, across calls.

use clarify_ir::analysis::Cfg;
use clarify_ir::{FuncRef, Function, Inst, InstData, Module, Op, Space, Terminator, Value, ValueDef};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::{Object, Objects, Subject};

/// Sorted numbers of objects.
pub type Numbers = SmallVec<[u32; 4]>;

pub struct Pointees {
    /// For each guarded access.
    accesses: FxHashMap<(FuncRef, Inst), Numbers>,
    /// The accesses that might reach an object of which their guard says nothing.
    unknown: FxHashSet<(FuncRef, Inst)>,
    /// For each object. `None` if it has no memory.
    pub spaces: Vec<Option<Space>>,
}

type Node = (FuncRef, Value);

impl Pointees {
    pub fn new(module: &Module, subject: Subject) -> Pointees {
        let spaces: Vec<_> = subject.objects.all().iter().map(|&object| space_of(object, module, subject)).collect();
        let sources = sources(module, subject);
        let mut pointees = Pointees { accesses: FxHashMap::default(), unknown: FxHashSet::default(), spaces };
        let mut found = FxHashMap::default();
        for &id in subject.functions {
            let function = &module.functions[id];
            for inst in Cfg::new(function).insts(function) {
                let (Some(access), Some(guard)) = (function.insts[inst].op.access(), function.insts[inst].guard) else {
                    continue;
                };
                let mut numbers =
                    found.entry((id, guard)).or_insert_with(|| reach(module, &sources, (id, guard))).clone();
                if numbers.contains(&Objects::UNKNOWN) {
                    pointees.unknown.insert((id, inst));
                    let all = (0..).zip(subject.objects.all());
                    numbers = all.filter(|&(_, &it)| !subject.facts.is_image(it)).map(|(number, _)| number).collect();
                }
                numbers.retain(|number| pointees.spaces[*number as usize].is_some_and(|s| may_reach(access.space, s)));
                pointees.accesses.insert((id, inst), numbers);
            }
        }
        pointees
    }

    /// Empty for an instruction that is no guarded access.
    pub fn of(&self, function: FuncRef, inst: Inst) -> &[u32] {
        self.accesses.get(&(function, inst)).map_or(&[], |numbers| numbers)
    }

    pub fn is_unknown(&self, function: FuncRef, inst: Inst) -> bool {
        self.unknown.contains(&(function, inst))
    }
}

fn may_reach(access: Space, object: Space) -> bool {
    access == object || access == Space::Generic && object != Space::Constant
}

fn space_of(object: Object, module: &Module, subject: Subject) -> Option<Space> {
    match object {
        Object::Null | Object::Unknown => None,
        Object::Argument(index) => subject.facts.memories().find(|p| p.index == index).map(|p| p.space),
        Object::Global(global) => Some(module.globals[global].space),
        Object::Slot(..) => Some(Space::Private),
    }
}

/// For each parameter, selection and result of a call: the values that it may be a copy of.
fn sources(module: &Module, subject: Subject) -> FxHashMap<Node, Vec<Node>> {
    let mut sources = FxHashMap::<Node, Vec<Node>>::default();
    let mut returns = FxHashMap::<FuncRef, Vec<&[Value]>>::default();
    for &id in subject.functions {
        let function = &module.functions[id];
        let mut copy = |to: FuncRef, targets: &[Value], from: FuncRef, values: &[Value]| {
            targets.iter().zip(values).for_each(|(&t, &value)| sources.entry((to, t)).or_default().push((from, value)));
        };
        for block in Cfg::new(function).order.into_iter().map(|block| &function.blocks[block]) {
            for InstData { op, args, results, .. } in block.insts.iter().map(|&inst| &function.insts[inst]) {
                match *op {
                    Op::Select => [1, 2].into_iter().for_each(|arm| copy(id, results, id, &args[arm..])),
                    Op::Call(callee) => {
                        copy(callee, module.functions[callee].params(), id, args);
                        returns.get(&callee).into_iter().flatten().for_each(|values| copy(id, results, callee, values));
                    }
                    _ => {}
                }
            }
            block
                .terminator
                .edges()
                .iter()
                .for_each(|edge| copy(id, &function.blocks[edge.target].params, id, &edge.args));
            if let Terminator::Return(values) = &block.terminator {
                returns.entry(id).or_default().push(values);
            }
        }
    }
    sources
}

fn reach(module: &Module, sources: &FxHashMap<Node, Vec<Node>>, start: Node) -> Numbers {
    let (mut numbers, mut pending, mut seen) = (Numbers::new(), vec![start], FxHashSet::default());
    while let Some(node @ (id, value)) = pending.pop() {
        let function: &Function = &module.functions[id];
        match (function.def(value), sources.get(&node)) {
            _ if !seen.insert(node) => {}
            (ValueDef::Const(number), _) => numbers.push(number as u32),
            (_, Some(more)) => pending.extend(more),
            // Simplification has turned the guard into arithmetic.
            (ValueDef::Result(_), None) => numbers.push(Objects::UNKNOWN),
            _ => {}
        }
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
