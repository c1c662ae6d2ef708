//! What a launch is given, as the proofs see it and as a twin takes it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use clarify_api::Result;
use clarify_api::sys::*;
use clarify_emit::Refusal;
use clarify_launch::{Argument, Buffer, Image, Launch, Range};

use crate::calls::clGetSamplerInfo;
use crate::chain::beneath;
use crate::objects::{Details, Object, Value};
use crate::owned::Owned;

const FOREIGN: &str = "is given memory or a sampler that was made by an extension or by the host's allocator";

/// Kept with each kernel: whether it has been given execution information of an extension, such as the unified shared
/// memory that it reaches through pointers. A twin would take such pointers for wild ones.
#[derive(Default)]
pub struct ForeignExecInfo(AtomicBool);

impl ForeignExecInfo {
    pub fn note(kernel: &Object) {
        kernel.state::<Self>().0.store(true, Ordering::Relaxed);
    }

    pub fn is_on(kernel: &Object) -> bool {
        kernel.state::<Self>().0.load(Ordering::Relaxed)
    }
}

pub struct Given {
    pub launch: Launch<'static>,
    pub values: Vec<Value>,
}

impl Given {
    pub fn to(kernel: &Object, range: Range) -> Result<Given, Refusal> {
        let kernel = kernel.kernel().ok_or("is no kernel")?;
        let values: Option<Vec<Value>> = kernel.arguments().into_iter().map(|argument| Some(argument?.value)).collect();
        let values = values.ok_or("has an argument that we did not see being set")?;
        let mut arguments: Vec<_> = values.iter().map(describe).collect::<Option<_>>().ok_or(FOREIGN)?;
        arguments.extend(kernel.indirect().iter().filter_map(|it| allocation(it, it.handle().addr())));
        Ok(Given { launch: Launch { range, arguments: arguments.into() }, values })
    }

    pub fn foreign() -> Refusal {
        FOREIGN.into()
    }

    /// Sets the parameters that a twin shares with the program's kernel.
    pub fn pass_to(&self, twin: &Owned) -> Result<()> {
        for (index, value) in self.values.iter().enumerate() {
            match value {
                Value::Object(object) => twin.set_handle(index, object.handle()),
                &Value::Svm { address, .. } => twin.set_svm(index, address),
                &Value::Local(size) => twin.set_argument(index, size, None),
                Value::Bytes(bytes) => twin.set_bytes(index, bytes),
                Value::Unseen => unreachable!("it has no description"),
            }?;
        }
        let indirect: Vec<usize> =
            self.launch.arguments[self.values.len()..].iter().filter_map(|it| Some(it.buffer()?.address)).collect();
        if indirect.is_empty() { Ok(()) } else { twin.set_indirect(&indirect) }
    }
}

fn describe(value: &Value) -> Option<Argument> {
    Some(match value {
        Value::Bytes(bytes) => Argument::Bytes(bytes.to_vec()),
        &Value::Local(size) => Argument::Local(size as u64),
        Value::Svm { address: 0, .. } => Argument::Null,
        Value::Svm { address, allocation: within } => allocation(within.as_ref()?, *address)?,
        Value::Object(object) => match &object.details {
            Details::Memory(described) => match &described.image {
                Some(image) => {
                    let [width, height, depth] = image.size.map(|size| size as u32);
                    Argument::Image(Image { width, height, depth, layers: depth, ..Image::default() })
                }
                None => buffer(described.size, described.host, 0, described.flags),
            },
            Details::Sampler => object.state::<OnceLock<Option<Argument>>>().get_or_init(|| sampler(object)).clone()?,
            _ => None?,
        },
        Value::Unseen => None?,
    })
}

fn allocation(object: &Arc<Object>, pointer: usize) -> Option<Argument> {
    let (svm, start) = (object.svm()?, object.handle().addr());
    Some(buffer(svm.size, start, pointer - start, svm.flags))
}

fn buffer(size: usize, address: usize, offset: usize, flags: cl_mem_flags) -> Argument {
    let (readable, writable) = (flags & CL_MEM_WRITE_ONLY == 0, flags & CL_MEM_READ_ONLY == 0);
    Argument::Buffer(Buffer {
        address,
        size: size as u64,
        offset: offset as u64,
        readable,
        writable,
        is_fine_grained: false,
        shadow: None,
    })
}

fn sampler(object: &Object) -> Option<Argument> {
    let sampler = object.handle();
    let ask = |name| {
        let answer = beneath().query(|room, answer, size| clGetSamplerInfo { sampler, name, room, answer, size });
        answer.and_then(|answer| answer.value::<cl_uint>()).ok()
    };
    let (normalized, addressing) = (ask(CL_SAMPLER_NORMALIZED_COORDS)?, ask(CL_SAMPLER_ADDRESSING_MODE)?);
    let filter = if ask(CL_SAMPLER_FILTER_MODE)? == CL_FILTER_LINEAR { 0x20 } else { 0x10 };
    Some(Argument::Sampler(u32::from(normalized != CL_FALSE) | addressing.wrapping_sub(CL_ADDRESS_NONE) << 1 | filter))
}
