//! `type-aliasing`: private bytes are stored as one scalar type and loaded as another, through a cast of their address.
//!
//! For each kind of load from such a variable, a value follows which store last reached those bytes.

use std::ops::Range;

use clarify_ir::analysis::{CallGraph, Cfg};
use clarify_ir::{
    BinaryOp, Builder, Check, CompareOp, FuncRef, Function, Inst, Mark, Module, Op, Slot, Type, Value, ValueDef, Var,
    variables,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most kinds of load that are followed in one function.
const MOST_READERS: usize = 64;
const TYPES: [Type; 6] = [Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
/// The states besides that of a store of another type, which is its position and type.
const UNWRITTEN: u64 = u64::MAX;
const SUITED: u64 = u64::MAX - 1;

/// From a detail of a failed check.
pub fn punned_type(detail: u64) -> Type {
    TYPES[detail as usize]
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Touch {
    slot: Slot,
    /// Absent if an index is not constant.
    bytes: Option<Range<i64>>,
    /// Its place in [`TYPES`], if it is held to its type.
    ty: Option<usize>,
    is_recast: bool,
}

impl Touch {
    fn may_overlap(&self, other: &Touch) -> bool {
        self.slot == other.slot
            && self.bytes.as_ref().zip(other.bytes.as_ref()).is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
    }

    fn clashes_with(&self, other: &Touch) -> bool {
        self.ty.zip(other.ty).is_some_and(|(a, b)| a != b) && (self.is_recast || other.is_recast)
    }
}

/// Leaves no [`Mark::Recast`]. Says whether one was of a private variable.
pub fn check(module: &mut Module, root: FuncRef) -> bool {
    let mut had_any = false;
    for id in CallGraph::new(module, root).order {
        let function = &mut module.functions[id];
        if function.insts.values().any(|inst| inst.op == Op::Mark(Mark::Recast)) {
            let (touches, escaped) = touches(function);
            had_any |= touches.values().any(|touch| touch.is_recast);
            add_checks(function, &touches, &escaped);
            function.remove_marks(|_, mark| mark == Mark::Recast);
        }
    }
    had_any
}

/// The loads and stores of private variables, and those variables that may have others.
fn touches(function: &Function) -> (IndexMap<Inst, Touch>, FxHashSet<Slot>) {
    let (cfg, mut pointers) = (Cfg::new(function), FxHashMap::<Value, (Slot, Option<i64>, bool)>::default());
    let (mut touches, mut escaped) = (IndexMap::new(), FxHashSet::default());
    let trace = |pointers: &FxHashMap<_, _>, value| match function.def(value) {
        ValueDef::SlotAddress(slot) => Some((slot, Some(0), false)),
        _ => pointers.get(&value).copied(),
    };
    for inst in cfg.insts(function) {
        let data = &function.insts[inst];
        for (position, &arg) in data.args.iter().enumerate() {
            let Some((slot, offset, is_recast)) = trace(&pointers, arg) else { continue };
            match data.op {
                Op::Mark(_) => _ = pointers.insert(data.results[0], (slot, offset, true)),
                Op::Offset { scale } => {
                    let moved = |(offset, index): (i64, i64)| offset.wrapping_add(index.wrapping_mul(scale.into()));
                    pointers.insert(
                        data.results[0],
                        (slot, offset.zip(function.as_signed(data.args[1])).map(moved), is_recast),
                    );
                }
                Op::Load(access) | Op::Store(access) if position == 0 => {
                    let moved = function.ty(*data.args.get(1).unwrap_or_else(|| &data.results[0]));
                    let ty = TYPES.iter().position(|&ty| access.typed && ty == moved);
                    let bytes = offset.map(|start| start..start.saturating_add(access.size.into()));
                    touches.insert(inst, Touch { slot, bytes, ty, is_recast });
                }
                op if op.is_declaration() || op.is_onlooker() || matches!(op, Op::Compare(_)) => {}
                _ => _ = escaped.insert(slot),
            }
        }
    }
    let passed = cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.operands());
    escaped.extend(passed.filter_map(|value| trace(&pointers, value)).map(|(slot, ..)| slot));
    (touches, escaped)
}

fn add_checks(function: &mut Function, touches: &IndexMap<Inst, Touch>, escaped: &FxHashSet<Slot>) {
    let of_kind = |writes: bool| -> indexmap::IndexSet<&Touch> {
        let of_kind = touches.iter().filter(|(inst, _)| function.insts[**inst].op.writes_memory() == writes);
        of_kind.map(|(_, touch)| touch).filter(|touch| !escaped.contains(&touch.slot)).collect()
    };
    let (mut loads, stores) = (of_kind(false), of_kind(true));
    loads.retain(|load| stores.iter().any(|store| store.may_overlap(load) && store.clashes_with(load)));
    let readers: IndexMap<&Touch, Var> =
        loads.into_iter().take(MOST_READERS).map(|load| (load, function.vars.push(Type::I64))).collect();
    if readers.is_empty() {
        return;
    }
    function.rewrite(|builder, inst| {
        builder.keep(inst);
        match touches.get(&inst) {
            Some(store) if builder.function.insts[inst].op.writes_memory() => {
                let reached = readers.iter().filter(|(load, _)| store.may_overlap(load));
                reached.for_each(|(load, &state)| note_store(builder, store, load, state));
            }
            Some(load) => readers.get(load).into_iter().for_each(|&state| judge_load(builder, load, state)),
            None => {}
        }
    });
    let entry = function.entry;
    let rest = std::mem::take(&mut function.blocks[entry].insts);
    let mut builder = Builder::new(function, entry);
    let unwritten = builder.constant(Type::I64, UNWRITTEN);
    readers.values().for_each(|&state| builder.write_var(state, unwritten));
    function.blocks[entry].insts.extend(rest);
    variables::promote(function);
}

/// A store that only may reach the bytes is blamed only if none that suits the load may have.
fn note_store(builder: &mut Builder, store: &Touch, load: &Touch, state: Var) {
    let own = store.ty.filter(|_| store.clashes_with(load));
    let own = own.map(|ty| u64::from(builder.loc.position.as_u32()) << 8 | ty as u64);
    let mut next = builder.constant(Type::I64, own.unwrap_or(SUITED));
    if own.is_some() && (store.bytes.is_none() || load.bytes.is_none()) {
        let before = builder.read_var(state);
        let is_first = builder.compare_const(CompareOp::Eq, before, UNWRITTEN);
        next = builder.select(is_first, next, before);
    }
    builder.write_var(state, next);
}

fn judge_load(builder: &mut Builder, load: &Touch, state: Var) {
    let state = builder.read_var(state);
    let is_punned = builder.compare_const(CompareOp::LtU, state, SUITED);
    let (position, stored) =
        (builder.binary_const(BinaryOp::ShrU, state, 8), builder.binary_const(BinaryOp::And, state, 0xff));
    let loaded = builder.constant(Type::I64, load.ty.expect("it clashes") as u64);
    builder.inst(Op::Check(Check::TypePunned), &[is_punned, position, stored, loaded], &[]);
}
