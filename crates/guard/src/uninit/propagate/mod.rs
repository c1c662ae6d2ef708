//! Computes each value's shadow beside it, and checks the shadows of conditions.

mod collective;
mod memory;
mod slots;

use clarify_ir::analysis::Cfg;
use clarify_ir::{
    BinaryOp, Block, Builder, CastOp, Check, CompareOp, Event, FuncRef, Function, Inst, InstData, Loc, Op, Slot,
    Terminator, Type, UnaryOp, Value, ValueDef, Values,
};
use cranelift_entity::{EntitySet, SecondaryMap};

use super::Context;
use super::origin::{Origin, Origins};
use super::taint::Taint;
use clarify_shadow::UNWRITTEN_EVENT;

#[derive(Clone, Copy)]
pub struct Shadow {
    pub bits: Value,
    pub origin: Value,
}

pub struct Shadower<'a> {
    pub id: FuncRef,
    pub context: Context<'a>,
    pub builder: Builder<'a>,
    pub shadows: SecondaryMap<Value, Option<Shadow>>,
    pub redeclared: EntitySet<Slot>,
    taint: &'a Taint,
    origins: &'a mut Origins,
}

pub fn add_shadows<'a>(
    function: &'a mut Function,
    id: FuncRef,
    context: Context<'a>,
    taint: &'a Taint,
    origins: &'a mut Origins,
) {
    let cfg = Cfg::new(function);
    let (entry, redeclared) = (function.entry, slots::redeclared(function, &cfg));
    let builder = Builder::new(function, entry);
    let mut shadower = Shadower { id, context, builder, shadows: SecondaryMap::new(), redeclared, taint, origins };
    let mut carried = SecondaryMap::<Block, Vec<bool>>::new();
    for &block in &cfg.order {
        let function = &mut *shadower.builder.function;
        for param in function.blocks[block].params.clone() {
            carried[block].push(taint.holds(id, param));
            if taint.holds(id, param) {
                let [bits, origin] = [function.ty(param).as_int(), Type::I32].map(|ty| function.add_param(block, ty));
                shadower.shadows[param] = Some(Shadow { bits, origin });
            }
        }
    }
    for &block in &cfg.order {
        let data = &mut shadower.builder.function.blocks[block];
        let (insts, terminator) = (std::mem::take(&mut data.insts), data.terminator.clone());
        shadower.builder.block = block;
        if block == entry {
            shadower.blank_slots();
        }
        insts.into_iter().for_each(|inst| shadower.instruction(inst));
        shadower.terminate(terminator, &carried);
    }
    let function = shadower.builder.function;
    let more: Vec<Type> = shadow_types(&function.results, &taint.signatures[&id].results).collect();
    function.results.extend(more);
    function.resolve_aliases();
}

fn shadow_types(types: &[Type], flags: &[bool]) -> impl Iterator<Item = Type> {
    types.iter().zip(flags).filter(|(_, flag)| **flag).flat_map(|(ty, _)| [ty.as_int(), Type::I32])
}

impl Shadower<'_> {
    /// `None` if the value is sure to be written.
    pub fn shadow(&mut self, value: Value) -> Option<Shadow> {
        let function = &*self.builder.function;
        match function.def(value) {
            ValueDef::Unwritten(loc) if loc != Loc::NONE => {
                let bits = self.builder.constant(function.ty(value).as_int(), u64::MAX);
                Some(Shadow { bits, origin: self.origin(Origin::Variable(loc)) })
            }
            _ => self.shadows[function.resolve(value)],
        }
    }

    pub fn origin(&mut self, origin: Origin) -> Value {
        self.builder.constant(Type::I32, self.origins.number(origin).into())
    }

    pub fn bits(&mut self, value: Value) -> Value {
        let ty = self.builder.function.ty(value).as_int();
        self.shadow(value).map_or_else(|| self.builder.constant(ty, 0), |shadow| shadow.bits)
    }

    fn is_set(&mut self, bits: Value) -> Value {
        if self.builder.function.ty(bits) == Type::Bool {
            bits
        } else {
            self.builder.compare_const(CompareOp::Ne, bits, 0)
        }
    }

    /// A `Bool` shadow that is set if any bit of any of these is, with the origin of one such.
    pub fn any_of(&mut self, shadows: impl IntoIterator<Item = Shadow>) -> Option<Shadow> {
        let mut all: Option<Shadow> = None;
        for Shadow { bits, origin } in shadows {
            let bits = self.is_set(bits);
            all = Some(all.map_or(Shadow { bits, origin }, |earlier| Shadow {
                bits: self.builder.binary(BinaryOp::Or, earlier.bits, bits),
                origin: self.builder.select(bits, origin, earlier.origin),
            }));
        }
        all
    }

    pub fn any_in(&mut self, values: &[Value]) -> Option<Shadow> {
        let shadows: Vec<Shadow> = values.iter().filter_map(|&value| self.shadow(value)).collect();
        self.any_of(shadows)
    }

    pub fn check(&mut self, fault: Check, values: &[Value]) {
        if let Some(Shadow { bits, origin }) = self.any_in(values).filter(|_| self.builder.loc != Loc::NONE) {
            self.builder.inst(Op::Check(fault), &[bits, origin], &[]);
        }
    }

    /// The further operands for the values that are flagged.
    fn passed(&mut self, values: &[Value], flags: &[bool]) -> Values {
        let mut operands = Values::new();
        for (&value, _) in values.iter().zip(flags).filter(|(_, flag)| **flag) {
            let origin = self.shadow(value).map_or_else(|| self.builder.function.undef(Type::I32), |s| s.origin);
            operands.extend([self.bits(value), origin]);
        }
        operands
    }

    fn terminate(&mut self, mut terminator: Terminator, carried: &SecondaryMap<Block, Vec<bool>>) {
        match &mut terminator {
            Terminator::Branch { condition, loc, .. } => {
                self.builder.loc = *loc;
                self.check(Check::UnwrittenBranch, &[*condition]);
            }
            Terminator::Return(values) => values.extend(self.passed(values, &self.taint.signatures[&self.id].results)),
            Terminator::Jump(_) => {}
        }
        for edge in terminator.edges_mut() {
            edge.args.extend(self.passed(&edge.args, &carried[edge.target]));
        }
        self.builder.function.blocks[self.builder.block].terminator = terminator;
    }

    fn instruction(&mut self, inst: Inst) {
        let data = self.builder.function.insts[inst].clone();
        self.builder.loc = data.loc;
        match data.op {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => return self.access(inst, &data, access),
            Op::Call(callee) if self.taint.signatures.contains_key(&callee) => return self.call(&data, callee),
            Op::Call(callee) if self.context.printers.contains(&callee) => {
                self.check(Check::UnwrittenPrinted, &data.args);
                return self.builder.keep(inst);
            }
            Op::Collective(collective) => return self.collective(inst, &data, collective),
            op if op.is_declaration() => return self.declare(data.args[0]),
            Op::Binary(op) if op.is_division() => self.divide(inst, data.args[1]),
            Op::Observe { event: Event::Wait, .. } => self.wait(inst, data.args[0]),
            _ => self.builder.keep(inst),
        }
        if data.results.first().is_some_and(|&result| self.taint.holds(self.id, result))
            && let Some(any) = self.any_in(&data.args)
        {
            for &result in &data.results {
                self.shadows[result] = Some(self.derive(&data, self.builder.function.ty(result).as_int(), any));
            }
        }
    }

    /// An unwritten divisor that happens to be 0 is no division by zero as well. Dividing by 1 gives the same result.
    fn divide(&mut self, division: Inst, divisor: Value) {
        if let Some(unwritten) = self.any_in(&[divisor]) {
            let is_zero = self.builder.compare_const(CompareOp::Eq, divisor, 0);
            let by_chance = self.builder.binary(BinaryOp::And, unwritten.bits, is_zero);
            let one = self.builder.constant(self.builder.function.ty(divisor), 1);
            self.builder.function.insts[division].args[1] = self.builder.select(by_chance, one, divisor);
        }
        self.builder.keep(division);
    }

    /// The check of asynchronous copies reports an unwritten event, whatever it happens to hold.
    fn wait(&mut self, wait: Inst, event: Value) {
        if let Some(unwritten) = self.any_in(&[event]) {
            let marked = self.builder.constant(Type::I64, UNWRITTEN_EVENT);
            self.builder.function.insts[wait].args[0] = self.builder.select(unwritten.bits, marked, event);
        }
        self.builder.keep(wait);
    }

    fn call(&mut self, call: &InstData, callee: FuncRef) {
        let signature = &self.taint.signatures[&callee];
        let args = [&call.args[..], &self.passed(&call.args, &signature.params)].concat();
        let own = self.builder.function.types(&call.results);
        let types: Vec<Type> = own.iter().copied().chain(shadow_types(&own, &signature.results)).collect();
        let results = self.builder.values(call.op, &args, &types);
        let mut shadows = results[own.len()..].chunks(2).map(|pair| Shadow { bits: pair[0], origin: pair[1] });
        for ((&old, &new), &flag) in call.results.iter().zip(&results).zip(&signature.results) {
            self.builder.function.replace(old, new);
            self.shadows[new] = if flag { shadows.next() } else { None };
        }
    }

    /// `any` says whether any operand has an unwritten bit.
    fn derive(&mut self, inst: &InstData, ty: Type, any: Shadow) -> Shadow {
        let bits: Values = inst.args.iter().map(|&arg| self.bits(arg)).collect();
        let bits = match inst.op {
            Op::Select => return self.select(inst, ty),
            Op::Cast(CastOp::Bitcast) | Op::Unary(UnaryOp::Fneg | UnaryOp::Fabs) => bits[0],
            Op::Cast(CastOp::Trunc | CastOp::Zext | CastOp::Sext)
            | Op::Unary(UnaryOp::ByteSwap | UnaryOp::BitReverse) => self.builder.value(inst.op, &bits, ty),
            Op::Binary(BinaryOp::Xor) => self.builder.binary(BinaryOp::Or, bits[0], bits[1]),
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)) => self.masked(op, &inst.args, &bits),
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::ShrS | BinaryOp::ShrU | BinaryOp::RotateLeft)) => {
                let (moved, count) = (self.builder.binary(op, bits[0], inst.args[1]), self.is_set(bits[1]));
                let count = self.builder.cast(CastOp::Sext, count, ty);
                self.builder.binary(BinaryOp::Or, moved, count)
            }
            Op::Compare(CompareOp::Eq | CompareOp::Ne) if self.builder.function.ty(inst.args[0]).is_int() => {
                let undecided = self.agree_where_written(&inst.args, &bits);
                self.builder.binary(BinaryOp::And, any.bits, undecided)
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => self.carried([bits[0], bits[1]]),
            Op::Binary(BinaryOp::Mul) => {
                let factors = [0, 1].map(|own| self.unless_times_zero(bits[own], inst.args[1 - own], bits[1 - own]));
                self.carried(factors)
            }
            _ => self.builder.cast(CastOp::Sext, any.bits, ty),
        };
        Shadow { bits, origin: any.origin }
    }

    /// Carries only go upwards.
    fn carried(&mut self, [a, b]: [Value; 2]) -> Value {
        let builder = &mut self.builder;
        let (either, zero) = (builder.binary(BinaryOp::Or, a, b), builder.constant(builder.function.ty(a), 0));
        let above = builder.binary(BinaryOp::Sub, zero, either);
        builder.binary(BinaryOp::Or, either, above)
    }

    /// A written factor of 0 is a mask too.
    fn unless_times_zero(&mut self, bits: Value, factor: Value, factor_bits: Value) -> Value {
        let builder = &mut self.builder;
        let possible = builder.binary(BinaryOp::Or, factor, factor_bits);
        let discards = builder.compare_const(CompareOp::Eq, possible, 0);
        builder.select(discards, possible, bits)
    }

    /// One written bit that differs decides a test for equality.
    fn agree_where_written(&mut self, args: &[Value], bits: &[Value]) -> Value {
        let builder = &mut self.builder;
        let [differing, unwritten] =
            [(BinaryOp::Xor, args), (BinaryOp::Or, bits)].map(|(op, of)| builder.binary(op, of[0], of[1]));
        let written = builder.not(unwritten);
        let deciding = builder.binary(BinaryOp::And, differing, written);
        builder.compare_const(CompareOp::Eq, deciding, 0)
    }

    /// A written 0 decides an `and`, and a written 1 an `or`.
    fn masked(&mut self, op: BinaryOp, args: &[Value], bits: &[Value]) -> Value {
        let builder = &mut self.builder;
        let [a_matters, b_matters] = [1, 0].map(|other| {
            let lets_through = if op == BinaryOp::And { args[other] } else { builder.not(args[other]) };
            let may_let_through = builder.binary(BinaryOp::Or, lets_through, bits[other]);
            builder.binary(BinaryOp::And, bits[1 - other], may_let_through)
        });
        builder.binary(BinaryOp::Or, a_matters, b_matters)
    }

    fn select(&mut self, inst: &InstData, ty: Type) -> Shadow {
        let (condition, arms) = (inst.args[0], self.passed(&inst.args[1..], &[true; 2]));
        let bits = self.builder.select(condition, arms[0], arms[2]);
        let origin = self.builder.select(condition, arms[1], arms[3]);
        let Some(doubt) = self.shadow(condition) else { return Shadow { bits, origin } };
        let all = self.builder.cast(CastOp::Sext, doubt.bits, ty);
        Shadow {
            bits: self.builder.binary(BinaryOp::Or, bits, all),
            origin: self.builder.select(doubt.bits, doubt.origin, origin),
        }
    }
}
