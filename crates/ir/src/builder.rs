//! Appends instructions to a block.

use crate::analysis::Cfg;
use crate::{
    Access, BinaryOp, Block, CastOp, Check, CompareOp, Edge, Function, Inst, InstData, Loc, Mark, Op, Terminator, Type,
    UnaryOp, Value, Values, Var,
};

/// To insert in the middle of a block, take its instructions out and [`Builder::keep`] them one by one.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    pub loc: Loc,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Builder { function, block, loc: Loc::NONE }
    }

    pub fn keep(&mut self, inst: Inst) {
        self.function.blocks[self.block].insts.push(inst);
    }

    pub fn inst(&mut self, op: Op, args: &[Value], results: &[Type]) -> Inst {
        let inst = self.function.create_inst(op, args, results, self.loc);
        self.keep(inst);
        inst
    }

    pub fn values(&mut self, op: Op, args: &[Value], results: &[Type]) -> Values {
        let inst = self.inst(op, args, results);
        self.function.insts[inst].results.clone()
    }

    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.values(op, args, &[ty])[0]
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    pub fn real(&mut self, ty: Type, number: f64) -> Value {
        let bits = match ty {
            Type::F16 => half::f16::from_f64(number).to_bits().into(),
            Type::F32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        };
        self.constant(ty, bits)
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.value(Op::Unary(op), &[a], self.function.ty(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.value(Op::Binary(op), &[a, b], self.function.ty(a))
    }

    pub fn binary_const(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.constant(self.function.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_const(BinaryOp::Xor, a, u64::MAX)
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.value(Op::Compare(op), &[a, b], Type::Bool)
    }

    pub fn compare_const(&mut self, op: CompareOp, a: Value, bits: u64) -> Value {
        let b = self.constant(self.function.ty(a), bits);
        self.compare(op, a, b)
    }

    /// Gives `a` itself if it has that type already.
    pub fn cast(&mut self, op: CastOp, a: Value, to: Type) -> Value {
        if self.function.ty(a) == to { a } else { self.value(Op::Cast(op), &[a], to) }
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, a: Value, to: Type, signed: bool) -> Value {
        let extend = if signed { CastOp::Sext } else { CastOp::Zext };
        self.cast(if to.bits() < self.function.ty(a).bits() { CastOp::Trunc } else { extend }, a, to)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.value(Op::Select, &[condition, if_true, if_false], self.function.ty(if_true))
    }

    pub fn mark(&mut self, mark: Mark, value: Value, operands: &[Value]) -> Value {
        self.value(Op::Mark(mark), &[&[value], operands].concat(), self.function.ty(value))
    }

    /// The integer with the same bits.
    pub fn as_integer(&mut self, value: Value) -> Value {
        self.cast(CastOp::Bitcast, value, self.function.ty(value).as_int())
    }

    /// Tests an `i64` subscript of an array inside a larger object.
    pub fn check_subscript(&mut self, index: Value, length: u64) {
        if self.function.as_const(index).is_none_or(|known| known >= length) {
            let length = self.constant(Type::I64, length);
            let is_outside = self.compare(CompareOp::LeU, length, index);
            self.inst(Op::Check(Check::Subscript), &[is_outside, index, length], &[]);
        }
    }

    pub fn offset(&mut self, pointer: Value, index: Value, scale: u32) -> Value {
        self.value(Op::Offset { scale }, &[pointer, index], Type::Ptr)
    }

    pub fn offset_bytes(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let index = self.constant(Type::I64, bytes as u64);
        self.offset(pointer, index, 1)
    }

    pub fn load(&mut self, access: Access, pointer: Value, ty: Type, count: usize) -> Values {
        self.values(Op::Load(access), &[pointer], &vec![ty; count])
    }

    pub fn store(&mut self, access: Access, pointer: Value, values: &[Value]) -> Inst {
        self.inst(Op::Store(access), &[&[pointer], values].concat(), &[])
    }

    pub fn read_var(&mut self, var: Var) -> Value {
        self.value(Op::ReadVar(var), &[], self.function.vars[var])
    }

    pub fn write_var(&mut self, var: Var, value: Value) {
        self.inst(Op::WriteVar(var), &[value], &[]);
    }

    pub fn jump(&mut self, edge: impl Into<Edge>) {
        self.function.blocks[self.block].terminator = Terminator::Jump(edge.into());
    }

    pub fn branch(&mut self, condition: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        let edges = [if_true.into(), if_false.into()];
        self.function.blocks[self.block].terminator = Terminator::Branch { condition, edges, loc: self.loc };
    }

    pub fn ret(&mut self, values: &[Value]) {
        self.function.blocks[self.block].terminator = Terminator::Return(values.into());
    }
}

impl Function {
    /// Empties each block and offers its instructions in turn, with the builder at their place in the source. `visit`
    /// keeps those that it wants, and may move the builder on to a new block, which then gets the terminator. It must
    /// not edit that terminator, which is put back as it was.
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Builder, Inst)) {
        for block in Cfg::new(self).order {
            let insts = std::mem::take(&mut self.blocks[block].insts);
            let terminator = self.blocks[block].terminator.clone();
            let mut builder = Builder::new(self, block);
            for inst in insts {
                builder.loc = builder.function.insts[inst].loc;
                visit(&mut builder, inst);
            }
            let last = &mut builder.function.blocks[builder.block].terminator;
            debug_assert!(builder.block != block || *last == terminator, "an edit to a terminator would be lost");
            *last = terminator;
        }
        self.resolve_aliases();
    }

    /// Says whether there were any.
    pub fn remove_marks(&mut self, mut is_unwanted: impl FnMut(Inst, Mark) -> bool) -> bool {
        let mut had_any = false;
        self.rewrite(|builder, inst| match builder.function.insts[inst] {
            ref data @ InstData { op: Op::Mark(mark), .. } if is_unwanted(inst, mark) => {
                had_any = true;
                builder.function.replace(data.results[0], data.args[0]);
            }
            _ => builder.keep(inst),
        });
        had_any
    }
}
