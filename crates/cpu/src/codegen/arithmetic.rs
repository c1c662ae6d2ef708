//! The pure operations, on scalars and vectors alike. None may trap or give poison, even in a lane that is not in use.

use clarify_ir::{BinaryOp, CastOp, CompareOp, GangOp, InstData, Op, Type, UnaryOp};

use super::emitter::{Emitter, Operand, Ty};
use crate::settings::has_mask_registers;

impl Emitter<'_> {
    pub fn arithmetic(&mut self, inst: &InstData, args: &[Operand]) -> Operand {
        match inst.op {
            Op::Unary(op) => self.unary_op(op, &args[0]),
            Op::Binary(op) if op.is_division() => self.division(op, inst, args),
            Op::Binary(op) => self.binary_op(op, &args[0], &args[1]),
            Op::Compare(op) => self.compare(predicate(op), &args[0], &args[1]),
            Op::Cast(op) => self.cast(op, &args[0], self.function.ty(inst.results[0])),
            Op::Gang(GangOp::Index) => self.convert("sext", &args[0], Type::I64),
            Op::Select => self.select(&args[0], &args[1], &args[2]),
            Op::Fma => self.intrinsic("fma", &[&args[0], &args[1], &args[2]]),
            // Left to LLVM, the rounding would depend on its effort.
            Op::MulAdd if clarify_jit::has_fma() && args[0].ty.element != Type::F16 => {
                self.intrinsic("fma", &[&args[0], &args[1], &args[2]])
            }
            Op::MulAdd => {
                let product = self.binary("fmul", &args[0], &args[1]);
                self.binary("fadd", &product, &args[2])
            }
            Op::Offset { scale } => self.moved(&args[0], &args[1], scale),
            other => unreachable!("{other:?} is no arithmetic"),
        }
    }

    fn unary_op(&mut self, op: UnaryOp, a: &Operand) -> Operand {
        let defined_for_zero = Operand::zero(Ty::scalar(Type::Bool));
        match op {
            UnaryOp::Fneg => Operand::new(a.ty, value!(self, "fneg {a}")),
            UnaryOp::Clz => self.intrinsic("ctlz", &[a, &defined_for_zero]),
            UnaryOp::Ctz => self.intrinsic("cttz", &[a, &defined_for_zero]),
            UnaryOp::ByteSwap if a.ty.element == Type::I8 => a.clone(),
            UnaryOp::ByteSwap => self.intrinsic("bswap", &[a]),
            UnaryOp::BitReverse => self.intrinsic("bitreverse", &[a]),
            UnaryOp::Popcount => self.intrinsic("ctpop", &[a]),
            UnaryOp::Rsqrt => self.inverse_root(a),
            UnaryOp::Ftrunc => self.intrinsic("trunc", &[a]),
            UnaryOp::Fabs | UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Rint => {
                self.intrinsic(&op.to_string(), &[a])
            }
        }
    }

    /// Where the machine has an estimate of 14 bits, one Newton step is much quicker than a root and a division.
    fn inverse_root(&mut self, x: &Operand) -> Operand {
        let is_single = x.ty.element == Type::F32;
        let one = self.constant(x.ty, if is_single { 1f32.to_bits().into() } else { 1f64.to_bits() });
        if !(is_single && has_mask_registers()) {
            let root = self.intrinsic("sqrt", &[x]);
            return self.binary("fdiv", &one, &root);
        }
        let estimate = self.estimate_inverse_root(x);
        let (root, minus) = (self.binary("fmul", x, &estimate), self.unary_op(UnaryOp::Fneg, &estimate));
        let error = self.intrinsic("fma", &[&root, &minus, &one]);
        let half = self.binary_const("fmul", &estimate, 0.5f32.to_bits().into());
        let refined = self.intrinsic("fma", &[&half, &error, &estimate]);
        // For zero and infinity the estimate is exact, and the step gives NaN.
        let is_special = self.compare("fcmp uno", &error, &error);
        self.select(&is_special, &estimate, &refined)
    }

    /// The same instruction serves every width, so that results do not depend on it.
    fn estimate_inverse_root(&mut self, x: &Operand) -> Operand {
        let (all, whole) = (self.splat(x), Ty::vector(Type::F32, 16));
        let lanes = all.ty.lanes.expect("it is a vector");
        let estimate = |first| {
            let part = self.shuffle(&all, &all, (first..first + 16).map(|lane| lane % lanes));
            let args = [&part, &Operand::zero(whole), &Operand::number(Type::I16, -1)];
            let call = self.call_of("x86.avx512.rsqrt14.ps.512", whole, &args);
            Operand::new(whole, self.define(&call))
        };
        let parts = (0..lanes).step_by(16).map(estimate).collect();
        let all = self.concatenate(parts);
        if x.ty.lanes.is_none() { self.lane(&all, 0) } else { self.shuffle(&all, &all, 0..lanes) }
    }

    pub fn binary_op(&mut self, op: BinaryOp, a: &Operand, b: &Operand) -> Operand {
        use BinaryOp::*;
        let intrinsic = match op {
            Add | Sub | Mul | And | Or | Xor | Fadd | Fsub | Fmul | Fdiv => return self.binary(&op.to_string(), a, b),
            Shl => return self.shift("shl", a, b),
            ShrS => return self.shift("ashr", a, b),
            ShrU => return self.shift("lshr", a, b),
            MulHiS | MulHiU => return self.high_product(a, b, op == MulHiS),
            DivS | DivU | RemS | RemU => unreachable!("no fold or atomic divides"),
            RotateLeft => return self.intrinsic("fshl", &[a, a, b]),
            MinS => "smin",
            MinU => "umin",
            MaxS => "smax",
            MaxU => "umax",
            AddSatS => "sadd.sat",
            AddSatU => "uadd.sat",
            SubSatS => "ssub.sat",
            SubSatU => "usub.sat",
            Fmin => "minnum",
            Fmax => "maxnum",
            CopySign => "copysign",
        };
        self.intrinsic(intrinsic, &[a, b])
    }

    fn shift(&mut self, opcode: &str, a: &Operand, count: &Operand) -> Operand {
        let count = self.binary_const("and", count, u64::from(a.ty.element.bits() - 1));
        self.binary(opcode, a, &count)
    }

    fn high_product(&mut self, a: &Operand, b: &Operand, signed: bool) -> Operand {
        let element = a.ty.element;
        let Some(double) = Type::int_with_bytes(element.bytes() * 2) else { return self.high_product64(a, b, signed) };
        let [a, b] = [a, b].map(|operand| self.convert(if signed { "sext" } else { "zext" }, operand, double));
        let product = self.binary("mul", &a, &b);
        let high = self.binary_const("lshr", &product, element.bits().into());
        self.convert("trunc", &high, element)
    }

    /// For vectors from four products of halves, which every SIMD unit has.
    fn high_product64(&mut self, a: &Operand, b: &Operand, signed: bool) -> Operand {
        if a.ty.lanes.is_none() {
            let [a, b] = [a, b].map(|factor| value!(self, "{} {factor} to i128", if signed { "sext" } else { "zext" }));
            let product = value!(self, "mul i128 {a}, {b}");
            let high = value!(self, "lshr i128 {product}, 64");
            return Operand::number(Type::I64, value!(self, "trunc i128 {high} to i64"));
        }
        let [a_low, b_low] = [a, b].map(|operand| self.binary_const("and", operand, u32::MAX.into()));
        let [a_high, b_high] = [a, b].map(|operand| self.binary_const("lshr", operand, 32));
        let product_plus_carry = |emitter: &mut Self, x: &Operand, y: &Operand, below: &Operand| {
            let product = emitter.binary("mul", x, y);
            let carry = emitter.binary_const("lshr", below, 32);
            emitter.binary("add", &product, &carry)
        };
        let lowest = self.binary("mul", &a_low, &b_low);
        let middle = product_plus_carry(self, &a_high, &b_low, &lowest);
        let middle_low = self.binary_const("shl", &middle, 32);
        let other_middle = product_plus_carry(self, &a_low, &b_high, &middle_low);
        let top = product_plus_carry(self, &a_high, &b_high, &middle);
        let carry = self.binary_const("lshr", &other_middle, 32);
        let mut high = self.binary("add", &top, &carry);
        for (negative, other) in [(a, b), (b, a)].into_iter().filter(|_| signed) {
            let sign = self.binary_const("ashr", negative, 63);
            let excess = self.binary("and", &sign, other);
            high = self.binary("sub", &high, &excess);
        }
        high
    }

    pub fn frozen(&mut self, a: &Operand) -> Operand {
        Operand::new(a.ty, value!(self, "freeze {a}"))
    }

    fn cast(&mut self, op: CastOp, a: &Operand, to: Type) -> Operand {
        let from = a.ty.element;
        match op {
            CastOp::Trunc | CastOp::Zext | CastOp::Sext => self.convert(&op.to_string(), a, to),
            CastOp::FloatResize if (from, to) == (Type::F64, Type::F16) => {
                let single = self.round_to_odd(a);
                self.convert("fptrunc", &single, to)
            }
            CastOp::FloatResize => self.convert(if to.bits() > from.bits() { "fpext" } else { "fptrunc" }, a, to),
            CastOp::SignedToFloat => self.convert("sitofp", a, to),
            CastOp::UnsignedToFloat => self.convert("uitofp", a, to),
            CastOp::FloatToSigned | CastOp::FloatToUnsigned => self.truncated(a, to, op == CastOp::FloatToSigned),
            CastOp::Bitcast if from == Type::Ptr => self.convert("ptrtoint", a, to),
            CastOp::Bitcast if to == Type::Ptr => self.convert("inttoptr", a, to),
            CastOp::Bitcast => self.convert("bitcast", a, to),
        }
    }

    /// Left to itself, LLVM converts a number that is out of range in one way in a scalar and in another in a vector.
    fn truncated(&mut self, real: &Operand, to: Type, signed: bool) -> Operand {
        let convert = |emitter: &mut Self, opcode, real: &Operand| {
            let number = emitter.convert(opcode, real, if to == Type::I64 { to } else { Type::I32 });
            emitter.frozen(&number)
        };
        if signed || to.bits() < 32 {
            let number = convert(self, "fptosi", real);
            return self.convert("trunc", &number, to);
        } else if to == Type::I64 || real.ty.element == Type::F16 || has_mask_registers() {
            return convert(self, "fptoui", real);
        }
        let bits = if real.ty.element == Type::F32 { 2f32.powi(31).to_bits().into() } else { 2f64.powi(31).to_bits() };
        let (half, excess) = (self.constant(real.ty, bits), self.binary_const("fsub", real, bits));
        let (is_small, small, large) =
            (self.compare("fcmp olt", real, &half), convert(self, "fptosi", real), convert(self, "fptosi", &excess));
        let large = self.binary_const("or", &large, 1 << 31);
        self.select(&is_small, &small, &large)
    }

    /// A `float` that rounds to the same `half` as this `double`: few machines convert in one step.
    fn round_to_odd(&mut self, double: &Operand) -> Operand {
        const LOST: u64 = (1 << 29) - 1;
        let bits = self.convert("bitcast", double, Type::I64);
        let lost = self.binary_const("and", &bits, LOST);
        let sticky = self.binary_const("add", &lost, LOST);
        let marked = self.binary("or", &bits, &sticky);
        let kept = self.binary_const("and", &marked, !LOST);
        let exact = self.convert("bitcast", &kept, Type::F64);
        self.convert("fptrunc", &exact, Type::F32)
    }
}

fn predicate(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Eq => "icmp eq",
        CompareOp::Ne => "icmp ne",
        CompareOp::LtS => "icmp slt",
        CompareOp::LeS => "icmp sle",
        CompareOp::LtU => "icmp ult",
        CompareOp::LeU => "icmp ule",
        CompareOp::Feq => "fcmp oeq",
        CompareOp::Fne => "fcmp une",
        CompareOp::Flt => "fcmp olt",
        CompareOp::Fle => "fcmp ole",
        CompareOp::Unordered => "fcmp uno",
    }
}
