//! Finds where a work-item might read a pixel that it has written, with no fence for images between.

use clarify_ir::analysis::Cfg;
use clarify_ir::ordering::IMAGE_FENCE;
use clarify_ir::{Block, Collective, Function, Inst, Module, Op};
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pointees::Pointees;
use crate::{Object, Subject};

/// Gives the reads and the writes. They are all in the root, into which whatever takes an image is inlined.
pub fn unfenced(module: &Module, subject: Subject, pointees: &Pointees) -> FxHashSet<Inst> {
    let (root, mut found) = (&module.functions[subject.root()], FxHashSet::default());
    let mut by_image = FxHashMap::<u32, FxHashSet<Inst>>::default();
    let cfg = Cfg::new(root);
    for inst in cfg.insts(root) {
        for object in pointees.of(subject.root(), inst).iter().map(|&number| subject.objects.all()[number as usize]) {
            if let (Object::Argument(index), true) = (object, subject.facts.is_image(object)) {
                by_image.entry(subject.facts.first_sharing(index)).or_default().insert(inst);
            }
        }
    }
    for accesses in by_image.values() {
        let reads = reads_after_writes(root, &cfg, accesses);
        found.extend(accesses.iter().filter(|&&inst| !reads.is_empty() && root.insts[inst].op.writes_memory()));
        found.extend(reads);
    }
    found
}

fn reads_after_writes(root: &Function, cfg: &Cfg, accesses: &FxHashSet<Inst>) -> Vec<Inst> {
    let (mut reads, mut seen) = (Vec::new(), EntitySet::new());
    // Each with whether a write is unfenced at its start.
    let mut pending: Vec<(Block, bool)> = cfg.order.iter().map(|&block| (block, false)).collect();
    while let Some((block, mut is_unfenced)) = pending.pop() {
        for &inst in &root.blocks[block].insts {
            let data = &root.insts[inst];
            match data.op {
                Op::Fence | Op::Barrier | Op::Collective(Collective::Meet) => {
                    is_unfenced &= root.as_const(data.args[0]).is_none_or(|flags| flags as u32 & IMAGE_FENCE == 0);
                }
                Op::Store(_) => is_unfenced |= accesses.contains(&inst),
                _ => reads.extend((is_unfenced && accesses.contains(&inst)).then_some(inst)),
            }
        }
        let successors = root.blocks[block].terminator.successors();
        pending.extend(successors.filter(|&next| is_unfenced && seen.insert(next)).map(|next| (next, true)));
    }
    reads
}
