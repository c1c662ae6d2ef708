//! Structs, unions and enumerations.

use clarify_report::Rule;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Sema;
use super::scope::{Entity, Tag};
use crate::syntax::{Attributes, Declarator, Name, Specifiers, Spelling, TagKind, WrittenType};
use crate::tree::ExprId;
use crate::types::{AddressSpace, Field, Opaque, Packing, RecordId, Scalar, Type, TypeKind};
use crate::{Diagnostic, Span, Symbol, limits, with_stack};

/// A struct or union whose body is being read.
pub struct Members {
    record: RecordId,
    /// Each with the alignment that it asks for even in a packed record.
    fields: Vec<(Field, u64)>,
    names: FxHashMap<Symbol, Span>,
    last: Span,
}

/// An enumeration whose body is being read.
#[derive(Default)]
pub struct Enumeration {
    next: i128,
    least: i128,
    greatest: i128,
}

/// Field numbers, through anonymous members to a named one.
pub type FieldPath = SmallVec<[u32; 4]>;

impl Sema<'_> {
    /// `struct tag`, which declares a new type if it `stands_alone` or if none is visible.
    pub fn use_tag(&mut self, kind: TagKind, name: Name, stands_alone: bool) -> Type {
        let tags = &self.scopes.tags;
        match if stands_alone { tags.in_this_scope(name.symbol) } else { tags.visible(name.symbol) } {
            Some(old) if old.meaning.kind == kind => old.meaning.ty,
            Some(old) => {
                self.conflict(name, &format!("is the tag of a {}", old.meaning.kind), old.span);
                Type::ERROR
            }
            None => {
                let ty = if kind == TagKind::Enum { Type::UINT } else { self.new_record(kind, Some(name)).1 };
                self.scopes.tags.bind(name.symbol, Tag { kind, ty, is_defined: false }, name.span);
                ty
            }
        }
    }

    fn new_record(&mut self, kind: TagKind, tag: Option<Name>) -> (RecordId, Type) {
        let name = tag.map(|tag| self.text(tag.symbol).into());
        let record = self.tree.types.declare_record(name, kind == TagKind::Union);
        (record, self.tree.types.intern(TypeKind::Record(record)))
    }

    /// The incomplete type that a definition of this tag completes.
    fn declared_ahead(&mut self, kind: TagKind, name: Name) -> Option<Type> {
        self.check_reserved(name);
        let old = self.scopes.tags.in_this_scope(name.symbol)?;
        if old.meaning.is_defined || old.meaning.kind != kind {
            self.conflict(name, "is already the tag of another type", old.span);
            return None;
        }
        Some(old.meaning.ty)
    }

    pub fn begin_record(&mut self, kind: TagKind, tag: Option<Name>) -> Members {
        let (record, ty) = match tag.and_then(|tag| self.declared_ahead(kind, tag)) {
            Some(ty) if let TypeKind::Record(record) = self.kind(ty) => (record, ty),
            _ => self.new_record(kind, tag),
        };
        if let Some(tag) = tag {
            self.scopes.tags.bind(tag.symbol, Tag { kind, ty, is_defined: true }, tag.span);
        }
        Members { record, fields: Vec::new(), names: FxHashMap::default(), last: Span::default() }
    }

    pub fn member(&mut self, members: &mut Members, specifiers: &Specifiers, declarator: &Declarator) {
        self.forbid_storage(specifiers, "a member");
        let mut written = self.derive(specifiers, declarator);
        let Some(name) = declarator.name else { return };
        self.check_reserved(name);
        if let Some(earlier) = members.names.insert(name.symbol, name.span) {
            self.conflict(name, "is already a member", earlier);
        }
        if !self.can_be_member(written, name.span) {
            written.ty = Type::ERROR;
        }
        self.add_field(members, Some(self.text(name.symbol).into()), written, &declarator.attributes);
        members.last = name.span;
    }

    /// A member declaration without a declarator, which adds nothing unless it is a record without a tag.
    pub fn anonymous_member(&mut self, members: &mut Members, specifiers: &Specifiers) {
        if let Spelling::Tag(TagKind::Struct | TagKind::Union, None) = specifiers.spelling {
            self.add_field(members, None, specifiers.base, &specifiers.attributes);
        }
    }

    fn can_be_member(&mut self, written: WrittenType, span: Span) -> bool {
        match self.kind(self.tree.types.innermost_element(written.ty)) {
            _ if self.misuses_opaque(written.ty, "a member", span) => {}
            TypeKind::Opaque(Opaque::Event) => self.error(Rule::OpaqueTypeMisuse, span, "`event_t` cannot be a member"),
            _ if matches!(self.kind(written.ty), TypeKind::Array(_, None)) => {
                self.unsupported("flexible array members", span);
            }
            _ if self.tree.types.layout(written.ty).is_none() => {
                self.invalid(span, format!("a member needs a size, and {} has none", self.spell(written.ty)));
            }
            _ if let Some(space) = written.quals.space => {
                self.invalid(span, format!("a member cannot be `{space}`: it lies where its struct does"));
            }
            _ => return true,
        }
        false
    }

    fn add_field(
        &mut self,
        members: &mut Members,
        name: Option<Box<str>>,
        written: WrittenType,
        attributes: &Attributes,
    ) {
        if let Some(culprit) = self.hidden_from_host(written.ty, written.is_device_sized) {
            self.unfit_for_host.insert(members.record, culprit);
        }
        let asked = attributes.aligned.map_or(1, u64::from);
        let natural = if attributes.packed { 1 } else { self.align_of(written) };
        let quals = written.quals.or_in(AddressSpace::Private);
        members.fields.push((Field { name, ty: written.ty, quals, offset: 0, align: natural.max(asked) }, asked));
    }

    pub fn end_record(&mut self, members: Members, attributes: &Attributes) -> Type {
        let pack =
            |(field, asked): (Field, u64)| if attributes.packed { Field { align: asked, ..field } } else { field };
        let packing =
            Packing { max_field_align: self.pack.map(u64::from), min_align: attributes.aligned.map(u64::from) };
        self.tree.types.define_record(members.record, members.fields.into_iter().map(pack).collect(), packing);
        let ty = self.tree.types.intern(TypeKind::Record(members.record));
        if self.tree.types.size(ty) > limits::TYPE_BYTES {
            self.invalid(
                members.last,
                format!("this type takes more than {} GiB, the limit", limits::TYPE_BYTES >> 30),
            );
            return Type::ERROR;
        }
        ty
    }

    /// Reports a name that is no member of a type.
    pub(super) fn field_path(&mut self, ty: Type, name: Name) -> Option<FieldPath> {
        let text = self.text(name.symbol);
        let path = self.find_field(ty, text);
        if path.is_none() && ty != Type::ERROR && !self.excused.contains(&name.symbol) {
            let is_incomplete = matches!(self.kind(ty), TypeKind::Record(_)) && self.tree.types.layout(ty).is_none();
            let lack = if is_incomplete { "is not defined yet, so it has" } else { "has" };
            let error = Diagnostic::invalid(name.span, format!("{} {lack} no member `{text}`", self.spell(ty)));
            self.report(Diagnostic { help: self.advice_on_member(ty, text), ..error });
        }
        path
    }

    fn find_field(&self, ty: Type, name: &str) -> Option<FieldPath> {
        self.fields(ty).iter().zip(0..).find_map(|(field, index)| {
            let mut path = match &field.name {
                Some(own) => (**own == *name).then(FieldPath::new)?,
                None => with_stack(|| self.find_field(field.ty, name))?,
            };
            path.insert(0, index);
            Some(path)
        })
    }

    /// Empty for a type that is no record.
    pub(super) fn fields(&self, ty: Type) -> &[Field] {
        match self.kind(ty) {
            TypeKind::Record(record) => &self.tree.types.record(record).fields,
            _ => &[],
        }
    }

    pub fn enumerator(&mut self, enumeration: &mut Enumeration, name: Name, value: Option<ExprId>) {
        let value = value.and_then(|value| self.integer_constant(value, "an enumerator")).unwrap_or(enumeration.next);
        let ty = [Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(|ty| ty.range().contains(&value));
        self.bind(name, Entity::Enumerator(value as u64, ty.unwrap_or(Scalar::ULong)));
        *enumeration = Enumeration {
            next: value + 1,
            least: enumeration.least.min(value),
            greatest: enumeration.greatest.max(value),
        };
    }

    /// As in other compilers, the type is unsigned unless an enumerator is negative.
    pub fn end_enum(&mut self, enumeration: &Enumeration, tag: Option<Name>, packed: bool) -> Type {
        let sizes = [Scalar::Char, Scalar::Short, Scalar::Int].into_iter().skip(if packed { 0 } else { 2 });
        let with_sign = |ty: Scalar| if enumeration.least < 0 { ty } else { ty.unsigned() };
        let holds_all =
            |ty: &Scalar| [enumeration.least, enumeration.greatest].iter().all(|it| ty.range().contains(it));
        let ty = Type::scalar(sizes.map(with_sign).find(holds_all).unwrap_or(with_sign(Scalar::Long)));
        if let Some(tag) = tag {
            self.declared_ahead(TagKind::Enum, tag);
            self.scopes.tags.bind(tag.symbol, Tag { kind: TagKind::Enum, ty, is_defined: true }, tag.span);
        }
        ty
    }
}
