//! Remainders that permute an id, as in a cyclic shift, a periodic boundary, a diagonal order or a multiplicative hash.
//!
//! They are no sums. But they differ just where the id does, so they can tell work-items apart in its place.

use clarify_ir::{BinaryOp, CastOp, Op, Value};
use smallvec::SmallVec;

use crate::form::Form;
use crate::scope::{Evaluator, Scope};
use crate::variable::Variable;

/// `whole % modulus`, where `whole` is a sum of ids and their digits.
#[derive(Clone, PartialEq, Eq)]
pub struct Remainder {
    whole: Form,
    modulus: i128,
}

impl Evaluator<'_> {
    /// What `operand op number` is, if it is one.
    pub(crate) fn remainder(
        &mut self,
        scope: &mut Scope,
        operand: Value,
        op: BinaryOp,
        number: i128,
    ) -> Option<Remainder> {
        let modulus = Some(if op == BinaryOp::And { number + 1 } else { number }).filter(|&it| it > 1)?;
        let whole = match op {
            BinaryOp::And | BinaryOp::RemU if modulus.count_ones() == 1 => self.low_bits(scope, operand, modulus),
            BinaryOp::RemU => self.exact(scope, operand, false),
            BinaryOp::RemS => Some(self.exact(scope, operand, true)).filter(|it| self.hull(scope, it).low >= 0)?,
            _ => return None,
        };
        whole.terms.iter().all(|term| term.0.id().is_some()).then_some(Remainder { whole, modulus })
    }

    /// A form that agrees with an integer below a power of two, also if it has wrapped and then been widened.
    fn low_bits(&mut self, scope: &mut Scope, value: Value, modulus: i128) -> Form {
        let function = &self.kernel.function;
        let widening =
            function.defining_inst(value).filter(|it| matches!(it.op, Op::Cast(CastOp::Zext | CastOp::Sext)));
        let narrow = widening.map(|it| it.args[0]).filter(|&it| modulus <= 1 << function.ty(it).bits());
        self.form(scope, narrow.unwrap_or(value))
    }

    /// The digits that a variable of `form` permutes for all work-items of both scopes, each with that variable.
    pub(crate) fn permuted_digits(&self, form: &Form, [a, b]: [&Scope; 2]) -> SmallVec<[(Variable, Variable); 3]> {
        let (mut permuted, mut shifting) = (SmallVec::<[(Variable, _); 3]>::new(), SmallVec::<[_; 3]>::new());
        for &(variable, _) in &form.terms {
            let Variable::Opaque(value, _) = variable else { continue };
            let common = a.remainders.get(&value).filter(|&it| b.remainders.get(&value) == Some(it));
            let Some(Remainder { whole, modulus }) = common else { continue };
            let is_permuted = |&&(digit, factor): &&(Variable, i128)| {
                let is_spare =
                    [digit, Variable::Global(digit.dimension().unwrap_or(0))].map(|it| form.factor(it)) == [0; 2];
                let values = self.interval(a, digit).union(self.interval(b, digit));
                is_spare && values.high - values.low < *modulus && num_integer::gcd(factor, *modulus) == 1
            };
            if let Some(&(digit, _)) = whole.terms.iter().find(is_permuted) {
                permuted.push((digit, variable));
                shifting.extend(whole.terms.iter().filter(|term| term.0 != digit).map(|term| term.0.dimension()));
            }
        }
        // The other terms shift the permutation, so they must tell work-items apart themselves.
        permuted.retain(|(digit, _)| !shifting.contains(&digit.dimension()));
        permuted
    }
}
