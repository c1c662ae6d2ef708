//! Copies blocks, for inlining and unrolling.

use clarify_ir::{Block, Function, Loc, Terminator, Value};
use rustc_hash::FxHashMap;

/// Copies `blocks`, given in reverse postorder, and says where each went. Edges to other blocks keep their targets.
///
/// `import` translates the values that they use but do not define, and `placed` the places of instructions. A branch with
/// no place keeps none: what the built-in library branches on is no decision of the program's.
pub fn copy_blocks(
    source: &Function,
    blocks: &[Block],
    target: &mut Function,
    placed: impl Fn(Loc) -> Loc,
    mut import: impl FnMut(&mut Function, Value) -> Value,
) -> FxHashMap<Block, Block> {
    let copies: FxHashMap<Block, Block> = blocks.iter().map(|&block| (block, target.add_block())).collect();
    let mut values = FxHashMap::default();
    let mut translate = |values: &mut FxHashMap<Value, Value>, target: &mut Function, operand: &mut Value| {
        *operand = *values.entry(*operand).or_insert_with(|| import(target, *operand));
    };
    for block in blocks {
        let (original, copy) = (&source.blocks[*block], copies[block]);
        values.extend(original.params.iter().map(|&param| (param, target.add_param(copy, source.ty(param)))));
        for &inst in &original.insts {
            let mut data = source.insts[inst].clone();
            data.operands_mut().for_each(|operand| translate(&mut values, target, operand));
            let new = target.create_inst(data.op, &data.args, &source.types(&data.results), placed(data.loc));
            (target.insts[new].guard, target.insts[new].mask) = (data.guard, data.mask);
            values.extend(data.results.into_iter().zip(target.insts[new].results.iter().copied()));
            target.blocks[copy].insts.push(new);
        }
        let mut terminator = original.terminator.clone();
        terminator.operands_mut().for_each(|operand| translate(&mut values, target, operand));
        if let Terminator::Branch { loc, .. } = &mut terminator
            && *loc != Loc::NONE
        {
            *loc = placed(*loc);
        }
        for edge in terminator.edges_mut() {
            edge.target = *copies.get(&edge.target).unwrap_or(&edge.target);
        }
        (target.blocks[copy].terminator, target.blocks[copy].unroll) = (terminator, original.unroll);
    }
    values
        .into_iter()
        .filter(|&(old, _)| source.value_names[old].is_some())
        .for_each(|(old, new)| target.name(new, source.value_names[old].clone()));
    copies
}
