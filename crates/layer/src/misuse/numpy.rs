//! `argument-type` under PyOpenCL: NumPy's type for an array or a scalar is not the parameter's.
//!
//! Only the user's own launches are judged, since libraries reinterpret bytes on purpose.

use std::ffi::CString;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clarify_api::sys::*;
use clarify_api::{Error, Result, catch_panic};
use clarify_ir::{Number, Param, ParamKind, Space, Type, Uses};
use clarify_launch::name_argument;
use clarify_report::{Rule, Severity, journal};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use strum::FromRepr;

use crate::calls::*;
use crate::objects::{self, Object};
use crate::python::Locked;
use crate::{Beneath, Call, CallSite, Check, Reply, Report, directions};

/// What numpy_hooks.py tells of.
#[derive(Clone, Copy, PartialEq, FromRepr)]
enum Event {
    /// The host fills a buffer from an array.
    Written,
    /// It takes the buffer of a PyOpenCL array.
    Viewed,
    Read,
    /// It is about to set an argument.
    Scalar,
    Array,
}

/// As NumPy's `kind` and `itemsize`.
#[derive(Clone, Copy)]
struct Dtype {
    kind: u8,
    size: usize,
}

/// Kept with a buffer: whose type its bytes last had.
#[derive(Clone, Default)]
enum Contents {
    #[default]
    Unknown,
    Host {
        dtype: Dtype,
        is_view: bool,
        is_strided: bool,
        site: CallSite,
    },
    /// Named by the kernel and its argument.
    Output {
        kernel: String,
        argument: String,
        param: Param,
        site: CallSite,
    },
}

/// Kept with a kernel: the values that are about to be set.
#[derive(Default)]
struct Announced(Mutex<FxHashMap<usize, (Event, Dtype)>>);

/// Python has told of something.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

pub struct NumPy;

macro_rules! hooks {
    ($($context:ident)*; $($overwrite:ident $target:ident,)*) => {
        $(fn $context(&self, call: Call<'_, $context>) -> Reply<$context> {
            call.forward().inspect(|_| install(call.site))
        })*
        $(fn $overwrite(&self, call: Call<'_, $overwrite>) -> Reply<$overwrite> {
            call.forward().inspect(|_| forget(call.$target))
        })*
    };
}

impl Check for NumPy {
    hooks! {
        clCreateContext clCreateContextFromType;
        clEnqueueWriteBuffer buffer, clEnqueueWriteBufferRect buffer, clEnqueueFillBuffer buffer, clEnqueueMapBuffer buffer,
        clEnqueueCopyBuffer target, clEnqueueCopyBufferRect target, clEnqueueCopyImageToBuffer buffer,
    }

    fn clSetKernelArg(&self, call: Call<'_, clSetKernelArg>) -> Reply<clSetKernelArg> {
        IS_IN_USE.load(Ordering::Relaxed).then(|| judge_value(&call)).flatten().map_or_else(|| call.forward(), Err)
    }

    fn clEnqueueNDRangeKernel(&self, call: Call<'_, clEnqueueNDRangeKernel>) -> Result<()> {
        let kernel = IS_IN_USE.load(Ordering::Relaxed).then(|| objects::find(call.kernel)).flatten();
        kernel.inspect(|kernel| judge_launch(kernel, call.beneath, call.site));
        call.forward()
    }
}

fn install(site: CallSite) {
    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
    let is_pyopencl = site.is_in_pyopencl() && !IS_INSTALLED.swap(true, Ordering::Relaxed);
    let Some(python) = is_pyopencl.then(|| Locked::take(|| true)).flatten() else { return };
    let source = CString::new(format!("{}\ninstall({})\n", include_str!("numpy_hooks.py"), note as *const () as usize));
    if python.run(c"<clarify>", &source.expect("it has no null")).is_none() {
        journal::not_checked("argument-type: NumPy's types cannot be followed in this version of PyOpenCL");
    }
}

extern "C" fn note(event: usize, handle: usize, index: usize, kind: usize, size: usize, is_strided: usize) {
    _ = catch_panic(|| {
        let (object, event) = (objects::find(std::ptr::with_exposed_provenance_mut(handle))?, Event::from_repr(event)?);
        let (dtype, is_strided) = (Dtype { kind: kind as u8, size }, is_strided != 0);
        IS_IN_USE.store(true, Ordering::Relaxed);
        match event {
            Event::Scalar | Event::Array => _ = object.state::<Announced>().0.lock().insert(index, (event, dtype)),
            Event::Read => judge_read(&object, dtype, CallSite::capture()),
            Event::Written | Event::Viewed => {
                let host =
                    Contents::Host { dtype, is_view: event == Event::Viewed, is_strided, site: CallSite::capture() };
                *contents(&object).lock() = host;
            }
        }
        Some(())
    });
}

fn contents(buffer: &Object) -> &Mutex<Contents> {
    buffer.state()
}

fn forget(buffer: cl_mem) {
    let buffer = IS_IN_USE.load(Ordering::Relaxed).then(|| objects::find(buffer)).flatten();
    buffer.inspect(|buffer| *contents(buffer).lock() = Contents::Unknown);
}

/// Gives the error with which the call is to be refused.
fn judge_value(call: &Call<'_, clSetKernelArg>) -> Option<Error> {
    let (kernel, index) = (objects::find(call.kernel)?, call.index as usize);
    let (event, dtype) = kernel.state::<Announced>().0.lock().remove(&index)?;
    let param = directions::of(&kernel, call.beneath).params.get(index)?;
    let subject = format!("{} of {kernel} is `{}`", name_argument(index, &param.name), param.type_name);
    let report = |severity, given: &str, help: &str| {
        let report = Report::new(Rule::ArgumentType, severity, format!("{subject}, and is given {given}"));
        report
            .at(call.site, format!("passes {given}"))
            .kernel(kernel.kernel().map_or("", |it| &it.name))
            .help(help)
            .send();
    };
    match (param.kind, param.numbers) {
        (ParamKind::Pointer { space: Space::Global | Space::Constant, .. }, _) if event == Event::Array => {
            let help = "pass a buffer, such as `pyopencl.array.to_device(queue, array).data`";
            report(Severity::Error, "a NumPy array in the host's memory", help);
            let code = if call.size == size_of::<cl_mem>() { CL_INVALID_MEM_OBJECT } else { CL_INVALID_ARG_SIZE };
            Some(Error::new(code, format!("{subject}, which takes a buffer and not the host's memory")))
        }
        (ParamKind::Numbers { size, .. }, Some((number, _)))
            if !dtype.suits(number) || event == Event::Scalar && dtype.is_number() && call.size != size as usize =>
        {
            let is_refused = call.size != size as usize;
            let help = format!("pass `numpy.{}(value)`, or change the parameter", Dtype::of(number));
            let severity = if is_refused { Severity::Error } else { Severity::Warning };
            (is_refused || call.site.is_users_python()).then(|| report(severity, &format!("`{dtype}`"), &help));
            None
        }
        _ => None,
    }
}

fn judge_launch(object: &Object, beneath: &Beneath, site: CallSite) {
    let Some(kernel) = object.kernel() else { return };
    let buffers = kernel
        .arguments()
        .into_iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, Arc::clone(it?.value.object()?))));
    let (directions, is_users) = (directions::of(object, beneath), site.is_users_python());
    let mut outputs = Vec::new();
    for (index, buffer) in buffers.filter(|(_, buffer)| buffer.memory().is_some_and(|it| it.image.is_none())) {
        let (uses, before) = (directions.argument(index), contents(&buffer).lock().clone());
        let param = directions.params.get(index).filter(|_| is_users && !uses.contains(Uses::ATOMIC));
        let argument = param.map(|param| name_argument(index, &param.name)).unwrap_or_default();
        if let (Some(param), Contents::Host { dtype, is_view, is_strided, site: made }) = (param, before) {
            let subject = format!("{argument} of {object}");
            let send = |report: Report, label: String| {
                report.at(site, "launched here").at(made, label).kernel(&kernel.name).send()
            };
            let wanted = param.numbers.map(|(number, _)| number).filter(|&number| !dtype.suits_elements(number));
            if let Some(number) = wanted.filter(|_| uses.contains(Uses::READ) || is_view && !uses.is_empty()) {
                let message = format!("{subject} is `{}`, and its buffer holds `{dtype}`", param.type_name);
                let help = format!("make the array with `dtype=numpy.{}`, or change the parameter", Dtype::of(number));
                send(Report::error(Rule::ArgumentType, message).help(help), format!("this array is `{dtype}`"));
            } else if is_strided {
                let message =
                    format!("{subject} is given a strided view, and the kernel sees the elements between too");
                let help = "pass a contiguous copy, or pass the strides and index with them";
                send(Report::warning(Rule::ArgumentType, message).help(help), "`data` drops the strides".to_owned());
            }
        }
        if !(uses - Uses::READ).is_empty() {
            let output =
                |param: &Param| Contents::Output { kernel: kernel.name.clone(), argument, param: param.clone(), site };
            outputs.push((buffer, param.map(output).unwrap_or_default()));
        }
    }
    for (buffer, output) in outputs {
        // A view has just been judged, and a read of it is not judged again.
        let mut contents = contents(&buffer).lock();
        *contents = if is_users && matches!(*contents, Contents::Host { is_view: true, .. }) {
            Contents::Unknown
        } else {
            output
        };
    }
}

fn judge_read(buffer: &Object, dtype: Dtype, site: CallSite) {
    let Contents::Output { kernel, argument, param, site: launched } = contents(buffer).lock().clone() else { return };
    if let Some((number, _)) =
        param.numbers.filter(|&(number, _)| !dtype.suits_elements(number) && site.is_users_python())
    {
        let message =
            format!("{argument} of kernel `{kernel}` is `{}`, and its buffer is read as `{dtype}`", param.type_name);
        Report::error(Rule::ArgumentType, message)
            .at(site, format!("this array is `{dtype}`"))
            .at(launched, "launched here")
            .kernel(kernel)
            .help(format!("make the array with `dtype=numpy.{}`, or change the parameter", Dtype::of(number)))
            .send();
    }
}

impl Dtype {
    fn of(number: Number) -> Self {
        let kind = match number {
            _ if number.ty().is_float() => b'f',
            _ if number.is_signed() => b'i',
            _ => b'u',
        };
        Self { kind, size: number.ty().bytes() as usize }
    }

    fn is_number(self) -> bool {
        b"iuf".contains(&self.kind)
    }

    /// Signs may differ, and records and complex numbers have parts that we do not know.
    fn suits(self, number: Number) -> bool {
        let wanted = Self::of(number);
        match self.kind {
            b'i' | b'u' => self.size == wanted.size && (wanted.kind != b'f' || number == Number::Half),
            b'f' => self.size == wanted.size && wanted.kind == b'f',
            b'c' => self.size == 2 * wanted.size && wanted.kind == b'f',
            _ => true,
        }
    }

    /// Bytes can stand for anything, and unsigned integers for the bits of floating numbers.
    fn suits_elements(self, number: Number) -> bool {
        let wanted = Self::of(number);
        self.suits(number)
            || self.size == 1
            || number.ty() == Type::I8
            || self.size == wanted.size && (wanted.kind == b'u' || number == Number::Short)
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = [(b'i', "int"), (b'u', "uint"), (b'f', "float")].into_iter().find(|it| it.0 == self.kind);
        write!(f, "{}{}", name.map_or("complex", |it| it.1), 8 * self.size)
    }
}
