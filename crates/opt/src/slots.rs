//! Turns private objects into SSA values.
//!
//! A slot is cut into cells at both ends of every value that is stored in it, so a store replaces whole cells and never
//! reads one. A load takes its bits from the cells that it overlaps.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::Stage;
use crate::address::Address;
use crate::escape::{SlotUse, SlotUses};
use clarify_ir::analysis::Cfg;
use clarify_ir::{
    Access, BinaryOp, Builder, CastOp, Function, InstData, Op, Slot, Type, Value, ValueDef, Var, variables,
};

/// Says whether it promoted any.
pub fn promote_slots(function: &mut Function, stage: Stage) -> bool {
    let cfg = Cfg::new(function);
    let uses = SlotUses::new(function, &cfg, stage);
    let mut layouts = BTreeMap::<Slot, Layout>::new();
    let mut places = SecondaryMap::new();
    for inst in cfg.insts(function) {
        let data = &function.insts[inst];
        if (data.op.access().is_some() || data.op.is_declaration())
            && let Some((slot, SlotUse::Fixed)) = uses.behind(data.args[0])
        {
            let start = Address::of(function, data.args[0]).offset as u64;
            layouts.entry(slot).or_default().record(function, data, start);
            places[inst] = Some((slot, start));
        }
    }
    if layouts.is_empty() {
        return false;
    }

    let entry = function.entry;
    let first_insts = std::mem::take(&mut function.blocks[entry].insts);
    let mut builder = Builder::new(function, entry);
    let objects: FxHashMap<Slot, Object> =
        layouts.into_iter().map(|(slot, layout)| (slot, Object::new(&mut builder, slot, layout, stage))).collect();
    builder.function.blocks[entry].insts.extend(first_insts);
    for &block in &cfg.order {
        builder.block = block;
        for inst in std::mem::take(&mut builder.function.blocks[block].insts) {
            match places[inst] {
                Some((slot, start)) => {
                    let access = builder.function.insts[inst].clone();
                    objects[&slot].perform(&mut builder, &access, start);
                }
                None => builder.keep(inst),
            }
        }
    }
    variables::promote(function);
    function.resolve_aliases();
    true
}

/// The values that a load or store at `start` moves, each with its bytes.
fn elements(function: &Function, access: &InstData, start: u64) -> Vec<(Value, Range<u64>)> {
    let values = access.results.iter().chain(&access.args[1..]).zip(0..);
    let with_bytes = |(&value, index): (&Value, u64)| {
        let size = u64::from(function.ty(value).bytes());
        (value, start + index * size..start + (index + 1) * size)
    };
    values.map(with_bytes).collect()
}

#[derive(Default)]
struct Layout {
    stored: BTreeSet<u64>,
    cuts: BTreeSet<u64>,
    /// The bytes that count as written, though no store sets them.
    padding: BTreeSet<u64>,
    /// The bytes that are accessed as something other than an integer.
    types: FxHashMap<Range<u64>, Type>,
}

impl Layout {
    fn record(&mut self, function: &Function, access: &InstData, start: u64) {
        if let Op::Store(Access { size, padding, .. }) = access.op {
            let set: u32 = access.args[1..].iter().map(|&value| function.ty(value).bytes()).sum();
            self.padding.extend(start + u64::from(set)..start + u64::from(size) + u64::from(padding));
        }
        for (value, bytes) in elements(function, access, start) {
            if access.op.writes_memory() {
                self.cuts.extend([bytes.start, bytes.end]);
                self.stored.extend(bytes.clone());
            }
            if !function.ty(value).is_int() {
                self.types.insert(bytes, function.ty(value));
            }
        }
    }

    fn cells(&self) -> Vec<(Range<u64>, Type)> {
        let mut cells = Vec::new();
        for (&cut, &end) in self.cuts.iter().zip(self.cuts.iter().skip(1)).filter(|(cut, _)| self.stored.contains(cut))
        {
            let mut start = cut;
            while start < end {
                let size: u32 = 1 << (end - start).ilog2();
                let bytes = start..start + u64::from(size);
                start = bytes.end;
                let ty = self.types.get(&bytes).copied().or(Type::int_with_bytes(size));
                cells.push((bytes, ty.expect("a cell lies within one stored value")));
            }
        }
        cells
    }
}

struct Object {
    /// In ascending order.
    cells: Vec<(Range<u64>, Var)>,
    /// What it holds until it is written.
    blank: ValueDef,
    padding: BTreeSet<u64>,
}

impl Object {
    fn new(builder: &mut Builder, slot: Slot, layout: Layout, stage: Stage) -> Object {
        let blank = match stage {
            Stage::Faithful => ValueDef::Unwritten(builder.function.slots[slot].loc),
            Stage::Checked => ValueDef::Const(0),
        };
        let cells = layout.cells().into_iter().map(|(bytes, ty)| (bytes, builder.function.vars.push(ty))).collect();
        let object = Object { cells, blank, padding: layout.padding };
        object.forget(builder);
        object
    }

    fn forget(&self, builder: &mut Builder) {
        for &(_, var) in &self.cells {
            let value = builder.function.fixed(builder.function.vars[var], self.blank);
            builder.write_var(var, value);
        }
    }

    fn overlapping(&self, bytes: &Range<u64>) -> &[(Range<u64>, Var)] {
        let first = self.cells.partition_point(|(cell, _)| cell.end <= bytes.start);
        &self.cells[first..self.cells.partition_point(|(cell, _)| cell.start < bytes.end)]
    }

    fn perform(&self, builder: &mut Builder, access: &InstData, start: u64) {
        builder.loc = access.loc;
        if access.op.is_declaration() {
            return self.forget(builder);
        }
        for (value, bytes) in elements(builder.function, access, start) {
            if matches!(access.op, Op::Load(_)) {
                let loaded = self.read(builder, &bytes, builder.function.ty(value));
                builder.function.replace(value, loaded);
                continue;
            }
            for (cell, var) in self.overlapping(&bytes) {
                let part = move_bytes(builder, value, &bytes, cell, builder.function.vars[*var]);
                builder.write_var(*var, part);
            }
        }
    }

    fn read(&self, builder: &mut Builder, bytes: &Range<u64>, ty: Type) -> Value {
        let cells = self.overlapping(bytes);
        let covered = |at: u64| cells.iter().any(|(cell, _)| cell.contains(&at)) || self.padding.contains(&at);
        let gaps = bytes.clone().rev().fold(0, |mask, at| mask << 8 | if covered(at) { 0 } else { 0xff });
        if cells.is_empty() && (gaps == 0 || gaps == ty.as_int().ones()) {
            return builder.function.fixed(ty, if gaps == 0 { ValueDef::Const(0) } else { self.blank });
        }
        let part_type = if cells.len() == 1 && gaps == 0 { ty } else { ty.as_int() };
        let mut parts = Vec::new();
        for (cell, var) in cells {
            let content = builder.read_var(*var);
            parts.push(move_bytes(builder, content, cell, bytes, part_type));
        }
        if gaps != 0 {
            let blank = builder.function.fixed(part_type, self.blank);
            parts.push(builder.binary_const(BinaryOp::And, blank, gaps));
        }
        let whole = parts[1..].iter().fold(parts[0], |whole, &part| builder.binary(BinaryOp::Or, whole, part));
        builder.cast(CastOp::Bitcast, whole, ty)
    }
}

/// What a value of type `ty` at the bytes `to` sees of `value` at the bytes `from`, with zero for the others.
fn move_bytes(builder: &mut Builder, mut value: Value, from: &Range<u64>, to: &Range<u64>, ty: Type) -> Value {
    if from != to {
        value = builder.cast(CastOp::Bitcast, value, builder.function.ty(value).as_int());
        value = builder.binary_const(BinaryOp::ShrU, value, 8 * to.start.saturating_sub(from.start));
        value = builder.resize(value, ty.as_int(), false);
        value = builder.binary_const(BinaryOp::Shl, value, 8 * from.start.saturating_sub(to.start));
    }
    builder.cast(CastOp::Bitcast, value, ty)
}
