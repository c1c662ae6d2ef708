//! What some built-ins ask of their arguments beyond what a signature can say.

use super::Sema;
use crate::tree::ExprId;
use crate::types::{AddressSpace, SignatureId, Type, TypeKind};
use crate::{Feature, Span};

/// `memory_order_acquire` to `memory_order_acq_rel`.
const ACQUIRE_RELEASE: std::ops::RangeInclusive<i128> = 2..=4;

impl Sema<'_> {
    /// The arguments are values, not yet converted.
    pub(super) fn check_builtin_arguments(&mut self, name: &str, params: &[Type], args: &[ExprId], span: Span) {
        let (fixed, extra) = args.split_at(params.len());
        let (Some(&first), Some(&last)) = (fixed.first(), fixed.last()) else { return };
        match (self.kind_of(first), self.kind_of(last)) {
            (TypeKind::Pipe(packet, _), TypeKind::Pointer(pointee)) if pointee.ty != packet => {
                let message = format!("this pipe carries {}, not {}", self.spell(packet), self.spell(pointee.ty));
                self.invalid(self.span(last), message);
            }
            (_, TypeKind::Block(block)) => {
                self.check_child_kernel(block, (name == "enqueue_kernel").then_some(extra), span)
            }
            _ if let Some(operation) = name.strip_prefix("atomic_").and_then(|it| it.strip_suffix("_explicit")) => {
                self.check_orders(operation, args);
            }
            _ => {}
        }
    }

    fn check_child_kernel(&mut self, block: SignatureId, sizes: Option<&[ExprId]>, span: Span) {
        let types = &self.tree.types;
        let params = &types.signature(block).params;
        let is_local = |&param: &Type| types.pointee(param).is_some_and(|it| it.quals.space == AddressSpace::Local);
        if !params.iter().all(is_local) {
            self.invalid(span, "a block that runs as a kernel can only take pointers to `local` memory");
        } else if sizes.is_some_and(|sizes| sizes.len() != params.len() || !sizes.iter().all(|&it| self.is_integer(it)))
        {
            self.invalid(span, "`enqueue_kernel` needs one integer size for each parameter of its block");
        }
    }

    /// Every device takes the acquire and release orders in a fence, but not in an operation.
    fn check_orders(&mut self, operation: &str, args: &[ExprId]) {
        let (first, count) = match operation {
            "load" | "flag_clear" | "flag_test_and_set" => (1, 1),
            "compare_exchange_strong" | "compare_exchange_weak" => (3, 2),
            _ => (2, 1),
        };
        let synchronises =
            |order: &&ExprId| self.try_integer(**order).is_some_and(|it| ACQUIRE_RELEASE.contains(&it.0));
        if let Some(&order) = args.iter().skip(first).take(count).find(synchronises) {
            self.require(
                &[Feature::AtomicOrderAcqRel.into()],
                &format!("atomic_{operation}_explicit"),
                self.span(order),
            );
        }
    }
}
