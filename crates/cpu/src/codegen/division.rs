//! Division of integers, which no SIMD unit has. None may trap, even in a lane that is not in use.

use clarify_ir::{BinaryOp, InstData, Type};

use super::emitter::{Emitter, Operand};

impl Emitter<'_> {
    pub fn division(&mut self, op: BinaryOp, inst: &InstData, args: &[Operand]) -> Operand {
        let (a, b, signed) = (&args[0], &args[1], matches!(op, BinaryOp::DivS | BinaryOp::RemS));
        let remainder = matches!(op, BinaryOp::RemS | BinaryOp::RemU);
        let opcode = format!("{}{}", if signed { 's' } else { 'u' }, if remainder { "rem" } else { "div" });
        if self.function.as_signed(inst.args[1]).is_some_and(|divisor| divisor != 0 && divisor != -1) {
            return self.binary(&opcode, a, b);
        } else if a.ty.lanes.is_none() {
            let b = self.harmless_divisor(a, b, signed);
            return self.binary(&opcode, a, &b);
        }
        let key = (a.name.clone(), b.name.clone(), signed);
        if !self.at_hand.quotients.contains_key(&key) {
            let divisor = self.narrowest(inst.args[1]);
            let results = self.divide_vectors(a, &divisor, signed);
            self.at_hand.quotients.insert(key.clone(), results);
        }
        let (quotient, rest) = &self.at_hand.quotients[&key];
        if remainder { rest } else { quotient }.clone()
    }

    /// Gives the quotient and the remainder. `b` is a scalar if it is uniform.
    fn divide_vectors(&mut self, a: &Operand, b: &Operand, signed: bool) -> (Operand, Operand) {
        let divisors = self.splat(b);
        let in_general = |emitter: &mut Self| {
            let b = emitter.harmless_divisor(a, &divisors, signed);
            let quotient = match a.ty.element {
                Type::I64 => emitter.binary(if signed { "sdiv" } else { "udiv" }, a, &b),
                _ => emitter.divide_as_reals(a, &b, signed),
            };
            vec![emitter.remainder(a, &b, &quotient), quotient]
        };
        let mut results = match a.ty.element {
            // Most are sizes and indices.
            Type::I64 => {
                let both = self.binary("or", a, &divisors);
                let is_short = self.compare_const("icmp ult", &both, 1 << 31);
                let are_short = self.all(&is_short);
                let in_words = |emitter: &mut Self| {
                    let [a, b] = [a, b].map(|operand| emitter.convert("trunc", operand, Type::I32));
                    let (quotient, rest) = emitter.divide_vectors(&a, &b, true);
                    [rest, quotient].map(|result| emitter.convert("zext", &result, Type::I64)).to_vec()
                };
                self.usually(Some(are_short), in_words, in_general)
            }
            Type::I32 if b.ty.lanes.is_none() => self.divide_by_uniform(a, b, signed),
            _ => in_general(self),
        };
        (results.remove(1), results.remove(0))
    }

    fn remainder(&mut self, a: &Operand, b: &Operand, quotient: &Operand) -> Operand {
        let whole = self.binary("mul", quotient, b);
        self.binary("sub", a, &whole)
    }

    /// With bits to spare, truncating the quotient of two floating-point numbers is exact.
    fn divide_as_reals(&mut self, a: &Operand, b: &Operand, signed: bool) -> Operand {
        let real = if a.ty.element == Type::I32 { Type::F64 } else { Type::F32 };
        let (to_real, to_int) = if signed { ("sitofp", "fptosi") } else { ("uitofp", "fptoui") };
        let [dividend, divisor] = [a, b].map(|operand| self.convert(to_real, operand, real));
        let exact = self.binary("fdiv", &dividend, &divisor);
        self.convert(to_int, &exact, a.ty.element)
    }

    /// Multiplies by a reciprocal that is too large by a part in 2^40. That outweighs the roundings, and yet carries no
    /// quotient of 32-bit numbers over the next integer. Gives the remainder and the quotient.
    fn divide_by_uniform(&mut self, a: &Operand, b: &Operand, signed: bool) -> Vec<Operand> {
        let b = self.frozen(b);
        let (is_zero, one) = (self.compare_const("icmp eq", &b, 0), self.constant(b.ty, 1));
        let b = self.select(&is_zero, &one, &b);
        let (to_real, to_int) = if signed { ("sitofp", "fptosi") } else { ("uitofp", "fptoui") };
        let [dividend, divisor] = [a, &b].map(|operand| self.convert(to_real, operand, Type::F64));
        let above_one = self.constant(divisor.ty, (1.0 + 0.5f64.powi(40)).to_bits());
        let reciprocal = self.binary("fdiv", &above_one, &divisor);
        let reciprocal = self.splat(&reciprocal);
        let product = self.binary("fmul", &dividend, &reciprocal);
        let mut quotient = self.convert(to_int, &product, Type::I32);
        let b = self.splat(&b);
        if signed {
            // Only the least value divided by -1 is out of range.
            let (negates, negated) =
                (self.compare_const("icmp eq", &b, u64::MAX), self.binary("sub", &Operand::zero(a.ty), a));
            quotient = self.select(&negates, &negated, &quotient);
        }
        vec![self.remainder(a, &b, &quotient), quotient]
    }

    fn harmless_divisor(&mut self, a: &Operand, b: &Operand, signed: bool) -> Operand {
        let b = self.frozen(b);
        let mut traps = self.compare_const("icmp eq", &b, 0);
        if signed {
            let of_least = self.compare_const("icmp eq", a, 1 << (a.ty.element.bits() - 1));
            let by_minus_one = self.compare_const("icmp eq", &b, u64::MAX);
            let overflows = self.binary("and", &of_least, &by_minus_one);
            traps = self.binary("or", &traps, &overflows);
        }
        let one = self.constant(b.ty, 1);
        self.select(&traps, &one, &b)
    }
}
