//! A function's control flow, and what its values are made from.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Cfg, Dominators, Loop, Loops};
use crate::{Block, Function, InstData, Loc, Terminator, Value, ValueDef};

/// A block, the index of one of its edges, and what that passes.
type Incoming = (Block, usize, Value);

pub struct Flow<'a> {
    pub function: &'a Function,
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    incoming: SecondaryMap<Value, SmallVec<[Incoming; 2]>>,
}

impl<'a> Flow<'a> {
    pub fn new(function: &'a Function) -> Flow<'a> {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let mut incoming = SecondaryMap::<_, SmallVec<_>>::new();
        for &block in &cfg.order {
            for (index, edge) in function.blocks[block].terminator.edges().iter().enumerate() {
                let passed = function.blocks[edge.target].params.iter().zip(&edge.args);
                passed.for_each(|(&param, &arg)| incoming[param].push((block, index, arg)));
            }
        }
        Flow { function, loops: Loops::new(&cfg, &dominators), cfg, dominators, incoming }
    }

    /// What a block's parameter is given.
    pub fn incoming(&self, param: Value) -> &[Incoming] {
        &self.incoming[param]
    }

    pub fn condition(&self, block: Block) -> Option<(Value, Loc)> {
        match self.function.blocks[block].terminator {
            Terminator::Branch { condition, loc, .. } => Some((condition, loc)),
            _ => None,
        }
    }

    /// The conditions on which a loop is left.
    pub fn exits(&self, repeated: Loop) -> impl Iterator<Item = (Value, Loc)> {
        let leaves = move |&&block: &&Block| {
            self.function.blocks[block].terminator.successors().any(|next| !self.loops.contains(repeated, next))
        };
        self.loops.all[repeated].blocks.iter().filter(leaves).filter_map(|&block| self.condition(block))
    }

    /// Whether a value is computed from the result of such an instruction, or chosen by a branch on one.
    pub fn depends_on(&self, value: Value, is_source: impl Fn(&InstData) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(value) = pending.pop() {
            match self.function.def(value) {
                _ if !seen.insert(value) => {}
                ValueDef::Result(inst) if is_source(&self.function.insts[inst]) => return true,
                ValueDef::Result(inst) => pending.extend(&self.function.insts[inst].args),
                ValueDef::Param(block) => {
                    pending.extend(self.incoming(value).iter().map(|&(.., arg)| arg));
                    let fork = self.dominators.parent(block).filter(|_| self.loops.headed_by(block).is_none());
                    pending.extend(fork.and_then(|fork| self.condition(fork)).map(|(condition, _)| condition));
                }
                _ => {}
            }
        }
        false
    }
}
