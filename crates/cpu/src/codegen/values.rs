//! Gives a value in the form that a use needs: a scalar, a vector, or a first lane with a test that the rest follow.

use clarify_guard::Object;
use clarify_ir::{BinaryOp, CastOp, GangOp, InstData, Op, Type, Value, ValueDef};

use super::emitter::{Emitter, Operand, Regular, Ty};
use crate::gang::Shape;
use crate::layout::memory_map::Record;
use crate::settings::{has_mask_registers, native_width};

/// Bounds the code that each use of a value made on demand may repeat.
const DEEPEST: u8 = 10;

impl Emitter<'_> {
    pub fn constant(&mut self, ty: Ty, bits: u64) -> Operand {
        let (element, scalar) = (ty.element, Ty::scalar(ty.element));
        if bits == 0 {
            return Operand::zero(ty);
        }
        let name = match element {
            Type::Bool => "true".to_owned(),
            Type::Ptr => format!("inttoptr (i64 {} to ptr)", bits as i64),
            float if float.is_float() => format!("bitcast (i{} {} to {scalar})", float.bits(), float.signed(bits)),
            int => int.signed(bits).to_string(),
        };
        if ty.lanes.is_none() {
            return Operand { known: (element == Type::Ptr).then_some(bits), ..Operand::new(ty, name) };
        }
        let first = self.define_once(format!("insertelement {ty} undef, {scalar} {name}, i32 0"));
        let picks = Operand::zero(ty.with(Type::I32));
        Operand::new(ty, self.define_once(format!("shufflevector {ty} {first}, {ty} undef, {picks}")))
    }

    pub fn splat(&mut self, scalar: &Operand) -> Operand {
        if scalar.ty.lanes.is_some() {
            return scalar.clone();
        }
        let ty = self.wide(scalar.ty.element);
        let first = value!(self, "insertelement {ty} undef, {scalar}, i32 0");
        Operand::new(ty, value!(self, "shufflevector {ty} {first}, {ty} undef, {}", Operand::zero(ty.with(Type::I32))))
    }

    pub fn stepping(&mut self, first: &Operand, stride: i64) -> Operand {
        let element = first.ty.element;
        if stride == 0 {
            return self.splat(first);
        }
        let steps = Operand::numbers(element.as_int(), (0..self.width).map(|lane| stride.wrapping_mul(lane.into())));
        if element == Type::Ptr {
            return self.moved(first, &steps, 1);
        }
        let all = self.splat(first);
        self.binary("add", &all, &steps)
    }

    pub fn held_type(&self, value: Value) -> Ty {
        let element = self.function.ty(value);
        if self.shapes.of(value).is_scalar() { Ty::scalar(element) } else { self.held_vector(element) }
    }

    /// Without mask registers, LLVM would pack and unpack a vector of `i1` at the edge of every block. With them, it
    /// aborts on a call that passes one of a single lane.
    pub fn held_vector(&self, element: Type) -> Ty {
        self.wide(if element == Type::Bool && (!has_mask_registers() || self.width == 1) { Type::I32 } else { element })
    }

    /// `ty` is one of the forms in which the value can be held.
    pub fn as_type(&mut self, value: Value, ty: Ty) -> Operand {
        match &self.defined[value] {
            _ if ty.lanes.is_none() => self.scalar(value),
            Some(held) if held.ty == ty => held.clone(),
            _ if ty.element == self.function.ty(value) => self.vector(value),
            _ => {
                let mask = self.narrowest(value);
                self.wide_mask(&mask)
            }
        }
    }

    pub fn hold(&mut self, value: Value, mut operand: Operand) {
        let held = self.held_type(value);
        if held.lanes.is_none() && operand.ty.lanes.is_some() {
            operand = self.lane(&operand, 0);
        }
        self.defined[value] = Some(match (operand.ty.element, held.element) {
            (own, wanted) if own == wanted => operand,
            (_, Type::Bool) => self.compare_const("icmp slt", &operand, 0),
            _ => {
                self.at_hand.vectors.insert(value, operand.clone());
                self.wide_mask(&operand)
            }
        });
    }

    /// A mask as it is held without mask registers. LLVM must not see through it, or it would go back to `i1`.
    fn wide_mask(&mut self, mask: &Operand) -> Operand {
        let wide = self.convert("sext", mask, Type::I32);
        if mask.ty.lanes.is_some_and(|lanes| lanes >= 4) { self.hidden(&wide) } else { self.splat(&wide) }
    }

    /// Whether a mask holds any lane.
    pub fn any_of(&mut self, mask: Value) -> Operand {
        let mut mask = match self.shapes.of(mask).is_uniform() {
            true => self.scalar(mask),
            false => self.as_type(mask, self.held_vector(Type::Bool)),
        };
        if mask.ty.element != Type::Bool {
            while let Some(half) = mask.ty.lanes.filter(|&lanes| lanes > native_width()).map(|lanes| lanes / 2) {
                let [low, high] = [0, half].map(|start| self.shuffle(&mask, &mask, start..start + half));
                mask = self.binary("or", &low, &high);
            }
            mask = self.compare_const("icmp slt", &mask, 0);
        }
        self.any(&mask)
    }

    /// The first lane's value.
    pub fn scalar(&mut self, value: Value) -> Operand {
        let ty = Ty::scalar(self.function.ty(value));
        match self.function.def(value) {
            ValueDef::Const(bits) => self.constant(ty, bits),
            ValueDef::Undef => Operand::zero(ty),
            ValueDef::GlobalAddress(global) => {
                self.record_word(self.plan.objects.number(Object::Global(global)), Record::Start, Type::Ptr)
            }
            _ if self.shapes.of(value).is_scalar() => self.defined[value].clone().expect("defined before its use"),
            _ => {
                let vector = self.vector(value);
                self.lane(&vector, 0)
            }
        }
    }

    pub fn vector(&mut self, value: Value) -> Operand {
        if let Some(vector) = self.at_hand.vectors.get(&value) {
            return vector.clone();
        }
        let ty = self.wide(self.function.ty(value));
        let vector = match (self.function.def(value), self.shapes.of(value), &self.defined[value]) {
            (ValueDef::Const(bits), ..) => self.constant(ty, bits),
            (_, Shape::Stride(stride), _) => {
                let first = self.scalar(value);
                self.stepping(&first, stride)
            }
            (_, _, Some(vector)) if vector.ty == ty => return vector.clone(),
            (_, _, Some(wide_mask)) => self.compare_const("icmp slt", &wide_mask.clone(), 0),
            _ => self.compute(self.function.defining_inst(value).expect("a result made on demand"), true),
        };
        self.at_hand.vectors.insert(value, vector.clone());
        vector
    }

    /// A scalar if the value is uniform.
    pub fn narrowest(&mut self, value: Value) -> Operand {
        if self.shapes.of(value).is_uniform() { self.scalar(value) } else { self.vector(value) }
    }

    /// Defines the result of a pure instruction, unless it is part of an address whose vector is seldom needed.
    pub fn define_pure(&mut self, inst: &InstData) {
        let result = inst.results[0];
        let shape = self.shapes.of(result);
        if matches!(shape, Shape::Likely(_)) && self.is_linear(inst) {
            let depth = 1 + inst.args.iter().map(|&arg| self.depth[arg]).max().unwrap_or(0);
            if depth <= DEEPEST {
                self.depth[result] = depth;
                if self.function.ty(result).bits() == 64 {
                    return;
                }
            }
        }
        let computed = self.compute(inst, !shape.is_scalar());
        self.hold(result, computed);
    }

    fn compute(&mut self, inst: &InstData, wide: bool) -> Operand {
        let mut operand = |(index, &arg): (usize, &Value)| match inst.op {
            _ if !wide => self.scalar(arg),
            Op::Offset { .. } => self.narrowest(arg),
            Op::Select if index == 0 => self.narrowest(arg),
            Op::Select | Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => {
                self.as_type(arg, self.held_vector(self.function.ty(arg)))
            }
            _ => self.vector(arg),
        };
        let args: Vec<Operand> = inst.args.iter().enumerate().map(&mut operand).collect();
        let result = self.arithmetic(inst, &args);
        self.shield(inst.op, result)
    }

    /// Whether the operation keeps lanes evenly spaced, or does so unless it wraps.
    fn is_linear(&self, inst: &InstData) -> bool {
        match inst.op {
            Op::Offset { .. } | Op::Gang(GangOp::Index) | Op::Binary(BinaryOp::Add | BinaryOp::Sub) => true,
            Op::Cast(op) => matches!(op, CastOp::Trunc | CastOp::Bitcast | CastOp::Sext | CastOp::Zext),
            Op::Binary(BinaryOp::Mul | BinaryOp::Shl) => self.function.as_const(inst.args[1]).is_some(),
            _ => false,
        }
    }

    /// The value's shape has a stride.
    pub fn regular(&mut self, value: Value) -> Regular {
        let Shape::Likely(stride) = self.shapes.of(value) else {
            return Regular { first: self.scalar(value), test: None, guessed: false };
        };
        if let Some(regular) = self.at_hand.regular.get(&value) {
            return regular.clone();
        }
        let regular = match self.function.defining_inst(value).filter(|_| self.depth[value] > 0) {
            Some(inst) => self.regular_result(inst, stride),
            None => self.compare_lanes(value, stride),
        };
        self.at_hand.regular.insert(value, regular.clone());
        regular
    }

    fn regular_result(&mut self, inst: &InstData, stride: i64) -> Regular {
        let (mut firsts, mut test, mut guessed) = (Vec::new(), None, false);
        for &arg in &inst.args {
            let regular = self.regular(arg);
            test = self.both(test, regular.test);
            guessed |= regular.guessed;
            firsts.push(regular.first);
        }
        if let Op::Cast(op @ (CastOp::Sext | CastOp::Zext)) = inst.op {
            let unwrapped = self.does_not_wrap(&firsts[0], stride, op == CastOp::Sext);
            test = self.both(test, unwrapped);
        }
        Regular { first: self.arithmetic(inst, &firsts), test, guessed }
    }

    fn does_not_wrap(&mut self, first: &Operand, stride: i64, signed: bool) -> Option<Operand> {
        let ones = first.ty.element.ones() as i64;
        let (least, greatest, kind) = if signed { (-1 - ones / 2, ones / 2, 's') } else { (0, ones, 'u') };
        Some(match stride * i64::from(self.width - 1) {
            0 => return None,
            span if span.abs() > ones => Operand::zero(Ty::scalar(Type::Bool)),
            span if span > 0 => self.compare_const(&format!("icmp {kind}le"), first, (greatest - span) as u64),
            span => self.compare_const(&format!("icmp {kind}ge"), first, (least - span) as u64),
        })
    }

    fn compare_lanes(&mut self, value: Value, stride: i64) -> Regular {
        let vector = self.vector(value);
        let first = self.lane(&vector, 0);
        let expected = self.stepping(&first, stride);
        let differ = self.compare("icmp ne", &vector, &expected);
        let irregular = self.any(&differ);
        Regular { first, test: Some(self.binary_const("xor", &irregular, 1)), guessed: true }
    }

    /// The lanes that perform an instruction, or `None` for all of them.
    pub fn mask_of(&mut self, inst: &InstData) -> Option<Operand> {
        inst.mask.filter(|&mask| !self.shapes.of(mask).is_uniform()).map(|mask| self.vector(mask))
    }

    pub fn lanes_of(&mut self, inst: &InstData) -> Operand {
        self.mask_of(inst).unwrap_or_else(|| self.constant(self.wide(Type::Bool), 1))
    }
}
