//! Which image formats exist, and how large their elements are.
#![allow(non_upper_case_globals)]

use crate::sys::*;
use crate::{Result, error};

/// The bytes in one element of an image.
pub fn element_size(format: cl_image_format) -> Result<usize> {
    let (order, kind) = (format.image_channel_order, format.image_channel_data_type);
    let size = match (order, kind) {
        (CL_RGB | CL_RGBx, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555) => Some(2),
        (CL_RGB | CL_RGBx, CL_UNORM_INT_101010) | (CL_RGBA, CL_UNORM_INT_101010_2) => Some(4),
        (CL_DEPTH_STENCIL, CL_UNORM_INT24) => Some(4),
        (CL_DEPTH_STENCIL, CL_FLOAT) => Some(8),
        _ => channel_size(kind).and_then(|size| Some(size * channel_count(order, kind, size)?)),
    };
    size.ok_or_else(|| {
        error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the channel order {order:#x} and type {kind:#x} make no format")
    })
}

fn channel_size(kind: cl_channel_type) -> Option<usize> {
    match kind {
        CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => Some(1),
        CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT => Some(2),
        CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => Some(4),
        _ => None,
    }
}

fn channel_count(order: cl_channel_order, kind: cl_channel_type, channel_size: usize) -> Option<usize> {
    let reads_as_float =
        matches!(kind, CL_UNORM_INT8 | CL_UNORM_INT16 | CL_SNORM_INT8 | CL_SNORM_INT16 | CL_HALF_FLOAT | CL_FLOAT);
    match order {
        CL_R | CL_A => Some(1),
        CL_INTENSITY | CL_LUMINANCE if reads_as_float => Some(1),
        CL_DEPTH if matches!(kind, CL_UNORM_INT16 | CL_FLOAT) => Some(1),
        CL_RG | CL_RA | CL_Rx => Some(2),
        CL_RGx => Some(3),
        CL_sRGB if kind == CL_UNORM_INT8 => Some(3),
        CL_RGBA => Some(4),
        CL_BGRA | CL_ARGB | CL_ABGR if channel_size == 1 => Some(4),
        CL_sRGBA | CL_sBGRA | CL_sRGBx if kind == CL_UNORM_INT8 => Some(4),
        _ => None,
    }
}
