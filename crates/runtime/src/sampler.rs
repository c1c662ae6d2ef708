//! Samplers.

use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{Handle, Properties, Result, ensure};

use crate::context::Context;

pub struct Sampler {
    pub handle: Handle<Self>,
    pub context: Arc<Context>,
    pub modes: Modes,
    pub properties: Properties<cl_sampler_properties>,
}

object!(Sampler, "sampler", CL_INVALID_SAMPLER);

#[derive(Clone, Copy)]
pub struct Modes {
    pub normalized: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
}

impl Modes {
    pub fn new(normalized: u64, addressing: u64, filter: u64) -> Result<Self> {
        let within = |value: u64, first: u32, last: u32, what| {
            ensure!((first.into()..=last.into()).contains(&value), CL_INVALID_VALUE, "{value:#x} is not {what}");
            Ok(value as u32)
        };
        Ok(Self {
            normalized: within(normalized, CL_FALSE, CL_TRUE, "CL_TRUE or CL_FALSE")? == CL_TRUE,
            addressing: within(addressing, CL_ADDRESS_NONE, CL_ADDRESS_MIRRORED_REPEAT, "an addressing mode")?,
            filter: within(filter, CL_FILTER_NEAREST, CL_FILTER_LINEAR, "a filter mode")?,
        })
    }

    /// As OpenCL C's `CLK_*` constants spell it. They number the modes in the API's order.
    pub fn kernel_flags(self) -> u32 {
        u32::from(self.normalized)
            | (self.addressing - CL_ADDRESS_NONE) << 1
            | 0x10 << (self.filter - CL_FILTER_NEAREST)
    }
}
