//! Pointers at a constant distance from another, and what they find in constant tables.

use clarify_ir::{CompareOp, Function, Global, GlobalData, InstData, Linkage, Space, Type, Value, ValueDef};
use smallvec::SmallVec;

use crate::{Globals, Stage};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub base: Value,
    pub offset: i64,
}

/// What a table holds.
#[derive(Clone, Copy)]
pub enum TableEntry {
    Bits(u64),
    Pointer(Global, i64),
}

impl Address {
    pub fn of(function: &Function, pointer: Value) -> Address {
        let (base, offset) = function.constant_offset(pointer);
        Address { base, offset }
    }

    pub fn moved(self, index: i64, scale: u32) -> Address {
        Address { offset: self.offset.wrapping_add(index.wrapping_mul(scale.into())), ..self }
    }

    /// Whether the base is the start of a slot or global.
    pub fn is_in_object(self, function: &Function) -> bool {
        matches!(function.def(self.base), ValueDef::SlotAddress(_) | ValueDef::GlobalAddress(_))
    }

    /// Compares two pointers into one object, which does not lie at either end of the address space.
    pub fn compare(self, op: CompareOp, other: Address) -> Option<bool> {
        let (a, b) = (i32::try_from(self.offset).ok()?, i32::try_from(other.offset).ok()?);
        let lift = |offset: i32| ((1 << 32) + i64::from(offset)) as u64;
        (self.base == other.base).then(|| crate::evaluate::compare(op, Type::Ptr, lift(a), lift(b)))
    }

    /// The offset, if the access here to an object of this size and alignment needs no check and need not be made.
    pub fn harmless_offset(self, access: &InstData, size: u64, align: u32, stage: Stage) -> Option<u64> {
        let demands = access.op.access().filter(|demands| !demands.volatile && access.guard.is_none())?;
        let offset = u64::try_from(self.offset).ok()?;
        let is_aligned = demands.align <= align && offset.is_multiple_of(demands.align.into());
        let is_harmless =
            offset + u64::from(demands.size) <= size && (is_aligned || demands.trusted || stage.is_checked());
        is_harmless.then_some(offset)
    }

    /// The results of a load from here, if this is in a constant global.
    pub fn look_up(
        self,
        function: &Function,
        load: &InstData,
        globals: &Globals,
        stage: Stage,
    ) -> Option<SmallVec<[TableEntry; 4]>> {
        let ValueDef::GlobalAddress(global) = function.def(self.base) else { return None };
        let table = &globals[global];
        if table.space != Space::Constant || table.linkage == Linkage::Imported {
            return None;
        }
        let start = self.harmless_offset(load, table.size, table.align, stage)?;
        let ty = function.ty(load.results[0]);
        (0..load.results.len() as u64).map(|index| entry(table, start + index * u64::from(ty.bytes()), ty)).collect()
    }
}

fn entry(table: &GlobalData, start: u64, ty: Type) -> Option<TableEntry> {
    let end = start + u64::from(ty.bytes());
    let pointer_size = u64::from(Type::Ptr.bytes());
    if let Some(found) =
        table.relocations.iter().find(|found| found.offset < end && start < found.offset + pointer_size)
    {
        return (found.offset == start && ty == Type::Ptr).then_some(TableEntry::Pointer(found.target, found.addend));
    }
    let byte = |at: u64| u64::from(table.bytes.get(at as usize).copied().unwrap_or(0));
    Some(TableEntry::Bits((start..end).rev().fold(0, |bits, at| bits << 8 | byte(at))))
}
