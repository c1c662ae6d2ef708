//! The image formats that the device has, and how a colour is stored in each.

use clarify_api::conditions::element_size;
use clarify_api::sys::*;
use half::f16;

const CHANNEL_TYPES: [cl_channel_type; 17] = [
    CL_UNORM_INT8,
    CL_UNORM_INT16,
    CL_SNORM_INT8,
    CL_SNORM_INT16,
    CL_SIGNED_INT8,
    CL_SIGNED_INT16,
    CL_SIGNED_INT32,
    CL_UNSIGNED_INT8,
    CL_UNSIGNED_INT16,
    CL_UNSIGNED_INT32,
    CL_HALF_FLOAT,
    CL_FLOAT,
    CL_UNORM_SHORT_565,
    CL_UNORM_SHORT_555,
    CL_UNORM_INT_101010,
    CL_UNORM_INT_101010_2,
    CL_UNORM_INT24,
];

/// Each channel order, and the components of a colour that it stores.
const ORDERS: [(cl_channel_order, &[usize]); 15] = [
    (CL_R, &[0]),
    (CL_A, &[3]),
    (CL_INTENSITY, &[0]),
    (CL_LUMINANCE, &[0]),
    (CL_DEPTH, &[0]),
    (CL_DEPTH_STENCIL, &[0]),
    (CL_RG, &[0, 1]),
    (CL_RA, &[0, 3]),
    (CL_RGB, &[0, 1, 2]),
    (CL_RGBA, &[0, 1, 2, 3]),
    (CL_BGRA, &[2, 1, 0, 3]),
    (CL_ARGB, &[3, 0, 1, 2]),
    (CL_ABGR, &[3, 2, 1, 0]),
    (CL_sRGBA, &[0, 1, 2, 3]),
    (CL_sBGRA, &[2, 1, 0, 3]),
];

/// Every pair of an order and a type above that makes a format.
pub fn supported_formats() -> impl Iterator<Item = cl_image_format> {
    let pair = |order, kind| cl_image_format { image_channel_order: order, image_channel_data_type: kind };
    let pairs = ORDERS.into_iter().flat_map(move |(order, _)| CHANNEL_TYPES.map(|kind| pair(order, kind)));
    pairs.filter(|&format| element_size(format).is_ok())
}

pub fn is_srgb(format: cl_image_format) -> bool {
    [CL_sRGBA, CL_sBGRA].contains(&format.image_channel_order)
}

/// One element of a supported format. The colour's components are floats or integers, as the channel type reads.
pub fn pack_color(format: cl_image_format, mut color: [u32; 4]) -> Vec<u8> {
    if is_srgb(format) {
        color[..3].iter_mut().for_each(|bits| *bits = linear_to_srgb(f32::from_bits(*bits)).to_bits());
    }
    let order = ORDERS.into_iter().find(|(order, _)| *order == format.image_channel_order);
    let (_, components) = order.expect("every image has a supported format");
    let channels = components.iter().map(|&component| color[component]);
    match format.image_channel_data_type {
        CL_UNORM_SHORT_565 => (pack_fields(channels, &[5, 6, 5]) as u16).to_ne_bytes().into(),
        CL_UNORM_SHORT_555 => (pack_fields(channels, &[5, 5, 5]) as u16).to_ne_bytes().into(),
        CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 => pack_fields(channels, &[10, 10, 10, 2]).to_ne_bytes().into(),
        kind => channels.flat_map(|bits| pack_channel(kind, bits)).collect(),
    }
}

fn linear_to_srgb(value: f32) -> f32 {
    if value < 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}

/// The first channel gets the highest bits.
fn pack_fields(channels: impl Iterator<Item = u32>, widths: &[u32]) -> u32 {
    channels.zip(widths).fold(0, |word, (bits, width)| {
        let largest = (1 << width) - 1;
        word << width | ((f32::from_bits(bits) * largest as f32).round_ties_even() as u32).min(largest)
    })
}

fn pack_channel(kind: cl_channel_type, bits: u32) -> Vec<u8> {
    // A cast from a float saturates and turns NaN into 0, as the specification asks.
    let scaled = |largest: f32| (f32::from_bits(bits) * largest).round_ties_even();
    let signed = bits.cast_signed();
    match kind {
        CL_UNORM_INT8 => vec![scaled(255.0) as u8],
        CL_UNORM_INT16 => (scaled(65535.0) as u16).to_ne_bytes().into(),
        CL_SNORM_INT8 => (scaled(127.0) as i8).to_ne_bytes().into(),
        CL_SNORM_INT16 => (scaled(32767.0) as i16).to_ne_bytes().into(),
        CL_SIGNED_INT8 => (signed.clamp(i8::MIN.into(), i8::MAX.into()) as i8).to_ne_bytes().into(),
        CL_SIGNED_INT16 => (signed.clamp(i16::MIN.into(), i16::MAX.into()) as i16).to_ne_bytes().into(),
        CL_UNSIGNED_INT8 => vec![u8::try_from(bits).unwrap_or(u8::MAX)],
        CL_UNSIGNED_INT16 => u16::try_from(bits).unwrap_or(u16::MAX).to_ne_bytes().into(),
        CL_HALF_FLOAT => f16::from_f32(f32::from_bits(bits)).to_ne_bytes().into(),
        _ => bits.to_ne_bytes().into(),
    }
}
