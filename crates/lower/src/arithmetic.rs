//! Operators on numbers and pointers.

use clarify_front::Span;
use clarify_front::tree::{self, ExprId, ExprKind};
use clarify_front::types::{Scalar, Type as Source};
use itertools::izip;

use crate::body::Body;
use clarify_ir::{BinaryOp, CastOp, CompareOp, Mark, Op, Type, UnaryOp, Value, Values};

#[derive(Clone, Copy)]
pub struct Operation {
    pub op: tree::BinaryOp,
    /// Of both operands and the result.
    pub ty: Source,
    pub contract: bool,
    pub span: Span,
}

/// An operand. A product that a sum may take in unrounded is left as its factors.
pub enum Term {
    Plain(Values),
    Product(Values, Values),
}

impl Body<'_, '_> {
    /// The type of a number or of a vector's components. Pointers and handles compare as unsigned integers.
    pub fn component(&self, ty: Source) -> Scalar {
        self.tree.types.components(ty).map_or(Scalar::ULong, |(scalar, _)| scalar)
    }

    pub fn unary(&mut self, op: tree::UnaryOp, operand: ExprId, span: Span) -> Values {
        let (values, scalar) = (self.values(operand), self.component(self.tree[operand].ty));
        match op {
            tree::UnaryOp::Negate if can_overflow(scalar) => {
                let negated = |value| {
                    let zero = self.code.constant(self.code.function.ty(value), 0);
                    let result = self.counted_at(span, |body| body.negate(value));
                    let is_literal = matches!(self.tree[operand].kind, ExprKind::Int(_));
                    if is_literal { result } else { self.signed(Mark::Difference, result, [zero, value], span) }
                };
                values.into_iter().map(negated).collect()
            }
            tree::UnaryOp::Negate => self.counted_at(span, |body| body.negate_all(values)),
            tree::UnaryOp::Complement => {
                self.counted_at(span, |body| values.into_iter().map(|it| body.code.not(it)).collect())
            }
        }
    }

    fn negate_all(&mut self, values: Values) -> Values {
        values.into_iter().map(|value| self.negate(value)).collect()
    }

    fn negate(&mut self, value: Value) -> Value {
        let ty = self.code.function.ty(value);
        if ty.is_float() {
            self.code.unary(UnaryOp::Fneg, value)
        } else if let Some(bits) = self.code.function.as_const(value) {
            self.code.constant(ty, bits.wrapping_neg())
        } else {
            let zero = self.code.constant(ty, 0);
            self.code.binary(BinaryOp::Sub, zero, value)
        }
    }

    pub fn term(&mut self, id: ExprId, within: Operation) -> Term {
        let fuses = within.contract
            && matches!(within.op, tree::BinaryOp::Add | tree::BinaryOp::Sub)
            && self.component(within.ty).is_float();
        match self.tree[id].kind {
            ExprKind::Binary { op: tree::BinaryOp::Mul, lhs, rhs, contract: true } if fuses => {
                Term::Product(self.values(lhs), self.values(rhs))
            }
            _ => Term::Plain(self.values(id)),
        }
    }

    pub fn combine(&mut self, operation: Operation, lhs: Term, rhs: Term) -> Values {
        let signed = |body: &mut Self, values| match operation.op {
            tree::BinaryOp::Sub => body.negate_all(values),
            _ => values,
        };
        let (a, b, c) = match (lhs, rhs) {
            (Term::Plain(lhs), Term::Plain(rhs)) => {
                return izip!(lhs, rhs).map(|(a, b)| self.binary(operation, a, b)).collect();
            }
            (Term::Product(a, b), Term::Plain(c)) => (a, b, signed(self, c)),
            (Term::Product(a, b), Term::Product(c, d)) => {
                let product = Operation { op: tree::BinaryOp::Mul, ..operation };
                let rounded = izip!(c, d).map(|(c, d)| self.binary(product, c, d)).collect();
                (a, b, signed(self, rounded))
            }
            (Term::Plain(c), Term::Product(a, b)) => (signed(self, a), b, c),
        };
        self.arithmetic_at(operation.span, |Body { code, .. }| {
            izip!(a, b, c).map(|(a, b, c)| code.value(Op::MulAdd, &[a, b, c], code.function.ty(a))).collect()
        })
    }

    fn binary(&mut self, Operation { op, ty, span, .. }: Operation, a: Value, b: Value) -> Value {
        let scalar = self.component(ty);
        let op = binary_op(op, scalar);
        let result = match op {
            _ if op.is_division() => self.at(span, |code| code.binary(op, a, b)),
            _ if scalar.is_float() => self.arithmetic_at(span, |body| body.code.binary(op, a, b)),
            _ => self.counted_at(span, |body| body.code.binary(op, a, b)),
        };
        match op {
            _ if !can_overflow(scalar) => result,
            BinaryOp::Add => self.signed(Mark::Sum, result, [a, b], span),
            BinaryOp::Sub => self.signed(Mark::Difference, result, [a, b], span),
            BinaryOp::Mul => self.signed(Mark::Product, result, [a, b], span),
            _ => result,
        }
    }

    fn signed(&mut self, mark: Mark, result: Value, operands: [Value; 2], span: Span) -> Value {
        self.arithmetic_at(span, |body| body.mark(mark, result, &operands))
    }

    /// Gives 1 for a scalar and -1 for each component of a vector where it holds.
    pub fn comparison(&mut self, op: tree::CompareOp, lhs: ExprId, rhs: ExprId, result: Source, span: Span) -> Values {
        let (truths, ty) = (self.compare(op, lhs, rhs, span), self.flatten(result)[0]);
        let extend = if truths.len() == 1 { CastOp::Zext } else { CastOp::Sext };
        truths.into_iter().map(|truth| self.code.cast(extend, truth, ty)).collect()
    }

    /// Gives a `Bool` for each component.
    pub fn compare(&mut self, op: tree::CompareOp, lhs: ExprId, rhs: ExprId, span: Span) -> Values {
        let scalar = self.component(self.tree[lhs].ty);
        let (mut lhs, mut rhs) = (self.values(lhs), self.values(rhs));
        if matches!(op, tree::CompareOp::Gt | tree::CompareOp::Ge) {
            std::mem::swap(&mut lhs, &mut rhs);
        }
        let compare =
            |body: &mut Self| izip!(lhs, rhs).map(|(a, b)| body.code.compare(compare_op(op, scalar), a, b)).collect();
        if scalar.is_float() { self.arithmetic_at(span, compare) } else { self.counted_at(span, compare) }
    }

    /// An integer of any type, as an `i64`.
    pub fn index(&mut self, id: ExprId) -> Value {
        let value = self.scalar(id);
        self.convert_number(value, self.component(self.tree[id].ty), Scalar::Long)
    }

    fn element_size(&self, pointer: Source) -> u64 {
        self.tree.types.pointee(pointer).map_or(1, |pointee| self.tree.types.size(pointee.ty))
    }

    /// Moves a pointer of type `ty` by a number of elements.
    pub fn advance(&mut self, pointer: Value, ty: Source, index: Value, backwards: bool) -> Value {
        let index = if backwards { self.negate(index) } else { index };
        self.step(pointer, index, self.element_size(ty))
    }

    pub fn step(&mut self, pointer: Value, index: Value, size: u64) -> Value {
        if self.code.function.as_const(index) == Some(0) {
            return pointer;
        }
        let (index, scale) = match u32::try_from(size) {
            Ok(scale) => (index, scale),
            Err(_) => (self.code.binary_const(BinaryOp::Mul, index, size), 1),
        };
        self.code.offset(pointer, index, scale)
    }

    pub fn difference(&mut self, lhs: ExprId, rhs: ExprId, result: Source) -> Value {
        let size = self.element_size(self.tree[lhs].ty).max(1);
        let [lhs, rhs] = [self.scalar(lhs), self.scalar(rhs)].map(|p| self.code.cast(CastOp::Bitcast, p, Type::I64));
        let bytes = self.code.binary(BinaryOp::Sub, lhs, rhs);
        let elements = if size.is_power_of_two() {
            self.code.binary_const(BinaryOp::ShrS, bytes, size.ilog2().into())
        } else {
            self.code.binary_const(BinaryOp::DivS, bytes, size)
        };
        self.convert_number(elements, Scalar::Long, self.component(result))
    }
}

pub fn can_overflow(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Int | Scalar::Long)
}

/// The one of three forms that suits a type.
fn form<T>(scalar: Scalar, float: T, signed: T, unsigned: T) -> T {
    match scalar {
        _ if scalar.is_float() => float,
        _ if scalar.is_signed() => signed,
        _ => unsigned,
    }
}

fn binary_op(op: tree::BinaryOp, scalar: Scalar) -> BinaryOp {
    use BinaryOp::*;
    match op {
        tree::BinaryOp::Add => form(scalar, Fadd, Add, Add),
        tree::BinaryOp::Sub => form(scalar, Fsub, Sub, Sub),
        tree::BinaryOp::Mul => form(scalar, Fmul, Mul, Mul),
        tree::BinaryOp::Div => form(scalar, Fdiv, DivS, DivU),
        tree::BinaryOp::Rem if scalar.is_signed() => RemS,
        tree::BinaryOp::Rem => RemU,
        tree::BinaryOp::And => And,
        tree::BinaryOp::Or => Or,
        tree::BinaryOp::Xor => Xor,
        tree::BinaryOp::Shl => Shl,
        tree::BinaryOp::Shr if scalar.is_signed() => ShrS,
        tree::BinaryOp::Shr => ShrU,
    }
}

/// For `>` and `>=` the operands must be swapped.
pub fn compare_op(op: tree::CompareOp, scalar: Scalar) -> CompareOp {
    use CompareOp::*;
    match op {
        tree::CompareOp::Eq => form(scalar, Feq, Eq, Eq),
        tree::CompareOp::Ne => form(scalar, Fne, Ne, Ne),
        tree::CompareOp::Lt | tree::CompareOp::Gt => form(scalar, Flt, LtS, LtU),
        tree::CompareOp::Le | tree::CompareOp::Ge => form(scalar, Fle, LeS, LeU),
    }
}
