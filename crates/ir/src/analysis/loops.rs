//! Natural loops and their nesting. A cycle with several entries is not among them.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, Dominators};
use crate::Block;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<Block>,
}

pub struct Loops {
    /// Inner loops come before the loops around them.
    pub all: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops = Loops { all: PrimaryMap::new(), innermost: SecondaryMap::new() };
        for &header in cfg.order.iter().rev() {
            let closes_loop = |&block: &Block| dominators.dominates(header, block);
            let latches: Vec<Block> = cfg.predecessors(header).iter().copied().filter(closes_loop).collect();
            if !latches.is_empty() {
                loops.discover(cfg, header, latches);
            }
        }
        for &block in &cfg.order {
            let mut around = loops.innermost[block];
            while let Some(current) = around {
                loops.all[current].blocks.push(block);
                around = loops.all[current].parent;
            }
        }
        loops
    }

    /// Walks backwards from the latches, stepping over the inner loops that are known already.
    fn discover(&mut self, cfg: &Cfg, header: Block, mut pending: Vec<Block>) {
        let new = self.all.push(LoopData { header, parent: None, blocks: Vec::new() });
        self.innermost[header] = Some(new);
        while let Some(block) = pending.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[block] = Some(new);
                    pending.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != new => {
                    self.all[inner].parent = Some(new);
                    pending.extend(cfg.predecessors(self.all[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold a block, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.innermost[block], |&inner| self.all[inner].parent)
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.around(block).any(|inner| inner == outer)
    }

    /// The loop of which this block is the header.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&inner| self.all[inner].header == block)
    }
}
