//! The types of OpenCL C.
//!
//! Equal types are stored once, so two [`Type`]s of one [`Types`] table are the same type exactly when they are equal.
//! A `Type` has no qualifiers: those belong to an object or to what a pointer points at ([`QualType`]). Typedefs leave
//! no trace, an enumeration is its underlying integer type, and `size_t` is the unsigned integer as wide as a pointer.

mod kinds;
mod record;
mod spelling;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use strum::{EnumCount, IntoEnumIterator};

pub use kinds::{Access, AddressSpace, ImageKind, Opaque, Qualifiers, Scalar};
pub use record::{Field, Layout, Packing, Record};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);
entity_impl!(Type, "type");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId, "record");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SignatureId(u32);
entity_impl!(SignatureId, "signature");

impl Type {
    pub const BOOL: Type = Type::scalar(Scalar::Bool);
    pub const CHAR: Type = Type::scalar(Scalar::Char);
    pub const INT: Type = Type::scalar(Scalar::Int);
    pub const UINT: Type = Type::scalar(Scalar::UInt);
    pub const LONG: Type = Type::scalar(Scalar::Long);
    pub const ULONG: Type = Type::scalar(Scalar::ULong);
    pub const HALF: Type = Type::scalar(Scalar::Half);
    pub const FLOAT: Type = Type::scalar(Scalar::Float);
    pub const DOUBLE: Type = Type::scalar(Scalar::Double);
    pub const VOID: Type = Type(Scalar::COUNT as u32);
    pub const ERROR: Type = Type(Scalar::COUNT as u32 + 1);

    /// Scalars have the same index in every table.
    pub const fn scalar(scalar: Scalar) -> Type {
        Type(scalar as u32)
    }

    pub fn qualified(self, quals: Qualifiers) -> QualType {
        QualType { ty: self, quals }
    }
}

/// The type of an object. An array's qualifiers are those of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QualType {
    pub ty: Type,
    pub quals: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// Stands in after an error, and fits everywhere so that no second one follows.
    Error,
    Void,
    Scalar(Scalar),
    /// 2, 3, 4, 8 or 16 components. Three take the room of four.
    Vector(Scalar, u8),
    Pointer(QualType),
    /// The element type and, unless it is incomplete, the length.
    Array(Type, Option<u64>),
    /// A struct or a union.
    Record(RecordId),
    Function(SignatureId),
    Block(SignatureId),
    /// A C11 atomic, laid out as its scalar. `atomic_flag` is [`Opaque::AtomicFlag`].
    Atomic(Scalar),
    Image(ImageKind, Access),
    /// The packet type and the access.
    Pipe(Type, Access),
    Opaque(Opaque),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    pub params: Box<[Type]>,
    pub variadic: bool,
}

/// All the types of one translation unit.
#[derive(Clone, Debug)]
pub struct Types {
    pointer_size: u64,
    kinds: PrimaryMap<Type, TypeKind>,
    by_kind: FxHashMap<TypeKind, Type>,
    records: PrimaryMap<RecordId, Record>,
    signatures: PrimaryMap<SignatureId, Signature>,
    by_signature: FxHashMap<Signature, SignatureId>,
}

impl Types {
    /// A table for a device whose pointers take `pointer_size` bytes.
    pub fn new(pointer_size: u64) -> Types {
        let mut types = Types {
            pointer_size,
            kinds: PrimaryMap::new(),
            by_kind: FxHashMap::default(),
            records: PrimaryMap::new(),
            signatures: PrimaryMap::new(),
            by_signature: FxHashMap::default(),
        };
        for kind in Scalar::iter().map(TypeKind::Scalar).chain([TypeKind::Void, TypeKind::Error]) {
            types.intern(kind);
        }
        types
    }

    pub fn intern(&mut self, kind: TypeKind) -> Type {
        *self.by_kind.entry(kind).or_insert_with(|| self.kinds.push(kind))
    }

    pub fn intern_signature(&mut self, signature: Signature) -> SignatureId {
        *self.by_signature.entry(signature).or_insert_with_key(|signature| self.signatures.push(signature.clone()))
    }

    pub fn pointer_to(&mut self, pointee: QualType) -> Type {
        self.intern(TypeKind::Pointer(pointee))
    }

    /// The vector of `lanes` components, or the scalar itself for one.
    pub fn with_lanes(&mut self, scalar: Scalar, lanes: u8) -> Type {
        if lanes == 1 { Type::scalar(scalar) } else { self.intern(TypeKind::Vector(scalar, lanes)) }
    }

    /// A new struct or union, incomplete until [`Types::define_record`].
    pub fn declare_record(&mut self, name: Option<Box<str>>, is_union: bool) -> RecordId {
        self.records.push(Record { has_tag: name.is_some(), name, is_union, fields: Vec::new(), layout: None })
    }

    pub fn kind(&self, ty: Type) -> TypeKind {
        self.kinds[ty]
    }

    pub fn record(&self, id: RecordId) -> &Record {
        &self.records[id]
    }

    pub fn signature(&self, id: SignatureId) -> &Signature {
        &self.signatures[id]
    }

    pub fn pointer_size(&self) -> u64 {
        self.pointer_size
    }

    /// `size_t` and `uintptr_t`.
    pub fn size_type(&self) -> Scalar {
        if self.pointer_size == 8 { Scalar::ULong } else { Scalar::UInt }
    }

    /// `ptrdiff_t` and `intptr_t`.
    pub fn difference_type(&self) -> Scalar {
        self.size_type().signed()
    }

    pub fn as_scalar(&self, ty: Type) -> Option<Scalar> {
        Scalar::from_repr(ty.index())
    }

    /// The component type and the number of components of a vector; a scalar has one.
    pub fn components(&self, ty: Type) -> Option<(Scalar, u8)> {
        match self.kind(ty) {
            TypeKind::Scalar(scalar) => Some((scalar, 1)),
            TypeKind::Vector(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    pub fn pointee(&self, ty: Type) -> Option<QualType> {
        match self.kind(ty) {
            TypeKind::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// The type left when every array dimension is taken off.
    pub fn innermost_element(&self, mut ty: Type) -> Type {
        while let TypeKind::Array(element, _) = self.kind(ty) {
            ty = element;
        }
        ty
    }

    /// Size and alignment, or `None` for a type without objects: incomplete, `void` or a function.
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        let natural = |size| Some(Layout { size, align: size });
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Array(_, None) => None,
            TypeKind::Error => natural(1),
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) => natural(scalar.size()),
            TypeKind::Vector(scalar, lanes) => natural(scalar.size() * u64::from(lanes.next_power_of_two())),
            TypeKind::Array(..) => self.array_layout(ty),
            TypeKind::Record(id) => self.records[id].layout,
            TypeKind::Opaque(Opaque::AtomicFlag) => natural(4),
            // The dimension count, then three each of offsets, global sizes and local sizes.
            TypeKind::Opaque(Opaque::NdRange) => {
                Some(Layout { size: 10 * self.pointer_size, align: self.pointer_size })
            }
            TypeKind::Pointer(_)
            | TypeKind::Block(_)
            | TypeKind::Image(..)
            | TypeKind::Pipe(..)
            | TypeKind::Opaque(_) => natural(self.pointer_size),
        }
    }

    fn array_layout(&self, mut ty: Type) -> Option<Layout> {
        let mut count = 1u64;
        while let TypeKind::Array(element, length) = self.kind(ty) {
            count = count.saturating_mul(length?);
            ty = element;
        }
        self.layout(ty).map(|element| Layout { size: element.size.saturating_mul(count), ..element })
    }

    /// In bytes. A type without a layout counts as 1, which is how far a `void *` steps.
    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).map_or(1, |layout| layout.size)
    }

    pub fn align(&self, ty: Type) -> u64 {
        self.layout(ty).map_or(1, |layout| layout.align)
    }
}
