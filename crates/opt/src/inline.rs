//! Replaces calls by copies of their callees.

use clarify_ir::analysis::Cfg;
use clarify_ir::{
    Block, Builder, Edge, Function, InlinedCall, InlinedCallData, Inst, InstData, Loc, Module, Op, Slot, Terminator,
    Value, ValueDef, source_name,
};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::copy::copy_blocks;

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
    let placed = note_call(caller, call.loc, callee);
    let copies = copy_blocks(callee, &Cfg::new(callee).order, caller, placed, import);
    for &copy in copies.values() {
        if let Terminator::Return(args) = caller.blocks[copy].terminator.clone() {
            Builder::new(caller, copy).jump(Edge { target: after, args });
        }
    }
    Builder::new(caller, block).jump(Edge { target: copies[&callee.entry], args: call.args.clone() });
    after
}

/// Adds the call, and those that were inlined into the callee, to the caller's. Gives the place that each of the callee's
/// has in the caller. The built-in library is at its call, and a kernel has no call in the source.
fn note_call(caller: &mut Function, at: Loc, callee: &Function) -> impl Fn(Loc) -> Loc + use<> {
    let is_in_source = at != Loc::NONE && callee.loc != Loc::NONE;
    let own = is_in_source
        .then(|| caller.inlined.push(InlinedCallData { callee: source_name(&callee.name).into(), loc: at }));
    let first = caller.inlined.len();
    let placed = move |loc: Loc| match loc.inlined_at().map(|call| InlinedCall::new(first + call.index())).or(own) {
        _ if loc == Loc::NONE => at,
        call => call.map_or(loc, |call| loc.within(call)),
    };
    for call in callee.inlined.values() {
        caller.inlined.push(InlinedCallData { callee: call.callee.clone(), loc: placed(call.loc) });
    }
    placed
}
