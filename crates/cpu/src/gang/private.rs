//! Makes every private access an unguarded load or store. In a gang of several lanes, it is of one aligned 32-bit word.
//!
//! A gang's private memory is interleaved word by word, and every work-item sees the same addresses in it. So an
//! array element that all of them index alike is one vector in memory.

use clarify_ir::{
    Access, AtomicOp, BinaryOp, Block, Builder, CastOp, CompareOp, Function, GangOp, InstData, Op, Space, Type, Value,
    Values,
};
use rustc_hash::FxHashMap;

use super::Lanes;
use crate::layout::memory_map::PRIVATE_SINK;

const WORD: Access = Access::trusted(Space::Private, 4);

pub fn rewrite_accesses(function: &mut Function, lanes: Lanes, is_aligned: impl Fn(Value, u32) -> bool) {
    let mut probed = Probed::default();
    function.rewrite(|builder, inst| {
        let data = &builder.function.insts[inst];
        let Some(access) = data.op.access().filter(|access| access.space == Space::Private) else {
            return builder.keep(inst);
        };
        let data = data.clone();
        let known_align = [4, 2].into_iter().find(|&align| is_aligned(data.args[0], align)).unwrap_or(1);
        let allowed = data.guard.map(|guard| probe(builder, &data, access, guard, &mut probed));
        rewrite(&mut Words { builder, known_align, is_interleaved: lanes != Lanes::One }, &data, allowed);
    });
}

/// The answer of the last probe of each pointer and size in a block.
type Probed = FxHashMap<(Block, Value, u32), Value>;

/// A shadow is as large as its object, so an access to it goes by the probe of the program's own.
fn probe(builder: &mut Builder, inst: &InstData, access: Access, guard: Value, probed: &mut Probed) -> Value {
    let function = &*builder.function;
    let is_shadow_offset = |value| function.defining_inst(value).is_some_and(|it| it.op == Op::ShadowOffset);
    let moved = function.defining_inst(inst.args[0]).filter(|it| it.op == Op::Offset { scale: 1 });
    if let Some(moved) = moved.filter(|it| is_shadow_offset(it.args[1]))
        && let Some(&allowed) = probed.get(&(builder.block, moved.args[0], access.size))
    {
        return allowed;
    }
    let probe = if inst.op.writes_memory() { GangOp::ProbeWrite(access) } else { GangOp::ProbeRead(access) };
    let probe = builder.inst(Op::Gang(probe), &inst.args[..1], &[Type::Bool]);
    builder.function.insts[probe].guard = Some(guard);
    let allowed = builder.function.insts[probe].results[0];
    probed.insert((builder.block, inst.args[0], access.size), allowed);
    allowed
}

fn rewrite(words: &mut Words, inst: &InstData, allowed: Option<Value>) {
    let sink = words.builder.constant(Type::Ptr, PRIVATE_SINK);
    let pointer = allowed.map_or(inst.args[0], |allowed| words.builder.select(allowed, inst.args[0], sink));

    let types = words.builder.function.types(&inst.results);
    let loaded: Values = (0..).zip(types).map(|(index, ty)| words.load_component(pointer, index, ty)).collect();
    let stored = match inst.op {
        Op::Atomic(op, _) => atomic_result(words.builder, op, loaded.first().copied(), &inst.args[3..]),
        _ => inst.args[1..].into(),
    };
    for (index, value) in (0..).zip(stored) {
        words.store_component(pointer, index, value);
    }
    for (&result, value) in inst.results.iter().zip(loaded) {
        let zero = words.builder.constant(words.builder.function.ty(value), 0);
        let value = allowed.map_or(value, |allowed| words.builder.select(allowed, value, zero));
        words.builder.function.replace(result, value);
    }
}

/// No other work-item can see private memory, so an atomic operation on it is a load and a store.
fn atomic_result(builder: &mut Builder, op: AtomicOp, old: Option<Value>, operands: &[Value]) -> Values {
    let new = match (op, old, op.combining()) {
        (_, Some(old), Some(binary)) => builder.binary(binary, old, operands[0]),
        (AtomicOp::CompareExchange, Some(old), _) => {
            let bits = builder.function.ty(old).as_int();
            let [held, expected] = [old, operands[0]].map(|value| builder.cast(CastOp::Bitcast, value, bits));
            let matches = builder.compare(CompareOp::Eq, held, expected);
            builder.select(matches, operands[1], old)
        }
        _ => return operands.into(),
    };
    [new][..].into()
}

struct Words<'a, 'f> {
    builder: &'a mut Builder<'f>,
    known_align: u32,
    is_interleaved: bool,
}

impl Words<'_, '_> {
    /// A component is moved in pieces of at most a word.
    fn pieces(&mut self, pointer: Value, index: u32, ty: Type) -> Vec<(Value, Type)> {
        let piece = if ty.bytes() > 4 { Type::I32 } else { ty.as_int() };
        let offsets = (index * ty.bytes()..(index + 1) * ty.bytes()).step_by(4);
        offsets.map(|offset| (self.builder.offset_bytes(pointer, offset.into()), piece)).collect()
    }

    fn load_component(&mut self, pointer: Value, index: u32, ty: Type) -> Value {
        if !self.is_interleaved {
            let address = self.builder.offset_bytes(pointer, (index * ty.bytes()).into());
            return self.builder.load(Access::trusted(Space::Private, ty.bytes()), address, ty, 1)[0];
        }
        let mut whole = self.builder.constant(ty.as_int(), 0);
        for (shift, (address, piece)) in (0..).step_by(32).zip(self.pieces(pointer, index, ty)) {
            let loaded = self.load(address, piece);
            let widened = self.builder.resize(loaded, ty.as_int(), false);
            let placed = self.builder.binary_const(BinaryOp::Shl, widened, shift);
            whole = self.builder.binary(BinaryOp::Or, whole, placed);
        }
        self.builder.cast(CastOp::Bitcast, whole, ty)
    }

    fn store_component(&mut self, pointer: Value, index: u32, value: Value) {
        let ty = self.builder.function.ty(value);
        if !self.is_interleaved {
            let address = self.builder.offset_bytes(pointer, (index * ty.bytes()).into());
            self.builder.store(Access::trusted(Space::Private, ty.bytes()), address, &[value]);
            return;
        }
        let bits = self.builder.cast(CastOp::Bitcast, value, ty.as_int());
        for (shift, (address, piece)) in (0..).step_by(32).zip(self.pieces(pointer, index, ty)) {
            let shifted = self.builder.binary_const(BinaryOp::ShrU, bits, shift);
            let part = self.builder.resize(shifted, piece, false);
            self.store(address, part);
        }
    }

    fn load(&mut self, address: Value, ty: Type) -> Value {
        if ty == Type::I32 && self.known_align == 4 {
            return self.builder.load(WORD, address, ty, 1)[0];
        }
        let window = self.window(address, ty);
        let shifted = self.builder.binary(BinaryOp::ShrU, window.content, window.shift);
        self.builder.resize(shifted, ty, false)
    }

    fn store(&mut self, address: Value, value: Value) {
        let ty = self.builder.function.ty(value);
        if ty == Type::I32 && self.known_align == 4 {
            self.builder.store(WORD, address, &[value]);
            return;
        }
        let window = self.window(address, ty);
        let builder = &mut *self.builder;
        let window_ty = builder.function.ty(window.content);
        let ones = builder.constant(window_ty, ty.ones());
        let field = builder.binary(BinaryOp::Shl, ones, window.shift);
        let outside = builder.not(field);
        let kept = builder.binary(BinaryOp::And, window.content, outside);
        let widened = builder.resize(value, window_ty, false);
        let placed = builder.binary(BinaryOp::Shl, widened, window.shift);
        let merged = builder.binary(BinaryOp::Or, kept, placed);
        Words { builder, known_align: 4, is_interleaved: true }.store_component(window.start, 0, merged);
    }

    /// The word that holds a piece, or the two if it might straddle them.
    fn window(&mut self, address: Value, piece: Type) -> Window {
        let ty = if piece.bytes() <= self.known_align { Type::I32 } else { Type::I64 };
        let builder = &mut *self.builder;
        let number = builder.cast(CastOp::Bitcast, address, Type::I64);
        let rounded = builder.binary_const(BinaryOp::And, number, !3);
        let start = builder.cast(CastOp::Bitcast, rounded, Type::Ptr);
        let narrowed = builder.resize(number, ty, false);
        let byte = builder.binary_const(BinaryOp::And, narrowed, 3);
        let shift = builder.binary_const(BinaryOp::Shl, byte, 3);
        Window {
            start,
            shift,
            content: Words { builder, known_align: 4, is_interleaved: true }.load_component(start, 0, ty),
        }
    }
}

struct Window {
    start: Value,
    content: Value,
    /// The bits that precede the piece.
    shift: Value,
}
