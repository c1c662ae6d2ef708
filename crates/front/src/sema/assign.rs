//! Assignment, in its simple and compound forms and as `++` and `--`.

use clarify_report::Rule;

use super::Sema;
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::{AddressSpace, Opaque, Type, TypeKind};
use crate::{Extension, Span};

impl Sema<'_> {
    pub fn assign(&mut self, place: ExprId, value: ExprId) -> ExprId {
        let span = self.span(place).to(self.span(value));
        if !self.is_assignable(place) {
            return self.poison(span);
        }
        let value = self.convert(value, self.ty(place));
        self.new_value(ExprKind::Assign { place, value }, self.ty(place), span)
    }

    /// `place op= value`, where `at` is the operator.
    pub fn update(&mut self, op: BinaryOp, place: ExprId, value: ExprId, at: Span) -> ExprId {
        let span = self.span(place).to(at).to(self.span(value));
        self.read_modify_write(op, place, value, false, span)
    }

    /// `++` or `--`.
    pub fn step(&mut self, op: BinaryOp, place: ExprId, postfix: bool, span: Span) -> ExprId {
        if !matches!(
            self.kind_of(place),
            TypeKind::Scalar(_) | TypeKind::Vector(..) | TypeKind::Pointer(_) | TypeKind::Error
        ) {
            return self.bad_operand(place, span);
        }
        let one = self.int(1, Type::CHAR, span);
        self.read_modify_write(op, place, one, postfix, span)
    }

    fn read_modify_write(&mut self, op: BinaryOp, place: ExprId, value: ExprId, postfix: bool, span: Span) -> ExprId {
        let (ty, value) = (self.ty(place), self.value(value));
        if !self.is_assignable(place) || self.is_poison(value) {
            return self.poison(span);
        }
        let steps_pointer = matches!((op, self.kind(ty)), (BinaryOp::Add | BinaryOp::Sub, TypeKind::Pointer(_)))
            && self.is_integer(value);
        let computation = match steps_pointer {
            true => self.can_step(ty, span).then_some(ty),
            false => self.operation_type(op, place, value, span),
        };
        let Some(computation) = computation else { return self.poison(span) };
        if self.is_vector(computation) && computation != ty {
            return self.reject(self.mismatch(value, ty, span));
        }
        let value = if steps_pointer { self.promoted(value) } else { self.numeric(value, computation) };
        let contract = self.contracts(computation);
        self.new_value(ExprKind::Update { op, place, value, computation, postfix, contract }, ty, span)
    }

    /// Reports why a place cannot be written, if it cannot.
    fn is_assignable(&mut self, place: ExprId) -> bool {
        let (ty, span) = (self.ty(place), self.span(place));
        let reason = match (self.tree[place].place, self.kind(ty)) {
            (_, TypeKind::Error) => return false,
            (_, TypeKind::Image(..) | TypeKind::Pipe(..) | TypeKind::Opaque(Opaque::Sampler)) => {
                self.error(Rule::OpaqueTypeMisuse, span, format!("{} cannot be assigned to", self.spell(ty)));
                return false;
            }
            (None, _) => "it is a value, not an object",
            (_, TypeKind::Array(..)) => "it is an array",
            (_, TypeKind::Block(_)) => "it is a block",
            (_, TypeKind::Atomic(_)) => "it is atomic, so it takes `atomic_store` or `atomic_init`",
            (Some(quals), _) if quals.space == AddressSpace::Constant => "it is in `constant` memory",
            (Some(quals), _) if quals.is_const => "it is `const`",
            _ if self.tree.types.layout(ty).is_none() => "it has no size",
            _ if self.fields(ty).iter().any(|field| field.quals.is_const) => "it has a `const` member",
            _ if self.repeats_component(place) => "it names a component twice",
            _ => {
                self.touch_half(place);
                self.check_narrow_store(place);
                return true;
            }
        };
        self.invalid(span, format!("this cannot be assigned to: {reason}"));
        false
    }

    fn repeats_component(&self, place: ExprId) -> bool {
        let ExprKind::Swizzle { components, .. } = self.tree[place].kind else { return false };
        components.iter().fold(0u16, |seen, index| seen | 1 << index).count_ones() as usize != components.len()
    }

    /// OpenCL 1.0 needs an extension to store less than 32 bits into an array, a struct or through a pointer.
    fn check_narrow_store(&mut self, place: ExprId) {
        let object = match self.tree[place].kind {
            ExprKind::Swizzle { vector, .. } | ExprKind::Component { vector, .. } => vector,
            _ => place,
        };
        let is_in_memory = matches!(self.tree[object].kind, ExprKind::Deref(_) | ExprKind::Member { .. });
        let ty = self.ty(place);
        if is_in_memory && self.tree.types.size(ty) < 4 {
            let what = format!("*({} *)p = x", self.tree.types.spell(ty));
            self.require(&[Extension::ByteAddressableStore.into()], &what, self.span(place));
        }
    }
}
