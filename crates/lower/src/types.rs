//! What the types of the source become.

use clarify_front::types::{self as source, Access, AddressSpace, Opaque, Scalar, TypeKind, Types};
use smallvec::{SmallVec, smallvec};

use clarify_ir::{ImageAccess, ImageKind, Number, SourceType, Space, Type};

/// Whether objects of this type are only ever handled through their addresses.
pub fn is_aggregate(types: &Types, ty: source::Type) -> bool {
    matches!(types.kind(ty), TypeKind::Record(_) | TypeKind::Array(..) | TypeKind::Opaque(Opaque::NdRange))
}

/// The values that stand for an object. An aggregate has none.
pub fn flatten(types: &Types, ty: source::Type) -> SmallVec<[Type; 4]> {
    if types.pointee(ty).is_some() { smallvec![Type::Ptr] } else { describe(types, ty).flatten() }
}

pub fn describe(types: &Types, ty: source::Type) -> SourceType {
    match types.kind(ty) {
        TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) => SourceType::Numbers(number(scalar), 1),
        TypeKind::Vector(scalar, count) => SourceType::Numbers(number(scalar), count),
        TypeKind::Pointer(pointee) => {
            let target = clarify_front::with_stack(|| describe(types, pointee.ty));
            SourceType::Pointer(space(pointee.quals.space), Box::new(target))
        }
        TypeKind::Pipe(..) => untyped_pointer(Space::Global),
        TypeKind::Block(_) => untyped_pointer(Space::Generic),
        TypeKind::Image(kind, access) => SourceType::Image(image_kind(kind), image_access(access)),
        TypeKind::Opaque(Opaque::Sampler) => SourceType::Sampler,
        TypeKind::Opaque(Opaque::AtomicFlag) => SourceType::Numbers(Number::Int, 1),
        TypeKind::Opaque(Opaque::Event | Opaque::ClkEvent | Opaque::Queue | Opaque::ReserveId) => SourceType::Event,
        TypeKind::Opaque(Opaque::NdRange) | TypeKind::Record(_) | TypeKind::Array(..) => SourceType::Void,
        TypeKind::Void | TypeKind::Function(_) | TypeKind::Error => SourceType::Void,
    }
}

fn untyped_pointer(space: Space) -> SourceType {
    SourceType::Pointer(space, Box::new(SourceType::Void))
}

/// The parameters and the result of a function, once its aggregates go by address.
pub fn signature(
    types: &Types,
    params: impl Iterator<Item = source::Type>,
    result: source::Type,
) -> (Vec<SourceType>, SourceType) {
    let passed = |ty| if is_aggregate(types, ty) { untyped_pointer(Space::Private) } else { describe(types, ty) };
    let destination = is_aggregate(types, result).then_some(result);
    (destination.into_iter().chain(params).map(passed).collect(), describe(types, result))
}

/// The type that a value has in memory.
pub fn stored(ty: Type) -> Type {
    if ty == Type::Bool { Type::I8 } else { ty }
}

pub fn number(scalar: Scalar) -> Number {
    match scalar {
        Scalar::Bool => Number::Bool,
        Scalar::Char => Number::Char,
        Scalar::UChar => Number::Uchar,
        Scalar::Short => Number::Short,
        Scalar::UShort => Number::Ushort,
        Scalar::Int => Number::Int,
        Scalar::UInt => Number::Uint,
        Scalar::Long => Number::Long,
        Scalar::ULong => Number::Ulong,
        Scalar::Half => Number::Half,
        Scalar::Float => Number::Float,
        Scalar::Double => Number::Double,
    }
}

pub fn space(space: AddressSpace) -> Space {
    match space {
        AddressSpace::Private => Space::Private,
        AddressSpace::Global => Space::Global,
        AddressSpace::Constant => Space::Constant,
        AddressSpace::Local => Space::Local,
        AddressSpace::Generic => Space::Generic,
    }
}

/// No device that runs the IR has multi-sample images, and analyses need only their shape.
fn image_kind(kind: source::ImageKind) -> ImageKind {
    use source::ImageKind::*;
    match kind {
        Image1d => ImageKind::Line,
        Image1dArray => ImageKind::LineArray,
        Image1dBuffer => ImageKind::Buffer,
        Image2d | Image2dMsaa => ImageKind::Plane,
        Image2dArray | Image2dArrayMsaa => ImageKind::PlaneArray,
        Image2dDepth | Image2dMsaaDepth => ImageKind::Depth,
        Image2dArrayDepth | Image2dArrayMsaaDepth => ImageKind::DepthArray,
        Image3d => ImageKind::Volume,
    }
}

fn image_access(access: Access) -> ImageAccess {
    match access {
        Access::ReadOnly => ImageAccess::ReadOnly,
        Access::WriteOnly => ImageAccess::WriteOnly,
        Access::ReadWrite => ImageAccess::ReadWrite,
    }
}
