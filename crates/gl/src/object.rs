//! How an OpenGL object is named and described.

use std::fmt;

use clarify_api::conditions::element_size;
use clarify_api::sys::*;
use clarify_api::{Result, fail};
use gl::types::{GLenum, GLint, GLuint};

use crate::format::Format;

pub const FACES: std::ops::RangeInclusive<GLenum> = gl::TEXTURE_CUBE_MAP_POSITIVE_X..=gl::TEXTURE_CUBE_MAP_NEGATIVE_Z;

/// What a program asks to share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Buffer(GLuint),
    Texture(Texture),
    Renderbuffer(GLuint),
}

/// One level of a texture, or of one of its faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    pub name: GLuint,
    pub target: GLenum,
    pub level: GLint,
}

impl Texture {
    /// The type of the OpenGL object, and that of its image.
    pub fn types(self) -> Result<(cl_gl_object_type, cl_mem_object_type)> {
        Ok(match self.binding() {
            gl::TEXTURE_1D => (CL_GL_OBJECT_TEXTURE1D, CL_MEM_OBJECT_IMAGE1D),
            gl::TEXTURE_1D_ARRAY => (CL_GL_OBJECT_TEXTURE1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_ARRAY),
            gl::TEXTURE_BUFFER => (CL_GL_OBJECT_TEXTURE_BUFFER, CL_MEM_OBJECT_IMAGE1D_BUFFER),
            gl::TEXTURE_2D | gl::TEXTURE_RECTANGLE => (CL_GL_OBJECT_TEXTURE2D, CL_MEM_OBJECT_IMAGE2D),
            gl::TEXTURE_CUBE_MAP if self.is_face() => (CL_GL_OBJECT_TEXTURE2D, CL_MEM_OBJECT_IMAGE2D),
            gl::TEXTURE_2D_ARRAY => (CL_GL_OBJECT_TEXTURE2D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY),
            gl::TEXTURE_3D => (CL_GL_OBJECT_TEXTURE3D, CL_MEM_OBJECT_IMAGE3D),
            gl::TEXTURE_CUBE_MAP => fail!(CL_INVALID_VALUE, "the target is a whole cube map, not one of its faces"),
            target => fail!(CL_INVALID_VALUE, "a texture with the target {target:#x} cannot be shared"),
        })
    }

    pub(crate) fn is_face(self) -> bool {
        FACES.contains(&self.target)
    }

    /// The target that it is bound to.
    pub(crate) fn binding(self) -> GLenum {
        if self.is_face() { gl::TEXTURE_CUBE_MAP } else { self.target }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Buffer(name) => write!(f, "OpenGL buffer {name}"),
            Self::Texture(texture) => write!(f, "OpenGL texture {}", texture.name),
            Self::Renderbuffer(name) => write!(f, "OpenGL renderbuffer {name}"),
        }
    }
}

/// Where an object's contents are in OpenGL. Objects with the same store are views of the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    Buffer { name: GLuint, size: usize },
    Texture(Texture, Pixels),
    Renderbuffer(GLuint, Pixels),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pixels {
    pub(crate) format: Format,
    /// As OpenGL counts, so the layers of a 1D array come second.
    pub(crate) size: [GLint; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Description {
    pub store: Store,
    /// In the store. A buffer texture may start within its buffer.
    pub offset: usize,
    pub pixels: Option<Pixels>,
}

impl Store {
    /// In bytes, with no gaps between rows.
    pub fn size(&self) -> usize {
        match self {
            Self::Buffer { size, .. } => *size,
            Self::Texture(_, pixels) | Self::Renderbuffer(_, pixels) => pixels.bytes(),
        }
    }

    pub(crate) fn name(&self) -> Name {
        match *self {
            Self::Buffer { name, .. } => Name::Buffer(name),
            Self::Texture(texture, _) => Name::Texture(texture),
            Self::Renderbuffer(name, _) => Name::Renderbuffer(name),
        }
    }
}

impl Pixels {
    pub fn format(&self) -> cl_image_format {
        self.format.for_opencl()
    }

    /// The width, the height or the layers of a 1D array, and the depth or the layers of a 2D array.
    pub fn size(&self) -> [usize; 3] {
        self.size.map(|side| side as usize)
    }

    pub(crate) fn element_size(&self) -> usize {
        element_size(self.format()).expect("every format that can be shared is one of OpenCL's")
    }

    pub(crate) fn bytes(&self) -> usize {
        self.element_size() * self.size().iter().product::<usize>()
    }
}
