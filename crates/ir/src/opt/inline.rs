//! Replaces calls by copies of their callees.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::copy::copy_blocks;
use crate::analysis::Cfg;
use crate::{Block, Builder, Edge, Function, Inst, InstData, Module, Op, Slot, Terminator, Value, ValueDef};

/// The caller is apart from the module, which holds the callees.
pub fn inline_calls(caller: &mut Function, module: &Module, calls: &FxHashSet<Inst>) {
    for mut block in Cfg::new(caller).order {
        let terminator = caller.blocks[block].terminator.clone();
        for inst in std::mem::take(&mut caller.blocks[block].insts) {
            match caller.insts[inst].op {
                Op::Call(callee) if calls.contains(&inst) => {
                    block = inline(caller, block, &caller.insts[inst].clone(), &module.functions[callee]);
                }
                _ => caller.blocks[block].insts.push(inst),
            }
        }
        caller.blocks[block].terminator = terminator;
    }
    caller.resolve_aliases();
}

/// Ends `block` with the callee's code, and gives the block that it returns to.
fn inline(caller: &mut Function, block: Block, call: &InstData, callee: &Function) -> Block {
    let after = caller.add_block();
    for &result in &call.results {
        let param = caller.add_param(after, caller.ty(result));
        caller.replace(result, param);
    }
    let mut slots = SecondaryMap::<Slot, Option<Slot>>::new();
    let import = |caller: &mut Function, value: Value| {
        let def = match callee.def(value) {
            ValueDef::SlotAddress(slot) => {
                ValueDef::SlotAddress(*slots[slot].get_or_insert_with(|| caller.slots.push(callee.slots[slot].clone())))
            }
            def => def,
        };
        caller.fixed(callee.ty(value), def)
    };
    let copies = copy_blocks(callee, &Cfg::new(callee).order, caller, call.loc, import);
    for &copy in copies.values() {
        if let Terminator::Return(args) = caller.blocks[copy].terminator.clone() {
            Builder::new(caller, copy).jump(Edge { target: after, args });
        }
    }
    Builder::new(caller, block).jump(Edge { target: copies[&callee.entry], args: call.args.clone() });
    after
}
