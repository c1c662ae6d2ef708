//! How far each slot is from being promoted.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::Stage;
use crate::address::Address;
use clarify_ir::analysis::Cfg;
use clarify_ir::{Function, InstData, Op, Slot, Terminator, Value, ValueDef};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SlotUse {
    /// Only harmless loads and stores at constant offsets.
    #[default]
    Fixed,
    /// Also addresses that unrolling might make constant.
    Indexed,
    Escaped,
}

#[derive(Default)]
pub struct SlotUses {
    slots: SecondaryMap<Slot, SlotUse>,
    pointers: FxHashMap<Value, Slot>,
}

impl SlotUses {
    pub fn new(function: &Function, cfg: &Cfg, stage: Stage) -> SlotUses {
        let mut uses = SlotUses::default();
        for &block in cfg.order.iter().filter(|_| !function.slots.is_empty()) {
            for &inst in &function.blocks[block].insts {
                uses.visit(function, &function.insts[inst], stage);
            }
            let terminator = &function.blocks[block].terminator;
            let kind = if matches!(terminator, Terminator::Return(_)) { SlotUse::Escaped } else { SlotUse::Indexed };
            for operand in terminator.operands() {
                if let Some(slot) = uses.trace(function, operand) {
                    uses.raise(slot, kind);
                }
            }
        }
        uses
    }

    /// The slot from whose address a pointer is made by offsets alone.
    pub fn behind(&self, pointer: Value) -> Option<(Slot, SlotUse)> {
        self.pointers.get(&pointer).map(|&slot| (slot, self.slots[slot]))
    }

    pub fn of(&self, slot: Slot) -> SlotUse {
        self.slots[slot]
    }

    fn trace(&mut self, function: &Function, value: Value) -> Option<Slot> {
        if let ValueDef::SlotAddress(slot) = function.def(value) {
            self.pointers.insert(value, slot);
        }
        self.pointers.get(&value).copied()
    }

    fn raise(&mut self, slot: Slot, kind: SlotUse) {
        self.slots[slot] = self.slots[slot].max(kind);
    }

    fn visit(&mut self, function: &Function, inst: &InstData, stage: Stage) {
        for (position, operand) in inst.operands().enumerate() {
            let Some(slot) = self.trace(function, operand) else { continue };
            let fixed_if = |is_fixed: bool| if is_fixed { SlotUse::Fixed } else { SlotUse::Indexed };
            let kind = match inst.op {
                Op::Offset { .. } => {
                    self.pointers.insert(inst.results[0], slot);
                    fixed_if(function.as_const(inst.args[1]).is_some())
                }
                Op::Load(access) | Op::Store(access) if position == 0 && !access.volatile && inst.guard.is_none() => {
                    let object = &function.slots[slot];
                    fixed_if(
                        Address::of(function, operand)
                            .harmless_offset(inst, object.size, object.align, stage)
                            .is_some(),
                    )
                }
                op if op.is_declaration() => SlotUse::Fixed,
                Op::Compare(_) | Op::Select => SlotUse::Indexed,
                _ => SlotUse::Escaped,
            };
            self.raise(slot, kind);
        }
    }
}
