//! Removes what nothing needs: marks from the effects backwards, and sweeps the rest.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::{Stage, params};
use clarify_ir::analysis::Cfg;
use clarify_ir::{Function, Inst, Terminator, Value, ValueDef, Values};

/// Also empties the unreachable blocks.
pub fn sweep(function: &mut Function, cfg: &Cfg, stage: Stage) {
    for (_, data) in function.blocks.iter_mut().filter(|(block, _)| !cfg.is_reachable(*block)) {
        data.insts = Vec::new();
        data.terminator = Terminator::Return(Values::new());
    }
    let (insts, values) = mark(function, cfg, stage);
    for &block in &cfg.order {
        function.blocks[block].insts.retain(|&inst| insts.contains(inst));
    }
    params::retain(function, cfg, |_, param| values.contains(param));
}

fn mark(function: &Function, cfg: &Cfg, stage: Stage) -> (EntitySet<Inst>, EntitySet<Value>) {
    let (mut insts, mut values) = (EntitySet::new(), EntitySet::new());
    let mut positions = SecondaryMap::<Value, u32>::new();
    let mut pending = Vec::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        data.params.iter().zip(0..).for_each(|(&param, position)| positions[param] = position);
        pending.extend(data.terminator.own_operands());
        for &inst in &data.insts {
            let effect = &function.insts[inst];
            if !stage.is_pure(function, effect) && !stage.is_optional_load(effect) {
                insts.insert(inst);
                pending.extend(effect.operands());
            }
        }
    }
    while let Some(value) = pending.pop() {
        match function.def(value) {
            ValueDef::Result(inst) if insts.insert(inst) => pending.extend(function.insts[inst].operands()),
            ValueDef::Param(block) if values.insert(value) => {
                let edges = cfg.predecessors(block).iter().flat_map(|&from| function.blocks[from].terminator.edges());
                pending
                    .extend(edges.filter(|edge| edge.target == block).map(|edge| edge.args[positions[value] as usize]));
            }
            _ => {}
        }
    }
    (insts, values)
}
