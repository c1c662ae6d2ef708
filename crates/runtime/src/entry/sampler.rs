//! Samplers.

use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{Handle, Object, Properties, Query, Result};

use crate::context::Context;
use crate::sampler::{Modes, Sampler};

pub fn clCreateSampler(
    context: cl_context,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<cl_sampler> {
    let context = Context::lookup(context)?;
    create(context, Modes::new(normalized.into(), addressing.into(), filter.into())?, Properties::default())
}

pub fn clCreateSamplerWithProperties(
    context: cl_context,
    properties: Properties<cl_sampler_properties>,
) -> Result<cl_sampler> {
    let context = Context::lookup(context)?;
    let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE].map(u64::from);
    let [normalized, addressing, filter] = properties.values(names, CL_INVALID_VALUE)?;
    let modes = Modes::new(
        normalized.unwrap_or(CL_TRUE.into()),
        addressing.unwrap_or(CL_ADDRESS_CLAMP.into()),
        filter.unwrap_or(CL_FILTER_NEAREST.into()),
    )?;
    create(context, modes, properties)
}

fn create(context: Arc<Context>, modes: Modes, properties: Properties<cl_sampler_properties>) -> Result<cl_sampler> {
    context.device.require_images()?;
    Ok(Arc::new(Sampler { handle: Handle::default(), context, modes, properties }).publish())
}

pub fn clRetainSampler(sampler: cl_sampler) -> Result<()> {
    Sampler::retain(sampler)
}

pub fn clReleaseSampler(sampler: cl_sampler) -> Result<()> {
    Sampler::release(sampler)
}

pub fn clGetSamplerInfo(sampler: cl_sampler, name: cl_sampler_info, query: Query) -> Result<()> {
    let sampler = Sampler::lookup(sampler)?;
    match name {
        CL_SAMPLER_REFERENCE_COUNT => query.value(sampler.reference_count()),
        CL_SAMPLER_CONTEXT => query.value(sampler.context.raw()),
        CL_SAMPLER_NORMALIZED_COORDS => query.flag(sampler.modes.normalized),
        CL_SAMPLER_ADDRESSING_MODE => query.value(sampler.modes.addressing),
        CL_SAMPLER_FILTER_MODE => query.value(sampler.modes.filter),
        CL_SAMPLER_PROPERTIES => query.slice(sampler.properties.as_given()),
        _ => query.unknown(name),
    }
}
