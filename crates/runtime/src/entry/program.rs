//! Creating and describing programs.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{FromC, List, Object, Out, Query, Result, ensure, fail, programs};
use clarify_binary::{Binary, BinaryKind};
use clarify_spirv::Spirv;

use crate::context::Context;
use crate::device::Device;
use crate::program::{Ingredient, Program};

pub fn clCreateProgramWithSource(
    context: cl_context,
    strings: List<'_, *const c_char>,
    lengths: *const usize,
) -> Result<cl_program> {
    let context = Context::lookup(context)?;
    // SAFETY: it is null or has a length for each string.
    let lengths = unsafe { List::new(strings.count, lengths) }.items;
    let mut source = Vec::new();
    for (index, &string) in strings.required("list of strings")?.iter().enumerate() {
        ensure!(!string.is_null(), CL_INVALID_VALUE, "string {index} is null");
        let bytes = match lengths.map_or(0, |lengths| lengths[index]) {
            // SAFETY: without a length, a string ends with a null byte.
            0 => unsafe { CStr::from_ptr(string) }.to_bytes(),
            // SAFETY: it has this many bytes.
            length => unsafe { List::new(length, string.cast::<u8>()) }.required("string")?,
        };
        // Programs often count a string's terminator, or the whole array that holds it.
        source.extend_from_slice(CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes));
    }
    Ok(Program::new(context, Ingredient::Source(source)).publish())
}

pub use clCreateProgramWithIL as clCreateProgramWithILKHR;

/// Whatever else is wrong with the module is told by its build, which has a log.
pub fn clCreateProgramWithIL(context: cl_context, module: List<'_, u8>) -> Result<cl_program> {
    let context = Context::lookup(context)?;
    require_spirv(&context)?;
    let module = module.required("module")?.to_vec();
    ensure!(clarify_spirv::is_spirv(&module), CL_INVALID_VALUE, "the module does not begin as SPIR-V does");
    let sizes = Spirv::parse(&module).and_then(|module| module.specialisable()).unwrap_or_default();
    Ok(Program::new(context, Ingredient::Spirv { module, sizes, specialisation: Default::default() }).publish())
}

pub fn clSetProgramSpecializationConstant(program: cl_program, id: cl_uint, value: List<'_, u8>) -> Result<()> {
    let program = Program::lookup(program)?;
    require_spirv(&program.context)?;
    let Ingredient::Spirv { sizes, specialisation, .. } = &program.ingredient else {
        fail!(CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
    };
    let Some(&size) = sizes.get(&id) else { fail!(CL_INVALID_SPEC_ID, "no constant of the module has the id {id}") };
    ensure!(value.count == size, CL_INVALID_VALUE, "the value has {} bytes, but constant {id} has {size}", value.count);
    specialisation.lock().insert(id, value.required("value")?.to_vec());
    Ok(())
}

fn require_spirv(context: &Context) -> Result<()> {
    ensure!(
        context.device.profile.latest_spirv().is_some(),
        CL_INVALID_OPERATION,
        "the device has no intermediate language"
    );
    Ok(())
}

pub fn clCreateProgramWithBinary(
    context: cl_context,
    devices: List<'_, cl_device_id>,
    lengths: *const usize,
    binaries: *mut *const u8,
    statuses: *mut cl_int,
) -> Result<cl_program> {
    let context = Context::lookup(context)?;
    Device::check_all(devices.required("device list")?)?;
    let count = devices.count;
    // SAFETY: each is null or has an entry for each device.
    let (given, statuses) =
        unsafe { (programs::binaries(count, lengths, binaries)?, Out::from_c((count as cl_uint, statuses))) };
    let binaries: Vec<_> = given.into_iter().map(|bytes| Binary::from_bytes(bytes?)).collect();
    statuses.fill(binaries.iter().map(|binary| binary.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS)));
    let binary = binaries.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
    Ok(Program::new(context, Ingredient::Binary(Arc::new(binary))).publish())
}

pub fn clRetainProgram(program: cl_program) -> Result<()> {
    Program::retain(program)
}

pub fn clReleaseProgram(program: cl_program) -> Result<()> {
    Program::release(program)
}

pub fn clGetProgramInfo(program: cl_program, name: cl_program_info, query: Query) -> Result<()> {
    let program = Program::lookup(program)?;
    let build = program.build();
    let binary = || build.binary.as_ref().map(|binary| binary.to_bytes()).unwrap_or_default();
    match name {
        CL_PROGRAM_REFERENCE_COUNT => query.value(program.reference_count()),
        CL_PROGRAM_CONTEXT => query.value(program.context.raw()),
        CL_PROGRAM_NUM_DEVICES => query.value::<cl_uint>(1),
        CL_PROGRAM_DEVICES => query.value(program.context.device.give()),
        CL_PROGRAM_SOURCE => query.text(program.source().unwrap_or_default()),
        CL_PROGRAM_IL => {
            query.slice(if let Ingredient::Spirv { module, .. } = &program.ingredient { module } else { &[] })
        }
        CL_PROGRAM_BINARY_SIZES => query.value(binary().len()),
        CL_PROGRAM_BINARIES => give_binary(query, &binary()),
        CL_PROGRAM_NUM_KERNELS => query.value(build.code()?.kernels().len()),
        CL_PROGRAM_KERNEL_NAMES => {
            query.text(build.code()?.kernels().iter().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>().join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            build.code().and_then(|_| query.flag(false))
        }
        _ => query.unknown(name),
    }
}

/// The answer to this query is a list of places that the program has filled in.
fn give_binary(query: Query, binary: &[u8]) -> Result<()> {
    let Some(places) = query.reserve(size_of::<*mut u8>())? else { return Ok(()) };
    // SAFETY: there is room for one place, which is null or has room for the size that we gave.
    unsafe {
        let place = places.cast::<*mut u8>().read_unaligned();
        if !place.is_null() {
            place.copy_from_nonoverlapping(binary.as_ptr(), binary.len());
        }
    }
    Ok(())
}

pub fn clGetProgramBuildInfo(
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    query: Query,
) -> Result<()> {
    let program = Program::lookup(program)?;
    Device::lookup(device)?;
    let build = program.build();
    match name {
        CL_PROGRAM_BUILD_STATUS => query.value(build.status),
        CL_PROGRAM_BUILD_OPTIONS => query.text(&build.options),
        CL_PROGRAM_BUILD_LOG => query.text(&build.log),
        CL_PROGRAM_BINARY_TYPE => query.value(match build.binary.as_ref().map(|binary| binary.kind) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            query.value(build.code().map_or(0, |code| code.global_memory() as usize))
        }
        _ => query.unknown(name),
    }
}
