//! `argument-type`: `clSetKernelArg` is given a live handle of a kind that the parameter does not take.

use clarify_api::sys::*;
use clarify_binary::image_type;
use clarify_ir::{ParamKind, Space, Type};
use clarify_report::{Rule, Severity};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::calls::{clGetKernelArgInfo, clSetKernelArg};
use crate::objects::{self, Kind, Object};
use crate::{Call, Report, directions};

/// What a parameter takes, or an argument is.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Memory(cl_mem_object_type),
    Sampler,
    Queue,
    /// As wide as a handle.
    Number,
}

/// Kept with a kernel.
#[derive(Default)]
struct Classes(Mutex<FxHashMap<cl_uint, Option<Class>>>);

pub fn judge(call: &Call<'_, clSetKernelArg>, given: &Object) -> Option<()> {
    let own = match given.kind() {
        Kind::Sampler => Class::Sampler,
        Kind::Queue => Class::Queue,
        _ => Class::Memory(given.memory()?.kind),
    };
    let kernel = objects::find(call.kernel)?;
    let classes = &kernel.state::<Classes>().0;
    let known = classes.lock().get(&call.index).copied();
    let wanted = known.unwrap_or_else(|| analysed(call, &kernel).or_else(|| declared(call)));
    if known.is_none() {
        classes.lock().insert(call.index, wanted);
    }
    let wanted = wanted.filter(|&wanted| wanted != own)?;
    let (severity, help) = match wanted {
        Class::Number => (Severity::Warning, "pass the number itself, or make the parameter a `global` pointer"),
        _ => (Severity::Error, "check the argument's index against the kernel's list of parameters"),
    };
    let message = format!("argument {} of {kernel} takes {}, and is set to {}", call.index, wanted.noun(), own.noun());
    Report::new(Rule::ArgumentType, severity, message)
        .at(call.site, format!("passes the handle of {given}"))
        .created(given)
        .kernel(&kernel.kernel()?.name)
        .help(help)
        .send();
    Some(())
}

fn analysed(call: &Call<'_, clSetKernelArg>, kernel: &Object) -> Option<Class> {
    Some(match directions::of(kernel, call.beneath).params.get(call.index as usize)?.kind {
        ParamKind::Pointer { space: Space::Global | Space::Constant, .. } => Class::Memory(CL_MEM_OBJECT_BUFFER),
        ParamKind::Image(kind, _) => Class::Memory(image_type(kind)),
        ParamKind::Sampler => Class::Sampler,
        ParamKind::Numbers { ty: Type::I64 | Type::F64, count: 1, .. } => Class::Number,
        _ => return None,
    })
}

/// By the name that the driver gives the type, if it gives one.
fn declared(call: &Call<'_, clSetKernelArg>) -> Option<Class> {
    let (kernel, index) = (call.kernel, call.index);
    let ask = |name| {
        call.beneath.query(|room, answer, size| clGetKernelArgInfo { kernel, index, name, room, answer, size }).ok()
    };
    let is_pipe = ask(CL_KERNEL_ARG_TYPE_QUALIFIER)?.value::<cl_bitfield>().ok()?
        & cl_bitfield::from(CL_KERNEL_ARG_TYPE_PIPE)
        != 0;
    let is_local = ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?.value::<cl_uint>().ok()? == CL_KERNEL_ARG_ADDRESS_LOCAL;
    Some(match ask(CL_KERNEL_ARG_TYPE_NAME)?.string().as_str() {
        _ if is_pipe => Class::Memory(CL_MEM_OBJECT_PIPE),
        name if name.ends_with('*') && !is_local => Class::Memory(CL_MEM_OBJECT_BUFFER),
        "sampler_t" => Class::Sampler,
        "queue_t" => Class::Queue,
        "long" | "ulong" | "double" => Class::Number,
        name => Class::Memory(image_type(name.parse().ok()?)),
    })
}

impl Class {
    fn noun(self) -> &'static str {
        match self {
            Class::Memory(CL_MEM_OBJECT_IMAGE1D) => "a 1D image",
            Class::Memory(CL_MEM_OBJECT_IMAGE1D_BUFFER) => "a 1D buffer image",
            Class::Memory(CL_MEM_OBJECT_IMAGE1D_ARRAY) => "an array of 1D images",
            Class::Memory(CL_MEM_OBJECT_IMAGE2D) => "a 2D image",
            Class::Memory(CL_MEM_OBJECT_IMAGE2D_ARRAY) => "an array of 2D images",
            Class::Memory(CL_MEM_OBJECT_IMAGE3D) => "a 3D image",
            Class::Memory(CL_MEM_OBJECT_PIPE) => "a pipe",
            Class::Memory(_) => "a buffer",
            Class::Sampler => "a sampler",
            Class::Queue => "a queue",
            Class::Number => "a number",
        }
    }
}
