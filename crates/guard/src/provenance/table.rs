//! Keeps the provenance of pointers while they lie in private memory.
//!
//! A private table has an entry for each 8 bytes of each variable that may hold a pointer. An entry is a hash of the
//! pointer plus the number of its object. Bytes that were changed in another way no longer fit their entry, and the
//! pointer's object is then unknown.

use clarify_ir::analysis::Cfg;
use clarify_ir::{
    Access, BinaryOp, Builder, CastOp, CompareOp, FuncRef, Function, InstData, Loc, Module, Op, SlotData, Space, Type,
    Value, ValueDef,
};
use rustc_hash::FxHashSet;

use crate::{Object, Objects, Subject};

const ENTRY: Access = Access::trusted(Space::Private, 8);
/// Each work-item clears the table, so it stays small. Variables that find no room are left out.
const MOST_ENTRIES: u64 = 256;
/// Any odd number with well-mixed bits.
const HASH: u64 = 0x9d2c_5681_b7e1_5163;

/// A variable that may hold pointers. Its entries are a power of two, so that low bits of an address choose one.
struct Holder {
    object: u32,
    first: u64,
    entries: u64,
}

pub struct Table {
    holders: Vec<Holder>,
    /// The first entry is for all other memory, and is never believed.
    entries: u64,
    objects: u64,
}

impl Table {
    /// `None` if no pointer is stored in private memory.
    pub fn plan(module: &Module, subject: Subject) -> Option<Table> {
        let (mut direct, mut has_indirect) = (FxHashSet::default(), false);
        for &id in subject.functions {
            let function = &module.functions[id];
            for inst in Cfg::new(function).insts(function).map(|inst| &function.insts[inst]) {
                if matches!(inst.op, Op::Store(_)) && may_be_private(inst) && function.ty(inst.args[1]) == Type::Ptr {
                    match function.def(function.offset_chain(inst.args[0]).0) {
                        ValueDef::SlotAddress(slot) => _ = direct.insert(Object::Slot(id, slot)),
                        _ => has_indirect = true,
                    }
                }
            }
        }
        let mut table = Table { holders: Vec::new(), entries: 1, objects: subject.objects.all().len() as u64 };
        for (number, object) in (0..).zip(subject.objects.all()) {
            let &Object::Slot(id, slot) = object else { continue };
            let slot = &module.functions[id].slots[slot];
            let entries = slot.size.div_ceil(ENTRY.size.into()).next_power_of_two();
            let may_hold = direct.contains(object) || has_indirect && slot.align >= ENTRY.align;
            if may_hold && table.entries + entries <= MOST_ENTRIES {
                table.holders.push(Holder { object: number, first: table.entries, entries });
                table.entries += entries;
            }
        }
        (!table.holders.is_empty()).then_some(table)
    }

    /// Makes the table a cleared variable of the function, and gives its address.
    pub fn create(&self, function: &mut Function) -> Value {
        let size = self.entries * u64::from(ENTRY.size);
        let slot = function.slots.push(SlotData { name: String::new(), size, align: ENTRY.align, loc: Loc::NONE });
        let (start, entry) = (function.fixed(Type::Ptr, ValueDef::SlotAddress(slot)), function.entry);
        let rest = std::mem::take(&mut function.blocks[entry].insts);
        let mut builder = Builder::new(function, entry);
        for offset in (0..size as i64).step_by(ENTRY.size as usize) {
            let (address, zero) = (builder.offset_bytes(start, offset), builder.constant(Type::I64, 0));
            builder.store(ENTRY, address, &[zero]);
        }
        function.blocks[entry].insts.extend(rest);
        start
    }

    /// Whether the access may be to a variable that holds pointers.
    pub fn covers(&self, function: &Function, id: FuncRef, objects: &Objects, access: &InstData) -> bool {
        let is_holder = |number| self.holders.iter().any(|holder| holder.object == number);
        may_be_private(access)
            && match function.def(function.offset_chain(access.args[0]).0) {
                ValueDef::SlotAddress(slot) => is_holder(objects.number(Object::Slot(id, slot))),
                _ => true,
            }
    }

    /// Notes that the cell now holds `pointer`, which came from `object`.
    pub fn record(&self, builder: &mut Builder, cell: Cell, pointer: Value, object: Value) {
        let (address, _) = self.entry(builder, cell);
        let (hash, object) = (hash(builder, pointer), builder.resize(object, Type::I64, false));
        let entry = builder.binary(BinaryOp::Add, hash, object);
        builder.store(ENTRY, address, &[entry]);
    }

    /// The object of the pointer that was loaded from the cell.
    pub fn look_up(&self, builder: &mut Builder, cell: Cell, pointer: Value) -> Value {
        let (address, is_held) = self.entry(builder, cell);
        let (entry, hash) = (builder.load(ENTRY, address, Type::I64, 1)[0], hash(builder, pointer));
        let object = builder.binary(BinaryOp::Sub, entry, hash);
        let fits = builder.compare_const(CompareOp::LtU, object, self.objects);
        let is_known = builder.binary(BinaryOp::And, is_held, fits);
        let [object, unknown] =
            [builder.resize(object, Type::I32, false), builder.constant(Type::I32, Objects::UNKNOWN.into())];
        builder.select(is_known, object, unknown)
    }

    /// The address of the cell's entry, and whether it has one of its own.
    fn entry(&self, builder: &mut Builder, cell: Cell) -> (Value, Value) {
        let address = builder.cast(CastOp::Bitcast, cell.address, Type::I64);
        let word = builder.binary_const(BinaryOp::ShrU, address, ENTRY.size.ilog2().into());
        let none = builder.constant(Type::I64, 0);
        let index = self.holders.iter().fold(none, |otherwise, holder| {
            let within = builder.binary_const(BinaryOp::And, word, holder.entries - 1);
            let own = builder.binary_const(BinaryOp::Add, within, holder.first);
            let is_this = builder.compare_const(CompareOp::Eq, cell.object, holder.object.into());
            builder.select(is_this, own, otherwise)
        });
        (builder.offset(cell.table, index, ENTRY.size), builder.compare_const(CompareOp::Ne, index, 0))
    }
}

/// Eight bytes of the program's memory.
#[derive(Clone, Copy)]
pub struct Cell {
    pub address: Value,
    pub object: Value,
    /// The address of the table, as this function knows it.
    pub table: Value,
}

fn may_be_private(access: &InstData) -> bool {
    access.op.access().is_some_and(|access| !access.trusted && matches!(access.space, Space::Private | Space::Generic))
}

fn hash(builder: &mut Builder, pointer: Value) -> Value {
    let bits = builder.cast(CastOp::Bitcast, pointer, Type::I64);
    builder.binary_const(BinaryOp::Mul, bits, HASH)
}
