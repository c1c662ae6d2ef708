//! Atomics, fences and barriers.

use clarify_ir::ordering::{
    ACQ_REL, ACQUIRE, DEVICE, GLOBAL_FENCE, LOCAL_FENCE, RELAXED, RELEASE, SEQ_CST, SUB_GROUP, WORK_GROUP,
};
use clarify_ir::{
    Access, BinaryOp, CastOp, CompareOp, Edge, Number, SlotData, SourceType, Space, Type as Scalar, Value, ValueDef,
    Values,
};
use rspirv::spirv::{Op, Scope};
use smallvec::smallvec;

use super::Body;
use super::queries::{INT, UINT};
use crate::error::Result;
use crate::stream::{Id, Instruction};
use crate::types::number;

/// The `memory_scope` of each scope of SPIR-V, in their order.
const SCOPES: [u32; 5] = [3, DEVICE, WORK_GROUP, SUB_GROUP, 0];
/// The `memory_order` that each bit of the semantics asks for, the strongest last.
const ORDERS: [(u64, u32); 4] = [(2, ACQUIRE), (4, RELEASE), (8, ACQ_REL), (16, SEQ_CST)];
const ORDER_BITS: u64 = 0x1e;
const LOCAL_AND_GLOBAL: u64 = 0x300;

pub fn lower(body: &mut Body, inst: &Instruction) -> Result<Option<Values>> {
    let (stem, is_signed) = match inst.op {
        Op::ControlBarrier => return barrier(body, inst.first()?).map(Some),
        Op::MemoryBarrier => return fence(body, inst.first()?).map(Some),
        Op::AtomicLoad => ("load", false),
        Op::AtomicStore | Op::AtomicFlagClear => ("store", false),
        Op::AtomicExchange | Op::AtomicFlagTestAndSet => ("xchg", false),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => ("cmpxchg", false),
        Op::AtomicIAdd | Op::AtomicIIncrement => ("add", false),
        Op::AtomicISub | Op::AtomicIDecrement => ("sub", false),
        Op::AtomicSMin | Op::AtomicUMin => ("min", inst.op == Op::AtomicSMin),
        Op::AtomicSMax | Op::AtomicUMax => ("max", inst.op == Op::AtomicSMax),
        Op::AtomicAnd => ("and", false),
        Op::AtomicOr => ("or", false),
        Op::AtomicXor => ("xor", false),
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => ("update", false),
        _ => return Ok(None),
    };
    let atomic = Atomic::new(body, inst, is_signed)?;
    let bits = |body: &mut Body, index| {
        body.scalar(inst.at(index)?).map(|it| body.code.cast(CastOp::Bitcast, it, atomic.word))
    };
    let operands: Values = match inst.op {
        Op::AtomicLoad => Values::new(),
        Op::AtomicFlagClear => smallvec![body.code.constant(atomic.word, 0)],
        Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicFlagTestAndSet => {
            smallvec![body.code.constant(atomic.word, 1)]
        }
        _ if stem == "cmpxchg" => smallvec![bits(body, 5)?, bits(body, 4)?],
        _ => smallvec![bits(body, 3)?],
    };
    // The order of an atomic of OpenCL C reaches only its own address space.
    let semantics = body.symbols.constants.bits(inst.at(2)?).unwrap_or(0);
    let reaches_all = semantics & LOCAL_AND_GLOBAL == LOCAL_AND_GLOBAL && atomic.space == Space::Local;
    if reaches_all && semantics & (ORDER_BITS - 2) != 0 && stem != "load" {
        full_fence(body, RELEASE, atomic.scope)?;
    }
    let old = match stem {
        "update" => smallvec![atomic.update(body, inst, operands[0])?],
        "cmpxchg" if !atomic.is_legacy => {
            let on_failure = order(body, inst.at(3)?)?;
            smallvec![atomic.compare_exchange(body, [operands[0], operands[1]], on_failure)?]
        }
        _ => atomic.apply(body, stem, &operands)?,
    };
    if reaches_all && semantics & (ORDER_BITS - 4) != 0 && stem != "store" {
        full_fence(body, ACQUIRE, atomic.scope)?;
    }
    let as_result = |old| match inst.op {
        Op::AtomicFlagTestAndSet => body.code.compare_const(CompareOp::Ne, old, 0),
        _ => body.code.cast(CastOp::Bitcast, old, atomic.scalar),
    };
    Ok(Some(old.into_iter().map(as_result).collect()))
}

#[derive(Clone)]
struct Atomic {
    pointer: Value,
    space: Space,
    scalar: Scalar,
    /// The integer of that size, and how built-ins are told of it.
    word: Scalar,
    source: SourceType,
    order: Value,
    scope: Value,
    is_legacy: bool,
}

impl Atomic {
    fn new(body: &mut Body, inst: &Instruction, is_signed: bool) -> Result<Atomic> {
        let [pointer, scope_id, semantics] = inst.first()?;
        let (space, pointee) = body.symbols.types.pointer(body.type_of(pointer)?)?;
        let [scalar] = body.symbols.types.flatten(pointee)?[..] else { refuse!("an atomic needs a scalar") };
        require!(
            scalar.bits() >= 32 && space != Space::Constant,
            "there are no atomics of this size, or in this memory"
        );
        let (word, constants) = (scalar.as_int(), &body.symbols.constants);
        // LLVM's translator gives the atomics of OpenCL C 1.x the work-group's scope, though programs count on more.
        let looks_legacy = constants.bits(scope_id) == Ok(Scope::Workgroup as u64)
            && constants.bits(semantics).is_ok_and(|it| it & ORDER_BITS == 0);
        let may_be_legacy = !matches!(inst.op, Op::AtomicLoad | Op::AtomicStore | Op::AtomicFlagClear)
            && (scalar.is_int() || inst.op == Op::AtomicExchange);
        let is_legacy = may_be_legacy
            && matches!(space, Space::Global | Space::Local)
            && body.symbols.index.opencl_c.is_some_and(|version| version < 200_000 || looks_legacy);
        let (order, scope, source) =
            (order(body, semantics)?, scope(body, scope_id)?, SourceType::Numbers(number(word, is_signed), 1));
        Ok(Atomic { pointer: body.scalar(pointer)?, space, scalar, word, source, order, scope, is_legacy })
    }

    fn to(&self, space: Space) -> SourceType {
        SourceType::Pointer(space, self.source.clone().into())
    }

    fn apply(&self, body: &mut Body, stem: &str, operands: &[Value]) -> Result<Values> {
        let mut params = [vec![self.to(self.space)], vec![self.source.clone(); operands.len()]].concat();
        let mut args = [&[self.pointer], operands].concat();
        let name = match stem {
            _ if self.is_legacy => format!("{}_{stem}", if self.word == Scalar::I64 { "atom" } else { "atomic" }),
            "xchg" => "atomic_exchange_explicit".to_owned(),
            "load" | "store" => format!("atomic_{stem}_explicit"),
            _ => format!("atomic_fetch_{stem}_explicit"),
        };
        if !self.is_legacy {
            params.extend([INT; 2]);
            args.extend([self.order, self.scope]);
        }
        body.call(&name, params, if stem == "store" { SourceType::Void } else { self.source.clone() }, &args)
    }

    /// Gives the old value.
    fn compare_exchange(&self, body: &mut Body, [expected, desired]: [Value; 2], on_failure: Value) -> Result<Value> {
        let (slot, access) =
            (body.scratch(self.word), Access { trusted: false, ..Access::trusted(Space::Private, self.word.bytes()) });
        body.code.store(access, slot, &[expected]);
        let params = vec![self.to(self.space), self.to(Space::Private), self.source.clone(), INT, INT, INT];
        let args = [self.pointer, slot, desired, self.order, on_failure, self.scope];
        body.call("atomic_compare_exchange_strong_explicit", params, SourceType::Numbers(Number::Bool, 1), &args)?;
        Ok(body.code.load(access, slot, self.word, 1)[0])
    }

    /// Floating-point arithmetic, by a loop of compare-exchanges.
    fn update(&self, body: &mut Body, inst: &Instruction, operand: Value) -> Result<Value> {
        let op = match inst.op {
            Op::AtomicFAddEXT => BinaryOp::Fadd,
            Op::AtomicFMinEXT => BinaryOp::Fmin,
            _ => BinaryOp::Fmax,
        };
        let relaxed = body.word(RELAXED);
        let first = Atomic { order: relaxed, ..self.clone() }.apply(body, "load", &[])?;
        let [round, done] = [(); 2].map(|()| body.code.function.add_block());
        let expected = body.code.function.add_param(round, self.word);
        body.code.jump(Edge { target: round, args: first });
        body.code.block = round;
        let [a, b] = [expected, operand].map(|bits| body.code.cast(CastOp::Bitcast, bits, self.scalar));
        let result = body.code.binary(op, a, b);
        let desired = body.code.cast(CastOp::Bitcast, result, self.word);
        let old = self.compare_exchange(body, [expected, desired], relaxed)?;
        let is_done = body.code.compare(CompareOp::Eq, old, expected);
        body.code.branch(is_done, done, Edge { target: round, args: smallvec![old] });
        body.code.block = done;
        Ok(old)
    }
}

fn scope(body: &mut Body, id: Id) -> Result<Value> {
    let given = body.integer(id, Scalar::I32, false)?;
    if let Some(&known) = body.code.function.as_const(given).and_then(|scope| SCOPES.get(scope as usize)) {
        return Ok(body.word(known));
    }
    Ok((0..).zip(SCOPES).fold(body.word(DEVICE), |otherwise, (number, scope)| {
        let (is_it, scope) = (body.code.compare_const(CompareOp::Eq, given, number), body.word(scope));
        body.code.select(is_it, scope, otherwise)
    }))
}

fn order(body: &mut Body, semantics: Id) -> Result<Value> {
    let given = body.integer(semantics, Scalar::I32, false)?;
    if let Some(bits) = body.code.function.as_const(given) {
        return Ok(body.word(ORDERS.into_iter().rfind(|(bit, _)| bits & bit != 0).map_or(RELAXED, |(_, order)| order)));
    }
    Ok(ORDERS.into_iter().fold(body.word(RELAXED), |weaker, (bit, order)| {
        let (masked, order) = (body.code.binary_const(BinaryOp::And, given, bit), body.word(order));
        let is_asked = body.code.compare_const(CompareOp::Ne, masked, 0);
        body.code.select(is_asked, order, weaker)
    }))
}

/// The flags of OpenCL C for the kinds of memory that the semantics name.
fn flags(body: &mut Body, semantics: Id) -> Result<Value> {
    let given = body.integer(semantics, Scalar::I32, false)?;
    if let Some(bits) = body.code.function.as_const(given) {
        return Ok(body.word((bits >> 8 & 3 | bits >> 9 & 4) as u32));
    }
    let [buffers, images] = [(8, 3), (9, 4)].map(|(shift, mask)| {
        let shifted = body.code.binary_const(BinaryOp::ShrU, given, shift);
        body.code.binary_const(BinaryOp::And, shifted, mask)
    });
    Ok(body.code.binary(BinaryOp::Or, buffers, images))
}

fn full_fence(body: &mut Body, order: u32, scope: Value) -> Result<Values> {
    let args = [body.word(LOCAL_FENCE | GLOBAL_FENCE), body.word(order), scope];
    body.call("atomic_work_item_fence", vec![UINT, INT, INT], SourceType::Void, &args)
}

fn fence(body: &mut Body, [scope_id, semantics]: [Id; 2]) -> Result<Values> {
    let (flags, order) = (flags(body, semantics)?, order(body, semantics)?);
    let is_relaxed = body.code.function.as_const(order) == Some(RELAXED.into());
    if body.symbols.index.opencl_c.is_some_and(|version| version < 200_000 || is_relaxed) {
        return body.call("mem_fence", vec![UINT], SourceType::Void, &[flags]);
    }
    let args = [flags, order, scope(body, scope_id)?];
    body.call("atomic_work_item_fence", vec![UINT, INT, INT], SourceType::Void, &args)
}

fn barrier(body: &mut Body, [execution, memory, semantics]: [Id; 3]) -> Result<Values> {
    let (team, flags) = (body.team(execution)?, flags(body, semantics)?);
    if body.symbols.constants.bits(memory) == body.symbols.constants.bits(execution) {
        let name = if team == "work_group" { "barrier" } else { "sub_group_barrier" };
        return body.call(name, vec![UINT], SourceType::Void, &[flags]);
    }
    let args = [flags, scope(body, memory)?];
    body.call(&format!("{team}_barrier"), vec![UINT, INT], SourceType::Void, &args)
}

impl Body<'_, '_, '_> {
    /// What the built-ins of a scope of execution begin with.
    pub(super) fn team(&self, scope: Id) -> Result<&'static str> {
        match Scope::from_u32(self.symbols.constants.bits(scope)? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => refuse!("only a work-group or a sub-group can meet"),
        }
    }

    fn scratch(&mut self, ty: Scalar) -> Value {
        let slot = SlotData { name: String::new(), size: ty.bytes().into(), align: ty.bytes(), loc: self.code.loc };
        let slot = self.code.function.slots.push(slot);
        self.code.function.fixed(Scalar::Ptr, ValueDef::SlotAddress(slot))
    }
}
