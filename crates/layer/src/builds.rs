//! What each program was built from, also if it comes from a vendor's binary that an earlier run was given.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{FromC, List, Result, on_large_stack, programs};
use clarify_binary::{Binary, BinaryKind, Recipe, Unit};
use clarify_cache::Cache;
use clarify_emit::Refusal;
use clarify_front::{Language, Options, Profile, preprocess};
use itertools::Itertools;
use parking_lot::Mutex;

use crate::calls::*;
use crate::objects::{self, Object, States};
use crate::source::Build;
use crate::{Beneath, Call, Check, Reply, macros};

const CACHE: &str = "sources";

/// How to get from "a binary that Clarify has not seen being built" to one that it has.
pub const REBUILD: &str = "empty the program's own cache of kernels, so that it builds them once under Clarify";

/// A program, an object or a library, on one device.
#[derive(Default)]
pub struct Built {
    pub recipe: Recipe,
    pub link_options: Options,
    /// What the checks have made of it.
    pub states: States,
}

type Outcome = Result<Arc<Built>, Refusal>;

/// Kept with each program, by device.
#[derive(Default)]
struct ByDevice(Mutex<HashMap<usize, Outcome>>);

pub fn of(program: &Object, device: cl_device_id) -> Outcome {
    program.state::<ByDevice>().0.lock().get(&device.addr()).cloned().unwrap_or_else(|| Err(without_source()))
}

/// One for each device, and at least one.
pub fn all(program: &Object) -> Result<Vec<Arc<Built>>, Refusal> {
    let all: Vec<_> = program.state::<ByDevice>().0.lock().values().cloned().try_collect()?;
    if all.is_empty() { Err(without_source()) } else { Ok(all) }
}

fn without_source() -> Refusal {
    "comes from a program without source".into()
}

/// What a binary of ours holds, or what a vendor's was built from.
pub fn units_of(binary: &[u8]) -> Option<Vec<Unit>> {
    let remembered = || Binary::from_bytes(&Cache::of_user(CACHE)?.get(&[binary])?).ok();
    Binary::from_bytes(binary).ok().or_else(remembered).map(|binary| binary.units)
}

/// Each device of the call with its binary.
pub fn binaries<'a>(call: &Call<'a, clCreateProgramWithBinary>) -> Vec<(cl_device_id, &'a [u8])> {
    // SAFETY: they are the program's arguments.
    let (devices, binaries) = unsafe {
        let devices = List::from_c((call.count, call.devices));
        (devices, programs::binaries(devices.count, call.lengths, call.binaries))
    };
    let pairs = devices.items.unwrap_or_default().iter().zip(binaries.unwrap_or_default());
    pairs.filter_map(|(&device, binary)| Some((device, binary.ok()?))).collect()
}

/// Notes each build as it is made. Later the headers may be gone, the driver may refuse questions about a program that only
/// its kernels keep alive, and the kernel that asks for its macros would wait among the program's.
pub struct Builds {
    pub remembers_binaries: bool,
}

impl Check for Builds {
    fn clBuildProgram(&self, call: Call<'_, clBuildProgram>) -> Reply<clBuildProgram> {
        call.forward().inspect(|()| note_build(call.beneath, call.program, Build::of_build(&call)))
    }

    fn clCompileProgram(&self, call: Call<'_, clCompileProgram>) -> Reply<clCompileProgram> {
        call.forward().inspect(|()| note_build(call.beneath, call.program, Build::of_compile(&call)))
    }

    fn clLinkProgram(&self, call: Call<'_, clLinkProgram>) -> Reply<clLinkProgram> {
        // SAFETY: they are the program's arguments.
        let (inputs, options): (List<'_, cl_program>, &[u8]) =
            unsafe { (List::from_c((call.input_count, call.inputs)), FromC::from_c(call.options)) };
        let linked = call.forward()?;
        let inputs = inputs.items.unwrap_or_default().iter().copied().filter_map(objects::find).collect_vec();
        for device in devices_of(call.beneath, linked) {
            let parts: Result<Vec<_>, _> = inputs.iter().map(|input| of(input, device)).collect();
            let link = |parts: Vec<Arc<Built>>| Built {
                recipe: Recipe(parts.iter().flat_map(|part| part.recipe.0.clone()).collect()),
                link_options: Options::parse_link(&String::from_utf8_lossy(options)).unwrap_or_default(),
                ..Built::default()
            };
            keep(linked, device, parts.map(link).map(Arc::new));
        }
        Ok(linked)
    }

    fn clCreateProgramWithBinary(&self, call: Call<'_, clCreateProgramWithBinary>) -> Reply<clCreateProgramWithBinary> {
        let program = call.forward()?;
        for (device, binary) in binaries(&call) {
            let units =
                units_of(binary).ok_or(format!("comes from a binary that Clarify has not seen being built: {REBUILD}"));
            keep(program, device, units.and_then(|units| built(call.beneath, call.context, device, units)));
        }
        Ok(program)
    }

    fn clGetProgramInfo(&self, call: Call<'_, clGetProgramInfo>) -> Reply<clGetProgramInfo> {
        call.forward()
            .inspect(|()| _ = (self.remembers_binaries && call.name == CL_PROGRAM_BINARIES).then(|| remember(&call)))
    }
}

fn devices_of(beneath: &Beneath, program: cl_program) -> Vec<cl_device_id> {
    beneath.program_info(program, CL_PROGRAM_DEVICES).map(|devices| devices.handles()).unwrap_or_default()
}

fn keep(program: cl_program, device: cl_device_id, outcome: Outcome) {
    let _replaced = objects::find(program).map(|it| it.state::<ByDevice>().0.lock().insert(device.addr(), outcome));
}

/// The build of a binary changes nothing.
fn note_build(beneath: &Beneath, program: cl_program, build: Build<'_>) {
    if let Ok(context) = build.context(beneath)
        && let Ok((devices, unit)) = build.read(beneath)
        && !unit.source.is_empty()
    {
        devices.into_iter().for_each(|it| keep(program, it, built(beneath, context, it, vec![unit.clone()])));
    }
}

fn built(beneath: &Beneath, context: cl_context, device: cl_device_id, units: Vec<Unit>) -> Outcome {
    let part = |mut unit: Unit| {
        let profile = macros::profile_for(beneath, context, device, &unit)
            .map_err(|error| format!("runs on a device that we cannot describe: {}", error.reason))?;
        read_headers(&mut unit, &profile);
        Ok::<_, Refusal>((unit, profile))
    };
    Ok(Arc::new(Built { recipe: Recipe(units.into_iter().map(part).try_collect()?), ..Built::default() }))
}

fn read_headers(unit: &mut Unit, profile: &Profile) {
    if unit.includes.is_none()
        && !unit.is_spirv()
        && macros::includes_headers(unit)
        && let Ok(language) = Options::parse_known(&unit.options).and_then(|it| Language::new(profile.clone(), it.0))
    {
        _ = on_large_stack(|| {
            let (source, mut files) = unit.open();
            preprocess("program", source, &language, &mut files);
        });
    }
    unit.includes.get_or_insert_default();
}

fn remember(call: &Call<'_, clGetProgramInfo>) -> Option<()> {
    let program = objects::find(call.program)?;
    let sizes = call.beneath.program_info(call.program, CL_PROGRAM_BINARY_SIZES).ok()?.into_bytes();
    // SAFETY: the program gave this list of places.
    let places =
        unsafe { List::<*const u8>::new(call.room / size_of::<usize>(), call.answer.cast_const().cast()) }.items?;
    let sizes = sizes.as_chunks().0.iter().copied().map(usize::from_ne_bytes);
    for ((device, size), &place) in devices_of(call.beneath, call.program).into_iter().zip(sizes).zip(places) {
        // SAFETY: the driver has put so many bytes in each place that is not null.
        if let (Some(binary @ [_, ..]), Ok(built)) = (unsafe { List::new(size, place) }.items, of(&program, device)) {
            let units = built.recipe.0.iter().map(|(unit, _)| unit.clone()).collect();
            Cache::of_user(CACHE)?.put(&[binary], &Binary { kind: BinaryKind::Executable, units }.to_bytes());
        }
    }
    Some(())
}
