//! What a kernel's signature must be for the host to call it.

use clarify_report::Rule;

use super::Sema;
use crate::syntax::{Param, Spelling, TagKind};
use crate::tree::{Function, Linkage};
use crate::types::{AddressSpace, Opaque, QualType, Type, TypeKind};
use crate::{Diagnostic, Version};

impl Sema<'_> {
    pub(super) fn check_kernel(&mut self, kernel: &Function, params: &[Param]) {
        if ![Type::VOID, Type::ERROR].contains(&kernel.result) {
            self.invalid(kernel.span, "a kernel must return `void`");
        }
        if kernel.linkage == Linkage::Internal {
            self.invalid(kernel.span, "a kernel cannot be `static`");
        }
        for param in params {
            if self.pointees(self.tree[param.variable].ty).count() > 1 {
                self.needs.insert(Version::V2_0.into());
            }
            if let Some(fault) = self.argument_fault(param) {
                self.report(fault);
                // Where it was meant to point is unknown, so its uses cannot be judged.
                if self.tree.types.pointee(self.tree[param.variable].ty).is_some() {
                    self.spoil(param.variable);
                }
            }
        }
    }

    fn argument_fault(&self, param: &Param) -> Option<Diagnostic> {
        let variable = &self.tree[param.variable];
        let fault = |what: &str| {
            Diagnostic::error(Rule::KernelArgumentType, variable.span, format!("a kernel cannot take {what}"))
        };
        let is_unnamed = |it: QualType| matches!(it.quals.space, AddressSpace::Private | AddressSpace::Generic);
        Some(match self.kind(variable.ty) {
            TypeKind::Pointer(_) if self.pointees(variable.ty).any(is_unnamed) => {
                fault("a pointer to private memory, or to no named address space")
                    .with_help("add `global`, `constant` or `local`")
            }
            TypeKind::Pointer(pointee)
                if self.language.version() < Version::V2_0 && self.tree.types.pointee(pointee.ty).is_some() =>
            {
                fault("a pointer to a pointer before OpenCL C 2.0")
            }
            TypeKind::Opaque(Opaque::Event | Opaque::ClkEvent | Opaque::ReserveId) => fault(&self.spell(variable.ty)),
            kind => {
                let culprit = self.hidden_from_host(variable.ty, param.is_device_sized)?;
                let holder = if matches!(kind, TypeKind::Record(_)) { "a struct that holds " } else { "" };
                fault(&format!("{holder}{culprit}, whose size the host does not know"))
                    .with_help("use `uint` or `ulong`, in the host program too")
            }
        })
    }

    /// What a pointer points at, what that points at, and so on.
    fn pointees(&self, pointer: Type) -> impl Iterator<Item = QualType> {
        let types = &self.tree.types;
        std::iter::successors(types.pointee(pointer), |pointee| types.pointee(pointee.ty))
    }

    /// The type, in this one or being it, whose size depends on the device.
    pub(super) fn hidden_from_host(&self, ty: Type, is_device_sized: bool) -> Option<&'static str> {
        match self.tree.types.innermost_element(ty) {
            _ if is_device_sized => Some("`size_t`, `ptrdiff_t` or `intptr_t`"),
            Type::BOOL => Some("`bool`"),
            ty if let TypeKind::Record(record) = self.kind(ty) => self.unfit_for_host.get(&record).copied(),
            _ => None,
        }
    }

    pub(super) fn name_for_host(&self, param: &Param) -> String {
        let base = match (param.spelling, self.kind(param.base)) {
            (Spelling::Predeclared(name) | Spelling::Typedef(name), _) => self.text(name).to_owned(),
            (Spelling::Tag(TagKind::Enum, Some(tag)), _) => format!("enum {}", self.text(tag)),
            (_, TypeKind::Pipe(packet, _)) => self.tree.types.spell(packet),
            _ => self.tree.types.spell(param.base),
        };
        base + &"*".repeat(param.stars)
    }
}
