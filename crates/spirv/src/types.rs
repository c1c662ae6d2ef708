//! Types, with the layout that OpenCL C gives them and the scalars that stand for their values.

use clarify_ir::{ImageAccess, ImageKind, Number, SourceType, Space, Type as Scalar};
use rspirv::spirv::{Decoration, Dim, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::index::Index;
use crate::limits;
use crate::stream::{Id, Instruction};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Also an opaque struct, or a function.
    Void,
    /// A scalar or a vector.
    Numbers(Scalar, u8),
    Pointer(Space, Id),
    Array(Id, u64),
    /// Each member with its offset.
    Struct(Vec<(Id, u64)>),
    Image(ImageKind, ImageAccess),
    SampledImage(ImageKind, ImageAccess),
    Sampler,
    Event,
}

pub struct Type {
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
    /// How many scalars stand for a value.
    pub components: u64,
    /// Some of its bytes may be no part of its value: it has padding, or a union.
    pub has_gaps: bool,
    pub is_union: bool,
    depth: u32,
}

/// Scalars of one type that lie one after another in an object.
#[derive(Clone, Copy)]
pub struct Piece {
    pub offset: u64,
    pub scalar: Scalar,
    pub count: u8,
    /// With the padding of a 3-vector.
    pub size: u32,
    pub is_of_union: bool,
}

/// A type that is not supported is refused only where it is used.
#[derive(Default)]
pub struct Types(FxHashMap<Id, Result<Type>>);

/// The type that a scalar has in memory.
pub fn stored(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::I8 } else { scalar }
}

pub fn number(scalar: Scalar, is_signed: bool) -> Number {
    match (scalar, is_signed) {
        (Scalar::Bool, _) => Number::Bool,
        (Scalar::I8, true) => Number::Char,
        (Scalar::I8, false) => Number::Uchar,
        (Scalar::I16, true) => Number::Short,
        (Scalar::I16, false) => Number::Ushort,
        (Scalar::I32, true) => Number::Int,
        (Scalar::I32, false) => Number::Uint,
        (Scalar::I64, true) => Number::Long,
        (Scalar::I64 | Scalar::Ptr, _) => Number::Ulong,
        (Scalar::F16, _) => Number::Half,
        (Scalar::F32, _) => Number::Float,
        (Scalar::F64, _) => Number::Double,
    }
}

impl Type {
    fn plain(kind: Kind, size: u32, components: u64) -> Type {
        Type { kind, size: size.into(), align: size.max(1), components, has_gaps: false, is_union: false, depth: 0 }
    }

    /// More than that of any of its parts.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct(_))
    }
}

impl Types {
    /// `length` gives the value of a constant.
    pub fn declare(&mut self, index: &Index, inst: &Instruction, length: impl Fn(Id) -> Result<u64>) {
        let id = if inst.op == Op::TypeForwardPointer { inst.at(0).unwrap_or(0) } else { inst.id };
        let ty = self.read(index, inst, length).and_then(|ty| {
            require!(ty.depth <= limits::NESTING, "types nest deeper than the limit of {}", limits::NESTING);
            require!(
                ty.size <= limits::OBJECT_BYTES,
                "a type is larger than the limit of {} GiB",
                limits::OBJECT_BYTES >> 30
            );
            Ok(ty)
        });
        // Types that hold a forward pointer have been laid out for a pointer.
        if !self.0.contains_key(&id) || inst.op == Op::TypePointer {
            self.0.insert(id, ty.map_err(|error| error.at(inst)));
        }
    }

    fn read(&self, index: &Index, inst: &Instruction, length: impl Fn(Id) -> Result<u64>) -> Result<Type> {
        let numbers = |scalar: Scalar, count: u8| {
            Type::plain(
                Kind::Numbers(scalar, count),
                scalar.bytes() * u32::from(count).next_power_of_two(),
                count.into(),
            )
        };
        Ok(match (inst.op, &*inst.operands) {
            (Op::TypeVoid | Op::TypeOpaque | Op::TypeFunction, _) => Type::plain(Kind::Void, 0, 0),
            (Op::TypeBool, _) => numbers(Scalar::Bool, 1),
            (Op::TypeInt, &[bits, _]) => match Scalar::int_with_bytes(bits / 8).filter(|_| bits % 8 == 0) {
                Some(scalar) => numbers(scalar, 1),
                None => refuse!("integers of {bits} bits are not supported"),
            },
            (Op::TypeFloat, [16]) => numbers(Scalar::F16, 1),
            (Op::TypeFloat, [32]) => numbers(Scalar::F32, 1),
            (Op::TypeFloat, [64]) => numbers(Scalar::F64, 1),
            (Op::TypeVector, &[element, count @ (2 | 3 | 4 | 8 | 16)]) => {
                numbers(self.numbers(element)?.0, count as u8)
            }
            (Op::TypePointer, &[class, pointee]) => Type::plain(Kind::Pointer(space(class)?, pointee), 8, 1),
            (Op::TypeForwardPointer, &[_, class]) => Type::plain(Kind::Pointer(space(class)?, 0), 8, 1),
            (Op::TypeArray, &[id, count]) => {
                let (element, count) = (self.get(id)?, length(count)?);
                require!(element.size > 0 || count == 0, "the elements of an array have no size");
                let (size, components) = (element.size.saturating_mul(count), element.components.saturating_mul(count));
                Type {
                    kind: Kind::Array(id, count),
                    size,
                    components,
                    depth: element.depth + 1,
                    is_union: false,
                    ..*element
                }
            }
            (Op::TypeStruct, members) => self.lay_out(index, inst.id, members)?,
            (Op::TypeImage, &[_, dimensions, depth, arrayed, 0, _, _, access]) => {
                Type { align: 8, ..Type::plain(image(dimensions, depth == 1, arrayed == 1, access)?, 16, 2) }
            }
            (Op::TypeSampledImage, &[image]) => match self.get(image)?.kind {
                Kind::Image(kind, access) => Type { align: 8, ..Type::plain(Kind::SampledImage(kind, access), 16, 3) },
                _ => refuse!("%{image} is not the type of an image"),
            },
            (Op::TypeSampler, _) => Type::plain(Kind::Sampler, 8, 1),
            (Op::TypeEvent, _) => Type::plain(Kind::Event, 8, 1),
            _ => refuse!("this type is not supported"),
        })
    }

    fn lay_out(&self, index: &Index, id: Id, members: &[Id]) -> Result<Type> {
        let is_packed = index.decoration(id, Decoration::CPacked).is_some();
        // Clang makes a struct of a union's largest member, and names it so.
        let is_union = index.name(id).is_some_and(|name| name.starts_with("union."));
        let (mut whole, mut placed) =
            (Type { is_union, has_gaps: is_union, ..Type::plain(Kind::Void, 0, 0) }, Vec::new());
        for &id in members {
            let member = self.get(id)?;
            let align = if is_packed { 1 } else { member.align };
            let offset = whole.size.next_multiple_of(align.into());
            whole.has_gaps |= member.has_gaps || offset > whole.size;
            (whole.size, whole.align) = (offset + member.size, whole.align.max(align));
            whole.components = whole.components.saturating_add(member.components);
            whole.depth = whole.depth.max(member.depth + 1);
            placed.push((id, offset));
        }
        let size = whole.size.next_multiple_of(whole.align.into());
        Ok(Type { kind: Kind::Struct(placed), has_gaps: whole.has_gaps || size > whole.size, size, ..whole })
    }

    pub fn get(&self, id: Id) -> Result<&Type> {
        self.0.get(&id).ok_or_else(|| problem!("%{id} is not a type"))?.as_ref().map_err(Clone::clone)
    }

    pub fn numbers(&self, id: Id) -> Result<(Scalar, u8)> {
        let Kind::Numbers(scalar, count) = self.get(id)?.kind else { refuse!("%{id} is not a scalar or vector type") };
        Ok((scalar, count))
    }

    pub fn pointer(&self, id: Id) -> Result<(Space, Id)> {
        let Kind::Pointer(space, pointee) = self.get(id)?.kind else { refuse!("%{id} is not the type of a pointer") };
        Ok((space, pointee))
    }

    /// A scalar or vector type, as a built-in's signature has it.
    pub fn source(&self, id: Id, is_signed: bool) -> Result<SourceType> {
        self.numbers(id).map(|(scalar, count)| SourceType::Numbers(number(scalar, is_signed), count))
    }

    /// The type of one part of a composite, its offset, and how many scalars come before it. That of a vector is 0.
    pub fn part(&self, id: Id, index: u64) -> Result<(Id, u64, u64)> {
        Ok(match &self.get(id)?.kind {
            &Kind::Numbers(scalar, 2..) => (0, index.wrapping_mul(scalar.bytes().into()), index),
            &Kind::Array(element, _) => {
                let ty = self.get(element)?;
                (element, index.wrapping_mul(ty.size), index.saturating_mul(ty.components))
            }
            Kind::Struct(members) => {
                let Some(&(member, offset)) = members.get(index as usize) else {
                    refuse!("there is no member {index}")
                };
                let before = members[..index as usize].iter().map(|&(earlier, _)| Ok(self.get(earlier)?.components));
                (member, offset, before.sum::<Result<u64>>()?)
            }
            _ => refuse!("%{id} has no parts"),
        })
    }

    pub fn pieces(&self, id: Id) -> Result<Vec<Piece>> {
        let most = limits::COMPONENTS;
        require!(self.get(id)?.components <= most, "a value has more scalars than the limit of {most}");
        let mut pieces = Vec::new();
        self.add_pieces(id, 0, false, &mut pieces).map(|()| pieces)
    }

    fn add_pieces(&self, id: Id, offset: u64, is_of_union: bool, pieces: &mut Vec<Piece>) -> Result<()> {
        let ty = self.get(id)?;
        let is_of_union = is_of_union || ty.is_union;
        let mut add = |step, scalar: Scalar| {
            pieces.push(Piece { offset: offset + step, scalar, count: 1, size: scalar.bytes(), is_of_union });
        };
        match ty.kind {
            _ if ty.components == 0 => {}
            Kind::Void => {}
            Kind::Numbers(scalar, count) => {
                pieces.push(Piece { offset, scalar, count, size: ty.size as u32, is_of_union })
            }
            Kind::Pointer(..) => add(0, Scalar::Ptr),
            Kind::Sampler => add(0, Scalar::I32),
            Kind::Event => add(0, Scalar::I64),
            Kind::Image(..) | Kind::SampledImage(..) => {
                let parts = [(0, Scalar::Ptr), (8, Scalar::I32), (12, Scalar::I32)];
                parts.into_iter().take(ty.components as usize).for_each(|(step, scalar)| add(step, scalar));
            }
            Kind::Array(element, count) => {
                let size = self.get(element)?.size;
                (0..count)
                    .try_for_each(|index| self.add_pieces(element, offset + index * size, is_of_union, pieces))?;
            }
            Kind::Struct(ref members) => {
                members
                    .iter()
                    .try_for_each(|&(member, at)| self.add_pieces(member, offset + at, is_of_union, pieces))?;
            }
        }
        Ok(())
    }

    pub fn flatten(&self, id: Id) -> Result<Vec<Scalar>> {
        Ok(self
            .pieces(id)?
            .into_iter()
            .flat_map(|piece| std::iter::repeat_n(piece.scalar, piece.count.into()))
            .collect())
    }
}

fn space(class: u32) -> Result<Space> {
    Ok(match StorageClass::from_u32(class) {
        Some(StorageClass::Function) => Space::Private,
        Some(StorageClass::Workgroup) => Space::Local,
        Some(StorageClass::CrossWorkgroup) => Space::Global,
        Some(StorageClass::UniformConstant | StorageClass::Input) => Space::Constant,
        Some(StorageClass::Generic) => Space::Generic,
        other => {
            refuse!("the storage class {} is not supported", other.map_or(class.to_string(), |it| format!("{it:?}")))
        }
    })
}

fn image(dimensions: u32, is_depth: bool, is_arrayed: bool, access: u32) -> Result<Kind> {
    let kind = match (Dim::from_u32(dimensions), is_depth, is_arrayed) {
        (Some(Dim::Dim1D), false, false) => ImageKind::Line,
        (Some(Dim::Dim1D), false, true) => ImageKind::LineArray,
        (Some(Dim::DimBuffer), false, false) => ImageKind::Buffer,
        (Some(Dim::Dim2D), false, false) => ImageKind::Plane,
        (Some(Dim::Dim2D), false, true) => ImageKind::PlaneArray,
        (Some(Dim::Dim2D), true, false) => ImageKind::Depth,
        (Some(Dim::Dim2D), true, true) => ImageKind::DepthArray,
        (Some(Dim::Dim3D), false, false) => ImageKind::Volume,
        _ => refuse!("OpenCL has no image of this shape"),
    };
    let accesses = [ImageAccess::ReadOnly, ImageAccess::WriteOnly, ImageAccess::ReadWrite];
    Ok(Kind::Image(kind, accesses[(access as usize).min(2)]))
}
