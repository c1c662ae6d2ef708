//! The functions that a root can call, and what they use.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::Cfg;
use crate::{FuncRef, Function, Global, Module, Op, ValueDef};

pub struct CallGraph {
    /// Each function comes after all that it calls, recursion aside, so the root is last. Imports are included.
    pub order: Vec<FuncRef>,
    /// A function that calls itself, directly or not.
    pub recursive: Option<FuncRef>,
    callees: SecondaryMap<FuncRef, Vec<FuncRef>>,
    barriers: EntitySet<FuncRef>,
}

impl CallGraph {
    pub fn new(module: &Module, root: FuncRef) -> CallGraph {
        let mut graph =
            CallGraph { order: Vec::new(), recursive: None, callees: SecondaryMap::new(), barriers: EntitySet::new() };
        let (mut seen, mut finished) = (EntitySet::new(), EntitySet::new());
        seen.insert(root);
        graph.scan(module, root);
        let mut path = vec![(root, 0)];
        while let Some((caller, visited)) = path.pop() {
            let Some(&callee) = graph.callees[caller].get(visited) else {
                if graph.callees[caller].iter().any(|&callee| graph.barriers.contains(callee)) {
                    graph.barriers.insert(caller);
                }
                finished.insert(caller);
                graph.order.push(caller);
                continue;
            };
            path.push((caller, visited + 1));
            if seen.insert(callee) {
                graph.scan(module, callee);
                path.push((callee, 0));
            } else if !finished.contains(callee) {
                graph.recursive = Some(callee);
            }
        }
        graph
    }

    fn scan(&mut self, module: &Module, caller: FuncRef) {
        let function = &module.functions[caller];
        for inst in Cfg::new(function).insts(function) {
            match function.insts[inst].op {
                Op::Call(callee) | Op::AtomicCall(callee, ..) => self.callees[caller].push(callee),
                op if op.waits_for_group() => _ = self.barriers.insert(caller),
                _ => {}
            }
        }
    }

    /// One entry for each call.
    pub fn callees(&self, caller: FuncRef) -> &[FuncRef] {
        &self.callees[caller]
    }

    /// Whether the function, or any that it calls, waits for the work-group.
    pub fn reaches_barrier(&self, function: FuncRef) -> bool {
        self.barriers.contains(function)
    }

    /// The globals that the functions name, and those that their initial values point to, in ascending order.
    pub fn globals(&self, module: &Module) -> Vec<Global> {
        let mut pending: Vec<Global> =
            self.order.iter().flat_map(|&each| named_globals(&module.functions[each])).collect();
        let mut found = EntitySet::new();
        while let Some(global) = pending.pop() {
            if found.insert(global) {
                pending.extend(module.globals[global].relocations.iter().map(|relocation| relocation.target));
            }
        }
        found.iter().collect()
    }
}

fn named_globals(function: &Function) -> FxHashSet<Global> {
    let cfg = Cfg::new(function);
    let of_insts = cfg.insts(function).flat_map(|inst| function.insts[inst].operands());
    let of_terminators = cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.operands());
    let global = |value| match function.def(value) {
        ValueDef::GlobalAddress(global) => Some(global),
        _ => None,
    };
    of_insts.chain(of_terminators).filter_map(global).collect()
}
