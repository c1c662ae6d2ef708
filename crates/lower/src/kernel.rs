//! Describes a kernel to the host.

use clarify_front::tree::{FunctionAttributes, FunctionId, Parameter};
use clarify_front::types::{AddressSpace, Type as Source, Types};
use itertools::Itertools;

use crate::symbols::Symbols;
use crate::types;
use clarify_ir::{Kernel, Param, ParamKind, SourceType};

pub fn describe(symbols: &mut Symbols, id: FunctionId) -> Kernel {
    let source = &symbols.tree[id];
    Kernel {
        name: source.name.to_string(),
        function: symbols.function(id),
        params: source.params.iter().map(|parameter| param(symbols, parameter)).collect(),
        required_size: source.attributes.reqd_work_group_size,
        required_sub_group_size: source.attributes.reqd_sub_group_size,
        attributes: spell_attributes(&symbols.tree.types, &source.attributes),
        loc: symbols.loc(source.span),
    }
}

fn param(symbols: &mut Symbols, parameter: &Parameter) -> Param {
    let (types, variable) = (&symbols.tree.types, &symbols.tree[parameter.variable]);
    let pointee = types.pointee(variable.ty).map(|pointee| pointee.quals).unwrap_or_default();
    Param {
        name: variable.name.to_string(),
        kind: param_kind(types, variable.ty),
        numbers: types::describe(types, variable.ty).numbers(),
        type_name: parameter.type_name.to_string(),
        is_const: pointee.is_const || pointee.space == AddressSpace::Constant,
        is_restrict: variable.quals.is_restrict,
        is_volatile: pointee.is_volatile,
        loc: symbols.loc(variable.span),
    }
}

fn param_kind(types: &Types, ty: Source) -> ParamKind {
    let size = types.size(ty) as u32;
    match types::describe(types, ty) {
        SourceType::Void => ParamKind::Aggregate { size, align: types.align(ty) as u32 },
        SourceType::Pointer(space, _) => {
            let element = types.pointee(ty).and_then(|pointee| types.layout(pointee.ty));
            ParamKind::Pointer { space, element_size: element.map_or(0, |layout| layout.size as u32) }
        }
        SourceType::Image(kind, access) => ParamKind::Image(kind, access),
        SourceType::Sampler => ParamKind::Sampler,
        plain @ (SourceType::Numbers(..) | SourceType::Event) => {
            let components = plain.flatten();
            ParamKind::Numbers { ty: components[0], count: components.len() as u8, size }
        }
    }
}

fn spell_attributes(types: &Types, attributes: &FunctionAttributes) -> String {
    let sizes = |sizes: [u64; 3]| sizes.iter().join(",");
    let written = [
        ("reqd_work_group_size", attributes.reqd_work_group_size.map(sizes)),
        ("work_group_size_hint", attributes.work_group_size_hint.map(sizes)),
        ("vec_type_hint", attributes.vec_type_hint.map(|ty| types.spell(ty))),
        ("intel_reqd_sub_group_size", attributes.reqd_sub_group_size.map(|size| size.to_string())),
    ];
    written.into_iter().filter_map(|(name, arguments)| Some(format!("{name}({})", arguments?))).join(" ")
}
