//! Creating and describing images.

use std::ptr;
use std::sync::Arc;

use clarify_api::conditions::{
    ImageShape, axes_of, check_host_pointer, check_memory_flags, element_size, inherit_memory_flags,
};
use clarify_api::sys::*;
use clarify_api::{Object, Out, Properties, Query, Result, ensure, fail};
use clarify_front::{Extension, Feature, Version};

use super::memory::{check_properties, publish_filled};
use crate::context::Context;
use crate::device::{IMAGE_LIMITS, V2_1};
use crate::memory::{Backing, Memory, is_srgb, supported_formats};

pub fn clCreateImage(
    context: cl_context,
    flags: cl_mem_flags,
    format: Option<cl_image_format>,
    description: Option<cl_image_desc>,
    host: *mut c_void,
) -> Result<cl_mem> {
    clCreateImageWithProperties(context, Properties::default(), flags, format, description, host)
}

pub fn clCreateImageWithProperties(
    context: cl_context,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    format: Option<cl_image_format>,
    description: Option<cl_image_desc>,
    host: *mut c_void,
) -> Result<cl_mem> {
    let context = Context::lookup(context)?;
    context.device.require_images()?;
    check_properties(&properties)?;
    check_memory_flags(flags)?;
    let Some(format) = format else { fail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null") };
    element_size(format)?;
    let Some(description) = description else { fail!(CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is null") };
    if description.image_type == CL_MEM_OBJECT_IMAGE2D && !description.buffer.is_null() {
        let (pitch, pixel) = (description.image_row_pitch, element_size(format)?);
        let aligned = pitch.is_multiple_of(pixel);
        ensure!(aligned, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the row pitch {pitch} is not a multiple of {pixel}");
    }
    let given = ImageShape::new(format, &description, &IMAGE_LIMITS)?;
    let parent = parent_of(&context, &description, &given)?;
    let own_flags = parent.as_ref().map_or(Ok(flags), |parent| inherit_memory_flags(flags, parent.flags))?;
    check_host_pointer(flags, host)?;
    let pitched = description.image_row_pitch != 0 || given.has_slices() && description.image_slice_pitch != 0;
    // The specification allows none for a 1D image from a buffer, but the conformance suite gives one.
    let may_be_pitched = !host.is_null() || parent.is_some();
    ensure!(!pitched || may_be_pitched, CL_INVALID_IMAGE_DESCRIPTOR, "a pitch is given without a host pointer");
    let has_stencil = format.image_channel_order == CL_DEPTH_STENCIL;
    ensure!(!has_stencil, CL_IMAGE_FORMAT_NOT_SUPPORTED, "an image with a stencil can only be made from OpenGL's");
    check_supported(&context, own_flags, &given)?;

    let shape = match &parent {
        Some(parent) => parent.image.map_or(given, |viewed| ImageShape { format, ..viewed }),
        None if flags & CL_MEM_USE_HOST_PTR != 0 => given,
        None => given.packed(),
    };
    let (size, most) = (shape.bytes(), context.device.largest_allocation());
    ensure!(size as u64 <= most, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the image takes {size} bytes, more than {most}");
    let backing = match parent {
        Some(parent) => Backing::Part { parent, offset: 0 },
        None => Backing::new(&context.device, flags, size, host)?,
    };
    let mut image = Memory::new(context, own_flags, size, backing);
    (image.image, image.properties) = (Some(shape), properties);
    publish_filled(image, host, [shape.whole()?, given.whole()?])
}

/// The buffer or image that holds the image's elements.
fn parent_of(context: &Context, description: &cl_image_desc, shape: &ImageShape) -> Result<Option<Arc<Memory>>> {
    const INVALID: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;
    let is_2d = match shape.kind {
        CL_MEM_OBJECT_IMAGE1D_BUFFER => false,
        _ if description.buffer.is_null() => return Ok(None),
        CL_MEM_OBJECT_IMAGE2D => true,
        _ => fail!(INVALID, "an image of this type cannot be made from another object"),
    };
    let parent = Memory::within(context, description.buffer).map_err(|error| error.with_code(INVALID))?;
    if let Some(viewed) = &parent.image {
        ensure!(is_2d && viewed.kind == shape.kind, INVALID, "only a 2D image can be made from an image, a 2D one");
        context.device.require_version(Version::V2_0, INVALID, "an image made from an image")?;
        check_view(shape, description.image_row_pitch, viewed)?;
        return Ok(Some(parent));
    }
    if is_2d {
        let possible = context.device.makes_2d_images_from_buffers();
        ensure!(possible, CL_INVALID_OPERATION, "the device makes no 2D image from a buffer");
        let aligned = parent.address().is_multiple_of(shape.element_size);
        ensure!(aligned, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the buffer's host pointer is not aligned to a pixel");
    }
    let (needed, size) = (shape.bytes(), parent.size);
    ensure!(needed <= size, INVALID, "the image takes {needed} bytes, but its buffer has {size}");
    Ok(Some(parent))
}

/// An image made from another differs from it only in what its channels mean.
fn check_view(view: &ImageShape, row_pitch: usize, viewed: &ImageShape) -> Result<()> {
    const ORDERS: [(cl_channel_order, cl_channel_order); 5] =
        [(CL_sBGRA, CL_BGRA), (CL_BGRA, CL_sBGRA), (CL_sRGBA, CL_RGBA), (CL_RGBA, CL_sRGBA), (CL_DEPTH, CL_R)];
    let same_layout = view.size == viewed.size && (row_pitch == 0 || row_pitch == viewed.row_pitch);
    ensure!(same_layout, CL_INVALID_IMAGE_DESCRIPTOR, "the size or the row pitch is not that of the other image");
    let (own, other) = (view.format, viewed.format);
    let orders = (own.image_channel_order, other.image_channel_order);
    let compatible = own.image_channel_data_type == other.image_channel_data_type
        && (orders.0 == orders.1 || ORDERS.contains(&orders));
    ensure!(compatible, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is not compatible with the other image's");
    Ok(())
}

fn formats_for(
    context: &Context,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
) -> impl Iterator<Item = cl_image_format> {
    let (device, shares) = (&context.device, context.shares_with_gl());
    let written = flags & (CL_MEM_WRITE_ONLY | CL_MEM_READ_WRITE | CL_MEM_KERNEL_READ_AND_WRITE) != 0;
    let usable = device.has(Feature::Images)
        && (flags & CL_MEM_KERNEL_READ_AND_WRITE == 0 || device.has(Feature::ReadWriteImages))
        && (kind != CL_MEM_OBJECT_IMAGE3D || !written || device.has(Feature::Image3dWrites));
    let profile = &device.profile;
    let is_flat = matches!(kind, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY);
    let has_srgb = profile.version >= Version::V2_0 && (!written || profile.reports(Extension::SrgbImageWrites));
    let offers = move |format: cl_image_format| match (format.image_channel_order, format.image_channel_data_type) {
        (CL_DEPTH, _) => is_flat && profile.reports(Extension::DepthImages),
        (CL_DEPTH_STENCIL, _) => is_flat && !written && shares && profile.reports(Extension::GlDepthImages),
        (_, CL_UNORM_INT_101010_2) => profile.version >= V2_1,
        _ => !is_srgb(format) || has_srgb,
    };
    supported_formats().filter(move |&format| usable && offers(format))
}

pub(super) fn check_supported(context: &Context, flags: cl_mem_flags, shape: &ImageShape) -> Result<()> {
    let pair = |format: cl_image_format| (format.image_channel_order, format.image_channel_data_type);
    let (order, kind) = pair(shape.format);
    let supported = formats_for(context, flags, shape.kind).any(|format| pair(format) == (order, kind));
    ensure!(supported, CL_IMAGE_FORMAT_NOT_SUPPORTED, "the device lacks the order {order:#x} with the type {kind:#x}");
    Ok(())
}

pub fn clCreateImage2D(
    context: cl_context,
    flags: cl_mem_flags,
    format: Option<cl_image_format>,
    (width, height): (usize, usize),
    row_pitch: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    let description = describe(CL_MEM_OBJECT_IMAGE2D, (width, height, 1), (row_pitch, 0));
    clCreateImage(context, flags, format, Some(description), host).map_err(without_descriptor)
}

pub fn clCreateImage3D(
    context: cl_context,
    flags: cl_mem_flags,
    format: Option<cl_image_format>,
    size: (usize, usize, usize),
    pitches: (usize, usize),
    host: *mut c_void,
) -> Result<cl_mem> {
    Context::lookup(context)?;
    ensure!(size.2 > 1, CL_INVALID_IMAGE_SIZE, "the depth {} is not more than 1", size.2);
    let description = describe(CL_MEM_OBJECT_IMAGE3D, size, pitches);
    clCreateImage(context, flags, format, Some(description), host).map_err(without_descriptor)
}

pub(super) fn describe(
    kind: cl_mem_object_type,
    size: (usize, usize, usize),
    pitches: (usize, usize),
) -> cl_image_desc {
    cl_image_desc {
        image_type: kind,
        image_width: size.0,
        image_height: size.1,
        image_depth: size.2,
        image_array_size: 0,
        image_row_pitch: pitches.0,
        image_slice_pitch: pitches.1,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    }
}

/// The older calls have no descriptor to blame for a bad pitch.
fn without_descriptor(error: clarify_api::Error) -> clarify_api::Error {
    if error.code == CL_INVALID_IMAGE_DESCRIPTOR { error.with_code(CL_INVALID_IMAGE_SIZE) } else { error }
}

pub fn clGetSupportedImageFormats(
    context: cl_context,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    formats: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> Result<()> {
    let context = Context::lookup(context)?;
    check_memory_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    axes_of(kind)?;
    ensure!(formats.capacity() != Some(0), CL_INVALID_VALUE, "the list has room for no format");
    formats.fill(formats_for(&context, flags, kind));
    count.set(formats_for(&context, flags, kind).count() as cl_uint);
    Ok(())
}

pub fn clGetImageInfo(image: cl_mem, name: cl_image_info, query: Query) -> Result<()> {
    let image = Memory::lookup(image)?;
    let shape = image.shape()?;
    let [width, height, slices] = shape.size;
    let (has_height, has_slices) = axes_of(shape.kind)?;
    let is_3d = shape.kind == CL_MEM_OBJECT_IMAGE3D;
    match name {
        CL_IMAGE_FORMAT => query.value(shape.format),
        CL_IMAGE_ELEMENT_SIZE => query.value(shape.element_size),
        CL_IMAGE_ROW_PITCH => query.value(shape.row_pitch),
        CL_IMAGE_SLICE_PITCH => query.value(shape.reported_slice_pitch()),
        CL_IMAGE_WIDTH => query.value(width),
        CL_IMAGE_HEIGHT => query.value(if has_height { height } else { 0 }),
        CL_IMAGE_DEPTH => query.value(if is_3d { slices } else { 0 }),
        CL_IMAGE_ARRAY_SIZE => query.value(if has_slices && !is_3d { slices } else { 0 }),
        CL_IMAGE_BUFFER => {
            let buffer = image.parent().filter(|parent| parent.image.is_none());
            query.value(buffer.map(|buffer| buffer.raw()).unwrap_or_default())
        }
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => query.value::<cl_uint>(0),
        _ => query.unknown(name),
    }
}
