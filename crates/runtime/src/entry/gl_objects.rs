//! Making memory objects from OpenGL's, and asking what they were made from.

use std::sync::Arc;

use clarify_api::conditions::ImageShape;
use clarify_api::sys::*;
use clarify_api::{Object, Out, Query, Result, ensure, error, fail};
use clarify_gl::{Description, Name, Pixels, Texture};

use super::image::{check_supported, describe};
use crate::context::Context;
use crate::device::IMAGE_LIMITS;
use crate::memory::mirror::Shared;
use crate::memory::{Backing, HeldBytes, Memory};

pub fn clCreateFromGLBuffer(context: cl_context, flags: cl_mem_flags, buffer: cl_GLuint) -> Result<cl_mem> {
    share(context, flags, Name::Buffer(buffer), None)
}

pub fn clCreateFromGLRenderbuffer(context: cl_context, flags: cl_mem_flags, buffer: cl_GLuint) -> Result<cl_mem> {
    share(context, flags, Name::Renderbuffer(buffer), None)
}

pub fn clCreateFromGLTexture(
    context: cl_context,
    flags: cl_mem_flags,
    target: cl_GLenum,
    level: cl_GLint,
    name: cl_GLuint,
) -> Result<cl_mem> {
    share(context, flags, Name::Texture(Texture { name, target, level }), None)
}

pub fn clCreateFromGLTexture2D(
    context: cl_context,
    flags: cl_mem_flags,
    target: cl_GLenum,
    level: cl_GLint,
    name: cl_GLuint,
) -> Result<cl_mem> {
    share(context, flags, Name::Texture(Texture { name, target, level }), Some(CL_MEM_OBJECT_IMAGE2D))
}

pub fn clCreateFromGLTexture3D(
    context: cl_context,
    flags: cl_mem_flags,
    target: cl_GLenum,
    level: cl_GLint,
    name: cl_GLuint,
) -> Result<cl_mem> {
    share(context, flags, Name::Texture(Texture { name, target, level }), Some(CL_MEM_OBJECT_IMAGE3D))
}

/// The calls of OpenCL 1.0 each make `only` one type of image.
fn share(context: cl_context, flags: cl_mem_flags, name: Name, only: Option<cl_mem_object_type>) -> Result<cl_mem> {
    let context = Context::lookup(context)?;
    let sharing = context.sharing()?;
    let is_valid = matches!(flags, 0 | CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    ensure!(is_valid, CL_INVALID_VALUE, "{flags:#x} is not CL_MEM_READ_WRITE, CL_MEM_READ_ONLY or CL_MEM_WRITE_ONLY");
    let (_, kind) = types_of(name)?;
    ensure!(only.is_none_or(|only| only == kind), CL_INVALID_VALUE, "this call does not take that target");

    let Description { store, offset, pixels } = sharing.group.describe(name)?;
    let shape = pixels.map(|pixels| shape_of(&context, flags, kind, pixels)).transpose()?;
    let mirror = sharing.mirror(store, context.device.memory_size).map_err(|error| match (error.code, name) {
        (CL_MEM_OBJECT_ALLOCATION_FAILURE, _) | (_, Name::Buffer(_)) => error.with_code(CL_OUT_OF_RESOURCES),
        _ => error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format of {name} cannot be read: {}", error.reason),
    })?;
    let size = shape.map_or(store.size(), |shape| shape.bytes());
    let mut memory =
        Memory::new(context, flags, size, Backing::Gl(Shared { name, mirror, offset, is_acquired: false.into() }));
    memory.image = shape;
    let memory = Arc::new(memory);
    HeldBytes::all_of(&memory)?.take_as_written();
    Ok(memory.publish())
}

/// The type of the OpenGL object, and that of its memory object.
fn types_of(name: Name) -> Result<(cl_gl_object_type, cl_mem_object_type)> {
    match name {
        Name::Buffer(_) => Ok((CL_GL_OBJECT_BUFFER, CL_MEM_OBJECT_BUFFER)),
        Name::Renderbuffer(_) => Ok((CL_GL_OBJECT_RENDERBUFFER, CL_MEM_OBJECT_IMAGE2D)),
        Name::Texture(texture) => texture.types(),
    }
}

fn shape_of(context: &Context, flags: cl_mem_flags, kind: cl_mem_object_type, pixels: Pixels) -> Result<ImageShape> {
    context.device.require_images()?;
    let [width, height, depth] = pixels.size();
    let image_array_size = if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { height } else { depth };
    let description = cl_image_desc { image_array_size, ..describe(kind, (width, height, depth), (0, 0)) };
    let shape = ImageShape::new(pixels.format(), &description, &IMAGE_LIMITS);
    let shape = shape.map_err(|error| error.with_code(CL_OUT_OF_RESOURCES))?;
    let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
    let has_stencil = shape.format.image_channel_order == CL_DEPTH_STENCIL;
    let problem = "an image with a stencil must be CL_MEM_READ_ONLY";
    ensure!(!has_stencil || flags == CL_MEM_READ_ONLY, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{problem}");
    check_supported(context, flags, &shape).map_err(|error| error.with_code(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR))?;
    Ok(shape)
}

pub fn clGetGLObjectInfo(memory: cl_mem, kind: Out<cl_gl_object_type>, number: Out<cl_GLuint>) -> Result<()> {
    let name = Memory::lookup(memory)?.shared()?.name;
    let (Name::Buffer(own) | Name::Renderbuffer(own) | Name::Texture(Texture { name: own, .. })) = name;
    kind.set(types_of(name)?.0);
    number.set(own);
    Ok(())
}

pub fn clGetGLTextureInfo(memory: cl_mem, name: cl_gl_texture_info, query: Query) -> Result<()> {
    let texture = match Memory::lookup(memory)?.shared()?.name {
        Name::Texture(texture) => texture,
        other => fail!(CL_INVALID_GL_OBJECT, "{memory:p} was made from {other}, not from a texture"),
    };
    ensure!(query.is_wanted(), CL_INVALID_VALUE, "neither the answer nor its size is asked for");
    match name {
        CL_GL_TEXTURE_TARGET => query.value(texture.target),
        CL_GL_MIPMAP_LEVEL => query.value(texture.level),
        _ => query.unknown(name),
    }
}
