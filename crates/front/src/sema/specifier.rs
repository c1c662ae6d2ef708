//! From declaration specifiers to a type.

use clarify_report::Rule;

use super::Sema;
use crate::builtins::type_needs;
use crate::syntax::{Spelling, StorageClass, TypeSpecifiers, TypeWord, WrittenQualifiers, WrittenType};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Access, AddressSpace, Scalar, Type, TypeKind};
use crate::{Diagnostic, Feature, Span, Version};

impl Sema<'_> {
    pub fn storage_class(&mut self, storage: &mut Option<StorageClass>, class: StorageClass, span: Span) {
        match class {
            StorageClass::Auto | StorageClass::Register => {
                let error = Diagnostic::error(Rule::UnsupportedC99, span, format!("OpenCL C has no `{class}`"));
                return self.report(error.with_help("delete it").with_fix(span, ""));
            }
            StorageClass::Static => _ = self.require(&[Version::V1_2.into()], "static", span),
            StorageClass::Extern => _ = self.require(&[Version::V1_2.into()], "extern", span),
            StorageClass::Typedef => {}
        }
        if let Some(other) = storage.replace(class).filter(|&other| other != class) {
            self.invalid(span, format!("`{class}` cannot be combined with `{other}`"));
        }
    }

    pub fn address_space(&mut self, quals: &mut WrittenQualifiers, space: AddressSpace, span: Span) {
        if space == AddressSpace::Generic {
            self.require(&[Feature::GenericAddressSpace.into()], "generic", span);
        }
        self.place_in(quals, space, span);
    }

    fn place_in(&mut self, quals: &mut WrittenQualifiers, space: AddressSpace, span: Span) {
        if let Some(other) = quals.space.replace(space).filter(|&other| other != space) {
            self.invalid(span, format!("one type cannot be both `{other}` and `{space}`"));
        }
    }

    pub fn misplaced_access(&mut self, access: Access, span: Span) {
        let help = match access {
            Access::ReadOnly => "delete it; `const` is what makes other data read-only",
            _ => "delete it",
        };
        let message = format!("`{access}` applies only to images and pipes");
        self.report(
            Diagnostic::error(Rule::AccessQualifierOnNonImage, span, message).with_help(help).with_fix(span, ""),
        );
    }

    pub fn specified_type(&mut self, mut specifiers: TypeSpecifiers, span: Span) -> WrittenType {
        let mut written = match specifiers.named {
            _ if specifiers.has_unknown_word => Type::ERROR.into(),
            Some(named) => named,
            None => self.basic_type(&mut specifiers, span).into(),
        };
        if let Some(pipe) = specifiers.pipe {
            self.require(&[Feature::Pipes.into()], "pipe", pipe);
            written.ty = self.pipe_of(written.ty, pipe);
        }
        written.ty = self.with_access(written.ty, &specifiers);
        let added = specifiers.quals;
        if let Some(space) = added.space {
            self.place_in(&mut written.quals, space, span);
        }
        written.quals.is_const |= added.is_const;
        written.quals.is_volatile |= added.is_volatile;
        written.quals.is_restrict |= added.is_restrict;
        let may_be_restrict = matches!(
            self.kind(self.tree.types.innermost_element(written.ty)),
            TypeKind::Pointer(_) | TypeKind::Image(..) | TypeKind::Error
        );
        if added.is_restrict && !may_be_restrict {
            self.invalid(span, "`restrict` applies only to pointers, so it goes after the `*`");
        }
        written
    }

    fn pipe_of(&mut self, packet: Type, span: Span) -> Type {
        if packet == Type::ERROR || self.misuses_opaque(packet, "a pipe's packet", span) {
            return Type::ERROR;
        }
        if self.tree.types.layout(packet).is_none() {
            let message = format!("a pipe's packets need a size, and {} has none", self.spell(packet));
            return self.bad_type(Rule::InvalidSource, span, message);
        }
        self.tree.types.intern(TypeKind::Pipe(packet, Access::ReadOnly))
    }

    fn basic_type(&mut self, specifiers: &mut TypeSpecifiers, whole: Span) -> Type {
        use TypeWord::*;
        let span = specifiers.span;
        specifiers.words.sort_unstable();
        let (sign, rest) = match &specifiers.words[..] {
            [sign @ (Signed | Unsigned), rest @ ..] => (Some(*sign), rest),
            words => (None, words),
        };
        let scalar = match (sign, rest) {
            (None, []) => {
                self.invalid(whole, "this declaration names no type");
                return Type::ERROR;
            }
            (None, [Void]) => return Type::VOID,
            (None, [Bool]) => Scalar::Bool,
            (None, [Float]) => Scalar::Float,
            (None, [Double] | [Long, Double]) => Scalar::Double,
            (_, [Char]) => Scalar::Char,
            (_, [Short] | [Short, Int]) => Scalar::Short,
            (_, [] | [Int]) => Scalar::Int,
            (_, [Long] | [Long, Int] | [Long, Long] | [Long, Long, Int]) => Scalar::Long,
            _ => {
                self.invalid(span, "these words do not make a type");
                return Type::ERROR;
            }
        };
        if let [Long, Long | Double, ..] = rest {
            let message = format!("`long {scalar}` is reserved, and its size differs between compilers");
            self.report(Diagnostic::warning(Rule::ReservedName, span, message).with_help(format!("write `{scalar}`")));
        }
        let scalar = if sign == Some(Unsigned) { scalar.unsigned() } else { scalar };
        self.require(&type_needs(Type::scalar(scalar), &self.tree.types), scalar.into(), span);
        Type::scalar(scalar)
    }

    fn with_access(&mut self, ty: Type, specifiers: &TypeSpecifiers) -> Type {
        let is_new = specifiers.pipe.is_some() || matches!(specifiers.spelling, Spelling::Predeclared(_));
        match self.kind(ty) {
            TypeKind::Image(kind, fixed) => {
                let Some(access) = self.one_access((!is_new).then_some(fixed), &specifiers.access) else {
                    return Type::ERROR;
                };
                let image = self.tree.types.intern(TypeKind::Image(kind, access));
                if is_new {
                    self.require(&type_needs(image, &self.tree.types), &self.tree.types.spell(image), specifiers.span);
                }
                image
            }
            TypeKind::Pipe(packet, fixed) => {
                let Some(access) = self.one_access((!is_new).then_some(fixed), &specifiers.access) else {
                    return Type::ERROR;
                };
                if let Some(&(Access::ReadWrite, span)) = specifiers.access.first() {
                    self.error(Rule::InvalidAccessQualifier, span, "a kernel can read a pipe or write it, not both");
                    return Type::ERROR;
                }
                self.tree.types.intern(TypeKind::Pipe(packet, access))
            }
            TypeKind::Error => ty,
            _ => {
                specifiers.access.iter().for_each(|&(access, span)| self.misplaced_access(access, span));
                ty
            }
        }
    }

    /// `chosen` is the access that a typedef has fixed. Gives nothing after a conflict.
    fn one_access(&mut self, mut chosen: Option<Access>, written: &[(Access, Span)]) -> Option<Access> {
        for &(access, span) in written {
            match chosen {
                None => chosen = Some(access),
                Some(first) if first == access => {
                    let message = format!("this type is already `{access}`");
                    self.report(Diagnostic::warning(Rule::InvalidAccessQualifier, span, message).with_fix(span, ""));
                }
                Some(first) => {
                    let message = format!("this type is already `{first}`, so it cannot be `{access}`");
                    self.error(Rule::InvalidAccessQualifier, span, message);
                    return None;
                }
            }
        }
        Some(chosen.unwrap_or_default())
    }

    /// The type of an expression, for `typeof`.
    pub fn written_type_of(&self, expr: ExprId) -> WrittenType {
        let place = self.tree[expr].place.unwrap_or_default();
        let quals =
            WrittenQualifiers { is_const: place.is_const, is_volatile: place.is_volatile, ..Default::default() };
        WrittenType { quals, found_in: self.tree[expr].place.map(|place| place.space), ..self.ty(expr).into() }
    }

    /// The type that `__auto_type` takes from an initialiser, which becomes a value.
    pub fn deduced_type(&mut self, init: &mut ExprId) -> Type {
        *init = self.value(*init);
        self.ty(*init)
    }

    /// The type of an expression, with the alignment of the variable or member that it names.
    pub fn measured_type(&self, expr: ExprId) -> WrittenType {
        let align = match self.tree[expr].kind {
            ExprKind::Variable(variable) => Some(self.tree[variable].align),
            ExprKind::Member { place, field, .. } if let TypeKind::Record(record) = self.kind_of(place) => {
                Some(self.tree.types.record(record).fields[field as usize].align)
            }
            _ => None,
        };
        WrittenType { align: align.map(|align| align as u32), ..self.ty(expr).into() }
    }
}
