//! The dominator tree, by iterating over reverse postorder (Cooper, Harvey and Kennedy, 2001).

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Cfg;
use crate::Block;

pub struct Dominators {
    parents: SecondaryMap<Block, Option<Block>>,
    children: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    /// The part of `preorder` that each block dominates, as start and length.
    extents: SecondaryMap<Block, (u32, u32)>,
    /// Each block is followed by all that it dominates.
    pub preorder: Vec<Block>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let parents = immediate_dominators(cfg);
        let mut children = SecondaryMap::<Block, SmallVec<[Block; 4]>>::new();
        for &block in &cfg.order {
            if let Some(parent) = parents[block] {
                children[parent].push(block);
            }
        }
        let mut preorder = Vec::with_capacity(cfg.order.len());
        let mut pending = vec![cfg.order[0]];
        while let Some(block) = pending.pop() {
            preorder.push(block);
            pending.extend(children[block].iter().rev());
        }
        let mut extents = SecondaryMap::<Block, (u32, u32)>::new();
        for (start, &block) in preorder.iter().enumerate().rev() {
            let below: u32 = children[block].iter().map(|&child| extents[child].1).sum();
            extents[block] = (start as u32, below + 1);
        }
        Dominators { parents, children, extents, preorder }
    }

    /// The immediate dominator, which the entry lacks.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[block]
    }

    /// In reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.children[block]
    }

    /// A reachable block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, length) = self.extents[above];
        (start..start + length).contains(&self.extents[below].0)
    }
}

fn immediate_dominators(cfg: &Cfg) -> SecondaryMap<Block, Option<Block>> {
    const UNKNOWN: usize = usize::MAX;
    let mut parent_at = vec![UNKNOWN; cfg.order.len()];
    parent_at[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (position, &block) in cfg.order.iter().enumerate().skip(1) {
            let known = cfg.predecessors(block).iter().rev().map(|&p| cfg.position(p));
            let common = known.filter(|&p| parent_at[p] != UNKNOWN).reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parent_at[a] } else { b = parent_at[b] }
                }
                a
            });
            let common = common.expect("a block follows one of its predecessors");
            changed |= std::mem::replace(&mut parent_at[position], common) != common;
        }
    }
    let mut parents = SecondaryMap::new();
    for (&block, &parent) in cfg.order.iter().zip(&parent_at).skip(1) {
        parents[block] = Some(cfg.order[parent]);
    }
    parents
}
