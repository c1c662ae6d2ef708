//! The internal formats that can be shared, and how their pixels are laid out in transfers.

use clarify_api::sys::*;
use gl::types::GLenum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// Sized.
    pub internal: GLenum,
    /// The format and type of a transfer.
    pub layout: (GLenum, GLenum),
    pub order: cl_channel_order,
    pub channel: cl_channel_type,
}

/// A channel's type in both APIs, and the internal formats that have one, two and four of them.
const COLOURS: [(cl_channel_type, GLenum, [GLenum; 3]); 12] = [
    (CL_UNORM_INT8, gl::UNSIGNED_BYTE, [gl::R8, gl::RG8, gl::RGBA8]),
    (CL_SNORM_INT8, gl::BYTE, [gl::R8_SNORM, gl::RG8_SNORM, gl::RGBA8_SNORM]),
    (CL_UNORM_INT16, gl::UNSIGNED_SHORT, [gl::R16, gl::RG16, gl::RGBA16]),
    (CL_SNORM_INT16, gl::SHORT, [gl::R16_SNORM, gl::RG16_SNORM, gl::RGBA16_SNORM]),
    (CL_HALF_FLOAT, gl::HALF_FLOAT, [gl::R16F, gl::RG16F, gl::RGBA16F]),
    (CL_FLOAT, gl::FLOAT, [gl::R32F, gl::RG32F, gl::RGBA32F]),
    (CL_SIGNED_INT8, gl::BYTE, [gl::R8I, gl::RG8I, gl::RGBA8I]),
    (CL_SIGNED_INT16, gl::SHORT, [gl::R16I, gl::RG16I, gl::RGBA16I]),
    (CL_SIGNED_INT32, gl::INT, [gl::R32I, gl::RG32I, gl::RGBA32I]),
    (CL_UNSIGNED_INT8, gl::UNSIGNED_BYTE, [gl::R8UI, gl::RG8UI, gl::RGBA8UI]),
    (CL_UNSIGNED_INT16, gl::UNSIGNED_SHORT, [gl::R16UI, gl::RG16UI, gl::RGBA16UI]),
    (CL_UNSIGNED_INT32, gl::UNSIGNED_INT, [gl::R32UI, gl::RG32UI, gl::RGBA32UI]),
];

/// For one, two and four channels: the order, and the formats of transfers of reals and of integers.
const CHANNELS: [(cl_channel_order, GLenum, GLenum); 3] =
    [(CL_R, gl::RED, gl::RED_INTEGER), (CL_RG, gl::RG, gl::RG_INTEGER), (CL_RGBA, gl::RGBA, gl::RGBA_INTEGER)];

const OTHERS: [(GLenum, (GLenum, GLenum), cl_channel_order, cl_channel_type); 5] = [
    (gl::SRGB8_ALPHA8, (gl::RGBA, gl::UNSIGNED_BYTE), CL_sRGBA, CL_UNORM_INT8),
    (gl::DEPTH_COMPONENT16, (gl::DEPTH_COMPONENT, gl::UNSIGNED_SHORT), CL_DEPTH, CL_UNORM_INT16),
    (gl::DEPTH_COMPONENT32F, (gl::DEPTH_COMPONENT, gl::FLOAT), CL_DEPTH, CL_FLOAT),
    (gl::DEPTH24_STENCIL8, (gl::DEPTH_STENCIL, gl::UNSIGNED_INT_24_8), CL_DEPTH_STENCIL, CL_UNORM_INT24),
    (gl::DEPTH32F_STENCIL8, (gl::DEPTH_STENCIL, gl::FLOAT_32_UNSIGNED_INT_24_8_REV), CL_DEPTH_STENCIL, CL_FLOAT),
];

impl Format {
    /// `red_bits` tells what the driver has made of a format without a size.
    pub fn of(internal: GLenum, red_bits: i32) -> Option<Self> {
        let internal = match (internal, red_bits) {
            // OpenGL 1.0 named formats by their number of channels.
            (gl::RGBA | 4, 8) => gl::RGBA8,
            (gl::RG, 8) => gl::RG8,
            (gl::RED, 8) => gl::R8,
            (gl::SRGB_ALPHA, 8) => gl::SRGB8_ALPHA8,
            (gl::BGRA, 8) => {
                let layout = (gl::BGRA, gl::UNSIGNED_BYTE);
                return Some(Self { internal, layout, order: CL_BGRA, channel: CL_UNORM_INT8 });
            }
            _ => internal,
        };
        let colour = |(channel, kind, formats): (_, _, [GLenum; 3])| {
            let (order, of_reals, of_integers) = CHANNELS[formats.iter().position(|&format| format == internal)?];
            let format = if holds_integers(channel) { of_integers } else { of_reals };
            Some((internal, (format, kind), order, channel))
        };
        let other = || OTHERS.into_iter().find(|other| other.0 == internal);
        let (internal, layout, order, channel) = COLOURS.into_iter().find_map(colour).or_else(other)?;
        Some(Self { internal, layout, order, channel })
    }

    pub fn holds_integers(self) -> bool {
        holds_integers(self.channel)
    }

    /// Where it goes in a framebuffer, and the mask that names it in a blit.
    pub fn attachment(self) -> (GLenum, GLenum) {
        match self.order {
            CL_DEPTH => (gl::DEPTH_ATTACHMENT, gl::DEPTH_BUFFER_BIT),
            CL_DEPTH_STENCIL => (gl::DEPTH_STENCIL_ATTACHMENT, gl::DEPTH_BUFFER_BIT | gl::STENCIL_BUFFER_BIT),
            _ => (gl::COLOR_ATTACHMENT0, gl::COLOR_BUFFER_BIT),
        }
    }

    pub fn for_opencl(self) -> cl_image_format {
        cl_image_format { image_channel_order: self.order, image_channel_data_type: self.channel }
    }
}

fn holds_integers(channel: cl_channel_type) -> bool {
    (CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&channel)
}
