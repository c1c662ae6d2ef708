//! Where the paths from a block meet again.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Cfg;
use crate::{Block, Function};

pub struct PostDominators(SecondaryMap<Block, Option<Block>>);

impl PostDominators {
    /// Paths that never return do not count.
    pub fn new(function: &Function, cfg: &Cfg) -> PostDominators {
        let successors = |block: Block| function.blocks[block].terminator.successors();
        let (mut order, mut seen) = (Vec::new(), EntitySet::new());
        let returns = cfg.order.iter().filter(|&&block| successors(block).next().is_none());
        let mut path: Vec<_> = returns.map(|&block| (block, 0)).collect();
        while let Some((block, visited)) = path.pop() {
            match cfg.predecessors(block).get(visited) {
                Some(&from) => {
                    path.extend([(block, visited + 1)].into_iter().chain(seen.insert(from).then_some((from, 0))))
                }
                None => order.push(block),
            }
        }
        // Blocks go by their place in that postorder, and the function's exit comes after them all.
        let (exit, mut places) = (order.len(), SecondaryMap::new());
        order.iter().enumerate().for_each(|(place, &block)| places[block] = Some(place));
        let mut parents: Vec<_> =
            order.iter().map(|&block| successors(block).next().is_none().then_some(exit)).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (place, &block) in order.iter().enumerate().rev() {
                let known = successors(block).filter_map(|next| places[next]).filter(|&next| parents[next].is_some());
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        let lower = if a < b { &mut a } else { &mut b };
                        *lower = parents[*lower].unwrap_or(exit);
                    }
                    a
                });
                changed |= common.is_some() && std::mem::replace(&mut parents[place], common) != common;
            }
        }
        let mut joins = SecondaryMap::new();
        order
            .iter()
            .zip(parents)
            .for_each(|(&block, parent)| joins[block] = order.get(parent.unwrap_or(exit)).copied());
        PostDominators(joins)
    }

    /// The immediate post-dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.0[block]
    }
}
