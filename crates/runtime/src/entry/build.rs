//! Building, compiling and linking. Each is done by the time its call returns, even with a callback.

use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{List, Object, Result, UserData, error, fail, programs};
use clarify_binary::{BinaryKind, Files, Unit};
use clarify_front::{Options, Switches};

use super::callback;
use crate::context::Context;
use crate::device::Device;
use crate::program::{self, Attempt, Ingredient, Program};

pub fn clBuildProgram(
    program: cl_program,
    devices: List<'_, cl_device_id>,
    options: &[u8],
    notify: ObjectCallback,
    data: UserData,
) -> Result<()> {
    let program = Program::lookup(program)?;
    check_request(devices, notify, data)?;
    let units = match &program.ingredient {
        Ingredient::Binary(binary) => binary.units.clone(),
        _ => vec![unit_of(&program, options, Files::new())?],
    };
    rebuild(&program, options, notify, data, || program::build(&program.context.device, units, options))
}

pub fn clCompileProgram(
    program: cl_program,
    devices: List<'_, cl_device_id>,
    options: &[u8],
    headers: List<'_, cl_program>,
    names: *mut *const c_char,
    notify: ObjectCallback,
    data: UserData,
) -> Result<()> {
    let program = Program::lookup(program)?;
    check_request(devices, notify, data)?;
    let headers = read_headers(&program.context, headers, names)?;
    let unit = unit_of(&program, options, headers)?;
    rebuild(&program, options, notify, data, || program::compile(&program.context.device, unit))
}

pub fn clLinkProgram(
    context: cl_context,
    devices: List<'_, cl_device_id>,
    options: &[u8],
    inputs: List<'_, cl_program>,
    notify: ObjectCallback,
    data: UserData,
) -> Result<cl_program> {
    let context = Context::lookup(context)?;
    check_request(devices, notify, data)?;
    let inputs = inputs.required("list of programs")?.iter().map(|&input| program_within(&context, input));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let parsed = Options::parse_link(&String::from_utf8_lossy(options));
    let parsed = parsed.map_err(|error| error!(CL_INVALID_LINKER_OPTIONS, "{error}"))?;
    let kind = if parsed.has(Switches::CREATE_LIBRARY) { BinaryKind::Library } else { BinaryKind::Executable };
    let mut units = Vec::new();
    for input in inputs {
        let binary = input.build().binary.clone().filter(|binary| binary.kind != BinaryKind::Executable);
        let Some(binary) = binary else { fail!(CL_INVALID_OPERATION, "{:p} is no object or library", input.raw()) };
        units.extend_from_slice(&binary.units);
    }

    let program = Program::new(context, Ingredient::Link);
    let handle = program.publish();
    let linked = rebuild(&program, options, notify, data, || program::link(&program.context.device, units, kind));
    linked.map(|()| handle).map_err(|error| error.with_object(handle))
}

fn check_request(devices: List<'_, cl_device_id>, notify: ObjectCallback, data: UserData) -> Result<()> {
    Device::check_all(devices.optional("device list")?)?;
    callback::check_optional(notify, data)
}

fn rebuild(
    program: &Program,
    options: &[u8],
    notify: ObjectCallback,
    data: UserData,
    attempt: impl FnOnce() -> Attempt,
) -> Result<()> {
    let outcome = program.rebuild(options, attempt);
    let refused = outcome.as_ref().is_err_and(|error| error.code == CL_INVALID_OPERATION);
    if let Some(callback) = callback::bind(notify, program.raw(), data).filter(|_| !refused) {
        callback();
    }
    outcome
}

fn unit_of(program: &Program, options: &[u8], headers: Files) -> Result<Unit> {
    program
        .unit(options, headers)
        .ok_or_else(|| error!(CL_INVALID_OPERATION, "the program has neither source nor SPIR-V"))
}

fn source_of(program: &Program) -> Result<&[u8]> {
    program.source().ok_or_else(|| error!(CL_INVALID_OPERATION, "the program {:p} has no source", program.raw()))
}

fn program_within(context: &Context, program: cl_program) -> Result<Arc<Program>> {
    let program = Program::lookup(program)?;
    context.check_owns(&*program, &program.context)?;
    Ok(program)
}

#[allow(unsafe_code)]
fn read_headers(context: &Context, headers: List<'_, cl_program>, names: *const *const c_char) -> Result<Files> {
    let mut files = Files::new();
    // SAFETY: they are the program's arguments.
    for (name, header) in unsafe { programs::named_headers(headers, names) }? {
        let source = source_of(&*program_within(context, header)?)?.to_vec();
        files.entry(name.to_vec()).or_insert(source);
    }
    Ok(files)
}
