//! The gang's frame: values kept across barriers, and private memory.

use clarify_ir::{InstData, Op, Type, Value};

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty};
use crate::layout::memory_map::{Header, PRIVATE_START};

/// What a common cell held when the region began, or what it is to hold after the next barrier.
#[derive(Clone, Copy)]
enum Age {
    Old,
    New,
}

impl Emitter<'_> {
    /// The common cells lie in a variable of the driver, which LLVM turns into registers. The signature of the next
    /// barrier comes last.
    pub fn declare_common_cells(&mut self) {
        let words = 2 * (self.plan.code.cells.len() + 1);
        self.prologue += &format!("  %common = alloca [{words} x i64]\n");
    }

    fn in_common(&mut self, index: usize, age: Age) -> Operand {
        let word = 2 * index + age as usize;
        Operand::number(Type::Ptr, self.define_once(format!("getelementptr i64, ptr %common, i64 {word}")))
    }

    /// Once every gang has run a region. Gives the signature of the barrier, if barriers are checked.
    pub fn advance_common_cells(&mut self) -> Operand {
        let cells = &self.plan.code.cells;
        for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.is_common) {
            let [old, new] = [Age::Old, Age::New].map(|age| self.in_common(index, age));
            let value = self.load(Ty::scalar(cell.ty), &new, None, Alias::Frame);
            self.store(&value, &old, None, Alias::Frame);
        }
        let signature = self.in_common(cells.len(), Age::New);
        self.load(Ty::scalar(Type::I32), &signature, None, Alias::Frame)
    }

    fn in_frame(&mut self, offset: u64) -> Operand {
        Operand::number(Type::Ptr, self.define_once(format!("getelementptr i8, ptr %frame, i64 {offset}")))
    }

    fn cell(&mut self, index: u32, age: Age) -> (Operand, Ty) {
        let cell = self.plan.code.cells[index as usize];
        let ty = if cell.shape.is_scalar() { Ty::scalar(cell.ty) } else { self.held_vector(cell.ty) };
        let offset = self.plan.frame.cells[index as usize];
        (if cell.is_common { self.in_common(index as usize, age) } else { self.in_frame(offset) }, ty)
    }

    pub fn save(&mut self, cell: u32, value: Value) {
        let (address, ty) = self.cell(cell, Age::New);
        let value = self.as_type(value, ty);
        self.store(&value, &address, None, Alias::Frame);
    }

    pub fn restore(&mut self, cell: u32) -> Operand {
        let (address, ty) = self.cell(cell, Age::Old);
        self.load(ty, &address, None, Alias::Frame)
    }

    /// A work-item whose signature is not the first one's counts as absent.
    pub fn arrive(&mut self, inst: &InstData) {
        if self.plan.code.converges {
            let (signature, address) =
                (self.scalar(inst.args[1]), self.in_common(self.plan.code.cells.len(), Age::New));
            return self.store(&signature, &address, None, Alias::Frame);
        }
        let (mut absent, signature) = (self.vector(inst.args[0]), self.scalar(inst.args[1]));
        let mut dissenting = Operand::number(Type::I64, 0);
        if !self.shapes.of(inst.args[1]).is_uniform() {
            let (all, first, present) = (self.vector(inst.args[1]), self.splat(&signature), self.lanes_of(inst));
            let differ = self.compare("icmp ne", &all, &first);
            absent = self.select(&present, &differ, &absent);
            let both = self.binary("and", &present, &differ);
            dissenting = self.bits_of(&both);
        }
        let absent = self.bits_of(&absent);
        for (field, value) in
            [(Header::Absent, absent), (Header::Dissenting, dissenting), (Header::Signature, signature)]
        {
            let address = self.in_frame(field as u64);
            self.store(&value, &address, None, Alias::Frame);
        }
    }

    /// Of one value. The low half of a private address is its offset in the work-item's memory.
    pub fn private_access(&mut self, inst: &InstData) -> Vec<Operand> {
        let start = self.in_frame(self.plan.frame.private);
        if self.width == 1 {
            let pointer = self.scalar(inst.args[0]);
            let number = self.convert("ptrtoint", &pointer, Type::I64);
            let offset = self.binary_const("sub", &number, PRIVATE_START);
            let address = self.moved(&start, &offset, 1);
            if let Some(&value) = inst.args.get(1) {
                let value = self.scalar(value);
                self.store(&value, &address, None, Alias::Frame);
            }
            return inst
                .results
                .iter()
                .map(|&it| self.load(self.held_type(it), &address, None, Alias::Frame))
                .collect();
        }
        let pointer = self.narrowest(inst.args[0]);
        let offset = self.convert("ptrtoint", &pointer, Type::I32);
        let word = self.binary_const("lshr", &offset, 2);
        let mut index = self.binary_const("mul", &word, self.width.into());
        if index.ty.lanes.is_some() {
            index = self.binary("add", &index, &Operand::numbers(Type::I32, 0..self.width.into()));
        }
        let address = self.moved(&start, &index, 4);
        let (ty, scattered) = (self.wide(Type::I32), index.ty.lanes.is_some());
        if matches!(inst.op, Op::Load(_)) {
            let mask = if scattered { self.mask_of(inst) } else { None };
            return vec![self.load(ty, &address, mask.as_ref(), Alias::Frame)];
        }
        let (value, mask) = (self.vector(inst.args[1]), self.mask_of(inst));
        self.store(&value, &address, mask.as_ref(), Alias::Frame);
        Vec::new()
    }
}
