//! Marks private variables as unwritten: on entry to their function, and where their declaration is reached again.

use clarify_ir::analysis::{Cfg, Dominators, Loops};
use clarify_ir::{Access, BinaryOp, CompareOp, Edge, Function, Loc, Slot, Space, Type, Value, ValueDef};
use cranelift_entity::EntitySet;

use super::Shadower;
use crate::Object;

/// The slots whose declaration may be reached more than once in a call.
pub fn redeclared(function: &Function, cfg: &Cfg) -> EntitySet<Slot> {
    let loops = Loops::new(cfg, &Dominators::new(cfg));
    let (mut seen, mut again) = (EntitySet::new(), EntitySet::new());
    for &block in &cfg.order {
        for inst in function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]) {
            if inst.op.is_declaration()
                && let ValueDef::SlotAddress(slot) = function.def(inst.args[0])
                && (!seen.insert(slot) || loops.innermost(block).is_some())
            {
                again.insert(slot);
            }
        }
    }
    again
}

impl Shadower<'_> {
    pub fn blank_slots(&mut self) {
        for &object in self.context.subject.objects.all() {
            if let Object::Slot(id, slot) = object
                && id == self.id
            {
                self.blank(slot);
            }
        }
    }

    pub fn declare(&mut self, address: Value) {
        if let ValueDef::SlotAddress(slot) = self.builder.function.def(address)
            && self.redeclared.contains(slot)
        {
            self.blank(slot);
        }
    }

    fn blank(&mut self, slot: Slot) {
        let number = self.context.subject.objects.number(Object::Slot(self.id, slot));
        let tracking = self.context.tracking;
        let mut start = self.builder.function.fixed(Type::Ptr, ValueDef::SlotAddress(slot));
        let mut object = self.builder.constant(Type::I32, number.into());
        self.builder.loc = Loc::NONE;
        for _ in [&tracking.followed, &tracking.tagged].into_iter().filter(|has_one| has_one[number as usize]) {
            (start, object) = (self.shadow_pointer(start, object), self.shadow_object(object));
            self.fill(start, self.builder.function.slots[slot].size.div_ceil(4).max(1));
        }
    }

    fn fill(&mut self, start: Value, words: u64) {
        let builder = &mut self.builder;
        let [body, done] = [(); 2].map(|()| builder.function.add_block());
        let (index, zero) = (builder.function.add_param(body, Type::I64), builder.constant(Type::I64, 0));
        builder.jump(Edge { target: body, args: [zero][..].into() });
        builder.block = body;
        let (address, ones) = (builder.offset(start, index, 4), builder.constant(Type::I32, u64::MAX));
        builder.store(Access::trusted(Space::Private, 4), address, &[ones]);
        let next = builder.binary_const(BinaryOp::Add, index, 1);
        let more = builder.compare_const(CompareOp::LtU, next, words);
        builder.branch(more, Edge { target: body, args: [next][..].into() }, done);
        builder.block = done;
    }
}
