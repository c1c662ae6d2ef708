//! The built-in functions of every version, of Khronos's extensions and of the well-known vendors' ones.
//!
//! They are rows of a small table rather than a header, and only the rows for a name that a program uses are
//! expanded. What a form needs is what its row says and what its types need.

mod table;

use std::collections::BTreeSet;

use smallvec::SmallVec;

use crate::types::{Access, AddressSpace, ImageKind, Qualifiers, Scalar, Signature, Type, TypeKind, Types};
use crate::{Extension, Feature, Need, Version};

pub type Needs = SmallVec<[Need; 4]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overload {
    pub params: Vec<Type>,
    pub result: Type,
    pub variadic: bool,
    /// Everything that the form needs, its [own needs](Self::own_needs) first.
    pub needs: Needs,
    own: usize,
}

impl Overload {
    /// What a call needs beyond what it takes to have arguments of these types.
    pub fn own_needs(&self) -> &[Need] {
        &self.needs[..self.own]
    }
}

/// All forms of a built-in function, in whatever version or extension. Empty if there is none of this name.
pub fn overloads(name: &str, types: &mut Types) -> Vec<Overload> {
    let mut overloads = Vec::new();
    for row in &*table::ROWS {
        for choice in row.choices(name) {
            let needs = row.needs.iter().flat_map(|needs| needs.split_ascii_whitespace());
            let needs: Needs =
                needs.map(|need| need_named(&choice.fill(need)).expect("the table's needs exist")).collect();
            for form in choice.fill(row.forms).split('|') {
                overloads.push(read_form(form, needs.clone(), types).expect("the table's forms are well made"));
            }
        }
    }
    overloads
}

/// Every name that has [`overloads`].
pub fn names() -> BTreeSet<String> {
    table::ROWS.iter().flat_map(table::Row::names).collect()
}

/// What it takes to have a value of a built-in type, the most basic need first.
pub fn type_needs(ty: Type, types: &Types) -> Needs {
    let mut needs = Needs::new();
    match types.kind(ty) {
        TypeKind::Scalar(scalar) => needs.extend(scalar_need(scalar)),
        TypeKind::Vector(scalar, lanes) => {
            needs.extend((lanes == 3).then_some(Version::V1_1.into()).into_iter().chain(scalar_need(scalar)));
        }
        TypeKind::Atomic(scalar) => {
            needs.extend([Version::V2_0.into()].into_iter().chain(scalar_need(scalar)));
            needs.extend((scalar == Scalar::Half).then_some(Extension::FloatAtomics.into()));
            if scalar.size() == 8 {
                needs.extend([Extension::Int64BaseAtomics, Extension::Int64ExtendedAtomics].map(Need::from));
            }
        }
        TypeKind::Pointer(pointee) => {
            needs.extend((pointee.quals.space == AddressSpace::Generic).then_some(Feature::GenericAddressSpace.into()));
            if pointee.ty != Type::HALF {
                needs.extend(type_needs(pointee.ty, types));
            }
        }
        TypeKind::Image(kind, access) => needs.extend(image_needs(kind, access)),
        _ => {}
    }
    needs
}

fn scalar_need(scalar: Scalar) -> Option<Need> {
    match scalar {
        Scalar::Long | Scalar::ULong => Some(Feature::Int64.into()),
        Scalar::Half => Some(Extension::Fp16.into()),
        Scalar::Double => Some(Feature::Fp64.into()),
        _ => None,
    }
}

fn image_needs(kind: ImageKind, access: Access) -> impl Iterator<Item = Need> {
    use ImageKind::*;
    let version = (!matches!(kind, Image2d | Image3d)).then_some(Version::V1_2.into());
    let extension = match kind {
        Image2dDepth | Image2dArrayDepth => Some(Extension::DepthImages),
        Image2dMsaa | Image2dArrayMsaa | Image2dMsaaDepth | Image2dArrayMsaaDepth => Some(Extension::GlMsaaSharing),
        Image3d if access != Access::ReadOnly => Some(Extension::Image3dWrites),
        _ => None,
    };
    let read_write = (access == Access::ReadWrite).then_some(Feature::ReadWriteImages.into());
    [version, read_write, Some(Feature::Images.into()), extension.map(Need::from)].into_iter().flatten()
}

fn need_named(name: &str) -> Option<Need> {
    let optional = Feature::from_name(name).map(Need::from).or_else(|| Extension::from_name(name).map(Need::from));
    optional.or_else(|| name.parse().ok().map(Need::Version))
}

fn read_form(form: &str, mut needs: Needs, types: &mut Types) -> Option<Overload> {
    let (result, list) = form.trim().strip_suffix(')')?.split_once('(')?;
    let fixed = list.strip_suffix(", ...");
    let params = fixed.unwrap_or(list).split_terminator(',').map(|param| read_type(param, types));
    let params: Vec<Type> = params.collect::<Option<_>>()?;
    let result = read_type(result, types)?;

    let mut of_params = Needs::new();
    params.iter().for_each(|&param| add_new(&mut of_params, type_needs(param, types)));
    let is_own = |need: &Need| !of_params.contains(need);
    add_new(&mut needs, type_needs(result, types).into_iter().filter(is_own));
    // A pointer into any space can be converted to a generic one, so having the argument proves nothing.
    add_new(&mut needs, of_params.iter().copied().filter(|&need| need == Feature::GenericAddressSpace.into()));
    let own = needs.len();
    add_new(&mut needs, of_params);
    Some(Overload { params, result, variadic: fixed.is_some(), needs, own })
}

fn add_new(needs: &mut Needs, more: impl IntoIterator<Item = Need>) {
    for need in more {
        if !needs.contains(&need) {
            needs.push(need);
        }
    }
}

fn read_type(text: &str, types: &mut Types) -> Option<Type> {
    let words: SmallVec<[&str; 4]> = text.split_ascii_whitespace().collect();
    Some(match words[..] {
        [ref qualifiers @ .., space, pointee, "*"] => {
            let (is_const, is_volatile) = (qualifiers == ["const"], qualifiers == ["volatile"]);
            let quals = Qualifiers { is_const, is_volatile, ..Qualifiers::in_space(space.parse().ok()?) };
            let pointee = read_type(pointee, types)?;
            types.pointer_to(pointee.qualified(quals))
        }
        [access, "pipe"] => types.intern(TypeKind::Pipe(Type::VOID, access.parse().ok()?)),
        ["block"] => {
            let any = types.intern_signature(Signature { result: Type::VOID, params: [].into(), variadic: true });
            types.intern(TypeKind::Block(any))
        }
        [access, image] => types.intern(TypeKind::Image(image.parse().ok()?, access.parse().ok()?)),
        ["void"] => Type::VOID,
        ["size_t"] => Type::scalar(types.size_type()),
        [name] if name.contains('_') => {
            let atomic = name.strip_prefix("atomic_").and_then(|scalar| scalar.parse().ok()).map(TypeKind::Atomic);
            types.intern(atomic.or_else(|| name.parse().ok().map(TypeKind::Opaque))?)
        }
        [name] => {
            let scalar = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
            types.with_lanes(scalar.parse().ok()?, name[scalar.len()..].parse().unwrap_or(1))
        }
        _ => return None,
    })
}
