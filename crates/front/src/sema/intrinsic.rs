//! Built-ins that no table of signatures can describe.

use super::{Sema, predeclared};
use crate::builtins::type_needs;
use crate::syntax::Name;
use crate::tree::{ExprId, ExprKind};
use crate::types::{AddressSpace, Qualifiers, Type};
use crate::{Feature, Span};

impl Sema<'_> {
    /// `None` if the name is not one of these. The arguments are values.
    pub(super) fn intrinsic(&mut self, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
        let text = self.text(name.symbol);
        if let Some(stem) = text.strip_prefix("__builtin_") {
            return Some(self.vendor_builtin(name, stem, args, span));
        }
        // The standard macros for infinity and NaN are made of these.
        if let Some(stem) = text.strip_prefix("__clarify_") {
            return self.translate(stem, args, span);
        }
        let &[arg] = args else { return None };
        match text.split_once('_')? {
            ("as", ty) => {
                let to = predeclared::named(ty, &mut self.tree.types)?.ty;
                self.tree.types.components(to)?;
                let of_argument = type_needs(self.ty(arg), &self.tree.types);
                let mut needs = type_needs(to, &self.tree.types);
                needs.retain(|need| !of_argument.contains(need));
                self.require(&needs, text, name.span);
                Some(self.reinterpret(arg, to, span))
            }
            ("to", space @ ("global" | "local" | "private")) => {
                Some(self.narrow_pointer(text, space.parse().ok()?, arg, span))
            }
            _ => None,
        }
    }

    /// `to_global` and its kin, called on `void` pointers.
    fn narrow_pointer(&mut self, name: &str, space: AddressSpace, pointer: ExprId, span: Span) -> ExprId {
        if !self.require(&[Feature::GenericAddressSpace.into()], name, span) || self.is_poison(pointer) {
            return self.poison(span);
        }
        let Some(pointee) = self.tree.types.pointee(self.ty(pointer)) else {
            return self.fail(span, format!("`{name}` takes a pointer"));
        };
        let [generic, named] = [AddressSpace::Generic, space].map(|space| self.pointer_into(Type::VOID, space));
        let (args, builtin) = ([self.convert(pointer, generic)].into(), self.builtin(name, [generic].into(), named));
        let call = self.new_value(ExprKind::BuiltinCall { builtin, args }, named, span);
        let result = self.tree.types.pointer_to(pointee.ty.qualified(Qualifiers { space, ..pointee.quals }));
        self.coerce(call, result)
    }

    pub(super) fn pointer_into(&mut self, pointee: Type, space: AddressSpace) -> Type {
        self.tree.types.pointer_to(pointee.qualified(Qualifiers::in_space(space)))
    }
}
