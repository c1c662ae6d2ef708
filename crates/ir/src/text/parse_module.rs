//! Reads a module's variables, functions and kernels.

use std::str::FromStr;

use super::parse_function::function;
use super::words::{Line, Lines, ParseError, Parsed};
use crate::{GlobalData, Kernel, Module, Param, ParamKind, Relocation};

impl FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Module> {
        let mut module = Module::default();
        let mut lines = Lines::new(text);
        while !lines.is_done() {
            let mut line = lines.take()?;
            if line.eat("kernel") {
                module.kernels.push(kernel(line, &mut lines)?);
            } else if line.peek().starts_with('g') {
                line.definition(module.globals.next_key())?;
                module.globals.push(global(line)?);
            } else {
                if line.peek() != "function" {
                    line.definition(module.functions.next_key())?;
                }
                module.functions.push(function(line, &mut lines)?);
            }
        }
        Ok(module)
    }
}

fn global(mut line: Line) -> Parsed<GlobalData> {
    line.expect("global")?;
    let (name, linkage, space) = (line.string()?, line.parse("a linkage")?, line.parse("an address space")?);
    let (size, align) = (line.field("size")?, line.field("align")?);
    let digits = if line.eat("bytes") { line.string()? } else { String::new() };
    let bytes = hex::decode(digits).map_err(|error| line.error(error.to_string()))?.into();
    let mut relocations = Vec::new();
    while line.eat("pointer") {
        relocations.push(Relocation { offset: line.number()?, target: line.entity("g")?, addend: line.number()? });
    }
    let loc = line.loc()?;
    line.finish()?;
    Ok(GlobalData { name, linkage, space, size, align, bytes, relocations, loc })
}

fn kernel(mut line: Line, lines: &mut Lines) -> Parsed<Kernel> {
    let (name, function) = (line.string()?, line.entity("fn")?);
    let required_size =
        if line.eat("required_size") { Some([line.number()?, line.number()?, line.number()?]) } else { None };
    let required_sub_group_size = if line.eat("sub_group_size") { Some(line.number()?) } else { None };
    let attributes = if line.eat("attributes") { line.string()? } else { String::new() };
    let loc = line.loc()?;
    line.expect("{")?;
    line.finish()?;
    let mut params = Vec::new();
    lines.until_brace(|line| param(line).map(|param| params.push(param)))?;
    Ok(Kernel { name, function, params, required_size, required_sub_group_size, attributes, loc })
}

fn param(line: &mut Line) -> Parsed<Param> {
    line.expect("param")?;
    Ok(Param {
        numbers: None,
        name: line.string()?,
        type_name: line.string()?,
        kind: param_kind(line)?,
        is_const: line.eat("const"),
        is_restrict: line.eat("restrict"),
        is_volatile: line.eat("volatile"),
        loc: line.loc()?,
    })
}

fn param_kind(line: &mut Line) -> Parsed<ParamKind> {
    Ok(match line.word() {
        "numbers" => ParamKind::Numbers { ty: line.parse("a type")?, count: line.number()?, size: line.field("size")? },
        "aggregate" => ParamKind::Aggregate { size: line.field("size")?, align: line.field("align")? },
        "pointer" => ParamKind::Pointer { space: line.parse("an address space")?, element_size: line.number()? },
        "image" => ParamKind::Image(line.parse("an image type")?, line.parse("an access qualifier")?),
        "sampler" => ParamKind::Sampler,
        other => return Err(line.error(format!("`{other}` is no kind of parameter"))),
    })
}
