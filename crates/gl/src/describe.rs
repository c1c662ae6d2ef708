//! Asks OpenGL what an object is like, and refuses one that cannot be shared.

use clarify_api::sys::*;
use clarify_api::{Result, ensure, error};
use gl::types::{GLenum, GLint, GLuint};

use crate::context::{Bound, Context};
use crate::format::Format;
use crate::object::{Description, FACES, Name, Pixels, Store, Texture};

const NO_OBJECT: cl_int = CL_INVALID_GL_OBJECT;
const TEXTURE_BORDER: GLenum = 0x1005;

impl Context {
    pub fn describe(&self, name: Name) -> Result<Description> {
        let (store, pixels) = match name {
            Name::Buffer(buffer) => (self.buffer(buffer)?, None),
            Name::Texture(texture) if texture.target == gl::TEXTURE_BUFFER => return self.buffer_texture(texture),
            Name::Texture(texture) => {
                let pixels = level_of(&self.texture(texture)?, texture)?;
                (Store::Texture(texture, pixels), Some(pixels))
            }
            Name::Renderbuffer(renderbuffer) => {
                let pixels = self.renderbuffer(renderbuffer)?;
                (Store::Renderbuffer(renderbuffer, pixels), Some(pixels))
            }
        };
        Ok(Description { store, offset: 0, pixels })
    }

    /// What must hold when a texture is first shared. The program may change its filters later.
    pub fn check_complete(&self, texture: Texture) -> Result<()> {
        let (bound, name, level) = (self.texture(texture)?, Name::Texture(texture), texture.level);
        if texture.target == gl::TEXTURE_BUFFER {
            ensure!(level == 0, CL_INVALID_MIP_LEVEL, "the level is {level}, but a buffer texture has only level 0");
            return Ok(());
        }
        let parameter = |name| bound.parameter(gl::GetTexParameteriv, name);
        let (mut base, mut last) = (parameter(gl::TEXTURE_BASE_LEVEL), parameter(gl::TEXTURE_MAX_LEVEL));
        let is_immutable = parameter(gl::TEXTURE_IMMUTABLE_FORMAT) != 0;
        if let levels @ 1.. = if is_immutable { parameter(gl::TEXTURE_IMMUTABLE_LEVELS) } else { 0 } {
            base = base.min(levels - 1);
            last = last.clamp(base, levels - 1);
        }
        let first = level_of(&bound, Texture { level: base, ..texture })?;
        let halved = match texture.target {
            gl::TEXTURE_RECTANGLE => 0,
            gl::TEXTURE_1D_ARRAY => 1,
            gl::TEXTURE_3D => 3,
            _ => 2,
        };
        let last = last.min(base + first.size[..halved].iter().max().map_or(0, |side| side.ilog2() as GLint));
        let lowest = if self.is_embedded { 0 } else { base };
        let is_inside = (lowest..=last).contains(&level);
        ensure!(is_inside, CL_INVALID_MIP_LEVEL, "the level is {level}, but {name} has levels {lowest} to {last}");

        let [minifying, magnifying] =
            [gl::TEXTURE_MIN_FILTER, gl::TEXTURE_MAG_FILTER].map(|it| parameter(it) as GLenum);
        let blends = magnifying != gl::NEAREST || !matches!(minifying, gl::NEAREST | gl::NEAREST_MIPMAP_NEAREST);
        let problem = "it holds integers, so both its filters must be GL_NEAREST";
        ensure!(!blends || !first.format.holds_integers(), NO_OBJECT, "{name} is incomplete: {problem}");
        let needed = if matches!(minifying, gl::NEAREST | gl::LINEAR) { base } else { last };
        let targets = if texture.is_face() { FACES } else { texture.target..=texture.target };
        for (level, target) in (base..=needed).flat_map(|level| targets.clone().map(move |target| (level, target))) {
            let mut expected = first;
            expected.size[..halved].iter_mut().for_each(|side| *side = (*side >> (level - base)).max(1));
            let is_right = level_of(&bound, Texture { target, level, ..texture }) == Ok(expected);
            ensure!(is_right || level > base, NO_OBJECT, "{name} is incomplete: its six faces are not all alike");
            ensure!(
                is_right,
                NO_OBJECT,
                "{name} is incomplete: its GL_TEXTURE_MIN_FILTER uses mipmaps, but level {level} is missing or does \
                 not match; set that filter to GL_NEAREST or GL_LINEAR"
            );
        }
        Ok(())
    }

    fn buffer(&self, name: GLuint) -> Result<Store> {
        // SAFETY: the context is current.
        ensure!(unsafe { gl::IsBuffer(name) } != 0, NO_OBJECT, "{}", absent(Name::Buffer(name)));
        let (_bound, mut size) = (self.bind_buffer(gl::COPY_READ_BUFFER, name), 0);
        // SAFETY: likewise, and the size is one number.
        unsafe { gl::GetBufferParameteri64v(gl::COPY_READ_BUFFER, gl::BUFFER_SIZE, &mut size) };
        ensure!(size > 0, NO_OBJECT, "{} has no data store: call glBufferData first", Name::Buffer(name));
        Ok(Store::Buffer { name, size: size as usize })
    }

    fn texture(&self, texture: Texture) -> Result<Bound<'_>> {
        let name = Name::Texture(texture);
        // SAFETY: the context is current.
        ensure!(unsafe { gl::IsTexture(texture.name) } != 0, NO_OBJECT, "{}", absent(name));
        let bound = self.bind_texture(texture.binding(), texture.name);
        ensure!(self.take_error().is_none(), NO_OBJECT, "{name} does not have the target {:#x}", texture.target);
        Ok(bound)
    }

    fn buffer_texture(&self, texture: Texture) -> Result<Description> {
        let (bound, name) = (self.texture(texture)?, Name::Texture(texture));
        let parameter = |name| bound.level_parameter(gl::TEXTURE_BUFFER, 0, name);
        let buffer = parameter(gl::TEXTURE_BUFFER_DATA_STORE_BINDING) as GLuint;
        ensure!(buffer != 0, NO_OBJECT, "{name} has no buffer: call glTexBuffer first");
        let (store, offset) = (self.buffer(buffer)?, parameter(gl::TEXTURE_BUFFER_OFFSET) as usize);
        let format = format_of(name, parameter(gl::TEXTURE_INTERNAL_FORMAT), 0)?;
        let left = store.size().saturating_sub(offset);
        let bytes = if let size @ 1.. = parameter(gl::TEXTURE_BUFFER_SIZE) { left.min(size as usize) } else { left };
        let width = bytes / Pixels { format, size: [1; 3] }.element_size();
        ensure!(width > 0, NO_OBJECT, "the buffer of {name} holds no whole texel");
        let size = [GLint::try_from(width).unwrap_or(GLint::MAX), 1, 1];
        Ok(Description { store, offset, pixels: Some(Pixels { format, size }) })
    }

    fn renderbuffer(&self, renderbuffer: GLuint) -> Result<Pixels> {
        let name = Name::Renderbuffer(renderbuffer);
        // SAFETY: the context is current.
        ensure!(unsafe { gl::IsRenderbuffer(renderbuffer) } != 0, NO_OBJECT, "{}", absent(name));
        let bound = self.bind_renderbuffer(renderbuffer);
        let parameter = |name| bound.parameter(gl::GetRenderbufferParameteriv, name);
        let size = [parameter(gl::RENDERBUFFER_WIDTH), parameter(gl::RENDERBUFFER_HEIGHT), 1];
        ensure!(!size.contains(&0), NO_OBJECT, "{name} has no storage: call glRenderbufferStorage first");
        ensure!(parameter(gl::RENDERBUFFER_SAMPLES) == 0, CL_INVALID_OPERATION, "{name} is multisampled");
        let format =
            format_of(name, parameter(gl::RENDERBUFFER_INTERNAL_FORMAT), parameter(gl::RENDERBUFFER_RED_SIZE))?;
        Ok(Pixels { format, size })
    }
}

fn absent(name: Name) -> String {
    format!("there is no {name} in the share group: it has been deleted, or was never bound")
}

fn level_of(bound: &Bound<'_>, texture: Texture) -> Result<Pixels> {
    let (name, level) = (Name::Texture(texture), texture.level);
    let parameter = |name| bound.level_parameter(texture.target, level, name);
    let size = [gl::TEXTURE_WIDTH, gl::TEXTURE_HEIGHT, gl::TEXTURE_DEPTH].map(parameter);
    ensure!(!size.contains(&0), NO_OBJECT, "level {level} of {name} is not defined");
    ensure!(parameter(TEXTURE_BORDER) == 0, CL_INVALID_OPERATION, "{name} has a border");
    Ok(Pixels {
        format: format_of(name, parameter(gl::TEXTURE_INTERNAL_FORMAT), parameter(gl::TEXTURE_RED_SIZE))?,
        size,
    })
}

fn format_of(name: Name, internal: GLint, red_bits: GLint) -> Result<Format> {
    Format::of(internal as GLenum, red_bits).ok_or_else(|| {
        error!(
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "{name} has the internal format {internal:#x}, which OpenCL lacks; use a sized one with 1, 2 or 4 \
             channels, such as GL_RGBA8"
        )
    })
}
