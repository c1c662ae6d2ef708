//! Describes a kernel to the host.

use clarify_ir::{Kernel, Number, Param, ParamKind, Space, Type as Scalar};
use rspirv::grammar::reflect::is_block_terminator;
use rspirv::spirv::{Decoration, ExecutionMode, FunctionParameterAttribute as Attribute, Op};

use crate::debug::Variable;
use crate::error::Result;
use crate::stream::{Id, Instruction};
use crate::symbols::Symbols;
use crate::types::{Kind, number};

pub fn describe(symbols: &mut Symbols, entry_point: &Instruction) -> Result<Kernel> {
    let (entry, name) = (entry_point.at(1)?, entry_point.text(2));
    require!(symbols.module.kernels.iter().all(|other| other.name != name), "two kernels are called `{name}`");
    let id = wrapped(symbols, entry).unwrap_or(entry);
    if id == entry {
        symbols.kernels.insert(id);
    }
    let function = symbols.function(id)?;
    let params = symbols.index.parameters(id)?.map(|it| param(symbols, id, it).map_err(|error| error.at(it)));
    let params = params.collect::<Result<_>>()?;

    let sizes = |literal, by_id| -> Result<Option<Vec<u64>>> {
        let given = mode(symbols, entry, literal).map(|sizes| Ok(sizes.iter().map(|&size| size.into()).collect()));
        given
            .or_else(|| Some(mode(symbols, entry, by_id?)?.iter().map(|&id| symbols.constants.bits(id)).collect()))
            .transpose()
    };
    let written = [
        ("reqd_work_group_size", sizes(ExecutionMode::LocalSize, Some(ExecutionMode::LocalSizeId))?),
        ("work_group_size_hint", sizes(ExecutionMode::LocalSizeHint, Some(ExecutionMode::LocalSizeHintId))?),
        ("intel_reqd_sub_group_size", sizes(ExecutionMode::SubgroupSize, None)?),
    ];
    let spell = |(name, sizes): &(_, Option<Vec<u64>>)| {
        Some(format!("{name}({})", sizes.as_ref()?.iter().map(u64::to_string).collect::<Vec<_>>().join(",")))
    };
    let required_size: Option<[u64; 3]> = written[0].1.as_ref().and_then(|sizes| sizes.first_chunk().copied());
    require!(required_size.is_none_or(|sizes| !sizes.contains(&0)), "the kernel requires work-groups of no size");
    Ok(Kernel {
        name,
        function,
        params,
        required_size,
        required_sub_group_size: written[2].1.as_ref().and_then(|sizes| sizes.first().copied()),
        attributes: written.iter().filter_map(spell).collect::<Vec<_>>().join(" "),
        loc: symbols.module.functions[function].loc,
    })
}

fn mode<'m>(symbols: &Symbols<'_, 'm>, entry: Id, wanted: ExecutionMode) -> Option<&'m [u32]> {
    let heading = symbols.index.preamble.iter().take_while(|inst| !inst.op.is_type() && inst.op != Op::Name);
    let mut modes = heading.filter(|inst| matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId));
    modes.find_map(|inst| inst.operands.strip_prefix(&[entry, wanted as u32]))
}

/// LLVM's translator makes each entry point a call of the function that has the kernel's code and debug information.
fn wrapped(symbols: &Symbols, entry: Id) -> Option<Id> {
    let code = symbols.index.function(entry).ok()?.iter().skip_while(|inst| inst.op != Op::Label).skip(1);
    let [call, end] = code.filter(|inst| !symbols.debug.owns(inst)).take(3).collect::<Vec<_>>()[..] else {
        return None;
    };
    let (&callee, arguments) =
        call.operands.split_first().filter(|_| (call.op, end.op) == (Op::FunctionCall, Op::Return))?;
    let params: Vec<_> = symbols.index.parameters(entry).ok()?.collect();
    let is_plain = |param: &&Instruction| symbols.types.get(param.ty).is_ok_and(|ty| !ty.is_aggregate());
    let is_forwarded = params.iter().map(|param| &param.id).eq(arguments) && params.iter().all(is_plain);
    let has_body = symbols.index.function(callee).ok()?.iter().any(|inst| inst.op == Op::Label);
    let is_void = symbols.types.get(call.ty).ok()?.components == 0;
    (is_forwarded && has_body && is_void).then_some(callee)
}

fn param(symbols: &mut Symbols, function: Id, param: &Instruction) -> Result<Param> {
    let (index, types) = (symbols.index, &symbols.types);
    let aggregate = |ty| -> Result<_> {
        Ok(ParamKind::Aggregate { size: types.get(ty)?.size as u32, align: symbols.alignment(param.id, ty)? })
    };
    let kind = match types.get(param.ty)?.kind {
        Kind::Numbers(ty, count) if ty != Scalar::Bool => {
            ParamKind::Numbers { ty, count, size: types.get(param.ty)?.size as u32 }
        }
        Kind::Pointer(Space::Private, pointee) => aggregate(pointee)?,
        Kind::Struct(_) | Kind::Array(..) => aggregate(param.ty)?,
        Kind::Pointer(space, pointee) => {
            let space = if space == Space::Generic { Space::Global } else { space };
            ParamKind::Pointer { space, element_size: types.get(pointee).map_or(0, |ty| ty.size as u32) }
        }
        Kind::Image(kind, access) => ParamKind::Image(kind, access),
        Kind::Sampler => ParamKind::Sampler,
        _ => refuse!("a kernel cannot take an argument of this type"),
    };
    let (type_name, variable) = (spell(symbols, param.ty, true), variable_of(symbols, function, param.id));
    let name = variable.as_ref().map(|it| it.name.clone()).or_else(|| index.name(param.id)).unwrap_or_default();
    Ok(Param {
        // DPC++ names an argument after the variable that the kernel captures.
        name: name.trim_start_matches("_arg_").to_owned(),
        kind,
        type_name,
        numbers: numbers(symbols, param.ty),
        is_const: matches!(kind, ParamKind::Pointer { space: Space::Constant, .. })
            || index.has_attribute(param.id, Attribute::NoWrite),
        is_restrict: index.has_attribute(param.id, Attribute::NoAlias),
        is_volatile: index.decoration(param.id, Decoration::Volatile).is_some(),
        loc: symbols.loc(variable.and_then(|it| it.declared)),
    })
}

/// Unoptimised code keeps each parameter in a variable, which has its name.
fn variable_of(symbols: &Symbols, function: Id, param: Id) -> Option<Variable> {
    let first_block = || symbols.index.functions[&function].iter().take_while(|inst| !is_block_terminator(inst.op));
    let home = first_block().find(|inst| inst.op == Op::Store && inst.at(1) == Ok(param)).and_then(|it| it.at(0).ok());
    let mut bindings = first_block().filter_map(|inst| symbols.debug.binding(inst));
    bindings
        .find(|(subject, variable, _)| variable.is_parameter && (*subject == param || Some(*subject) == home))
        .map(|it| it.1)
}

fn numbers(symbols: &Symbols, ty: Id) -> Option<(Number, u8)> {
    let kind = |ty| symbols.types.get(ty).ok().map(|ty| &ty.kind);
    let element = if let &Kind::Pointer(_, pointee) = kind(ty)? { pointee } else { ty };
    if let &Kind::Numbers(scalar, count) = kind(element)? { Some((number(scalar, true), count)) } else { None }
}

/// A module does not say whether its integers have a sign.
fn spell(symbols: &Symbols, ty: Id, follows_pointer: bool) -> String {
    match symbols.types.get(ty).map(|ty| &ty.kind) {
        Ok(&Kind::Numbers(scalar, 1)) => number(scalar, true).to_string(),
        Ok(&Kind::Numbers(scalar, count)) => format!("{}{count}", number(scalar, true)),
        Ok(&Kind::Pointer(Space::Private, pointee)) if follows_pointer => spell(symbols, pointee, false),
        Ok(&Kind::Pointer(_, pointee)) if follows_pointer => spell(symbols, pointee, false) + "*",
        Ok(Kind::Image(kind, _)) => kind.to_string(),
        Ok(Kind::Sampler) => "sampler_t".to_owned(),
        _ => symbols.index.name(ty).map_or("void".to_owned(), |name| name.replacen('.', " ", 1)),
    }
}
