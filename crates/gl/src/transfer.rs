//! Copies the contents of a store between OpenGL and memory.

use std::ptr;

use clarify_api::Result;
use gl::types::{GLenum, GLuint};
use twox_hash::XxHash3_64;

use crate::context::{Bound, Context};
use crate::object::{Pixels, Store, Texture};

/// A buffer is digested in pieces that stay in the cache.
const PIECE: usize = 256 << 10;

impl Context {
    pub fn read(&self, store: Store, into: &mut [u8]) -> Result<()> {
        assert_eq!(into.len(), store.size());
        match store {
            Store::Buffer { name, .. } => self.read_buffer(name, 0, into),
            Store::Texture(texture, pixels) => self.read_texture(texture, pixels, into),
            Store::Renderbuffer(name, pixels) => {
                let _framebuffer = self.attach_renderbuffer(gl::READ_FRAMEBUFFER, name, pixels);
                self.read_pixels(pixels, into);
            }
        }
        self.check("reading it")
    }

    /// A digest of what it holds, which is also copied to `into` if that is given.
    pub fn digest(&self, store: Store, mut into: Option<&mut [u8]>, scratch: &mut Vec<u8>) -> Result<u64> {
        let size = store.size();
        let (step, mut digest) = (if matches!(store, Store::Buffer { .. }) { PIECE } else { size }, 0);
        for start in (0..size).step_by(step) {
            let length = step.min(size - start);
            let piece = match &mut into {
                Some(into) => &mut into[start..][..length],
                None => {
                    scratch.resize(length.max(scratch.len()), 0);
                    &mut scratch[..length]
                }
            };
            match store {
                Store::Buffer { name, .. } => self.read_buffer(name, start, piece),
                _ => self.read(store, piece)?,
            }
            digest = XxHash3_64::oneshot_with_seed(digest, piece);
        }
        self.check("reading it").map(|()| digest)
    }

    /// Returns when every context can see the bytes.
    pub fn write(&self, store: Store, bytes: &[u8]) -> Result<()> {
        assert_eq!(bytes.len(), store.size());
        match store {
            Store::Buffer { name, .. } => self.write_buffer(name, bytes),
            Store::Texture(texture, pixels) => self.write_texture(texture, pixels, bytes),
            Store::Renderbuffer(name, pixels) => self.write_renderbuffer(name, pixels, bytes),
        }
        // SAFETY: the context is current.
        unsafe { gl::Finish() };
        self.check("writing it")
    }

    fn read_buffer(&self, name: GLuint, offset: usize, into: &mut [u8]) {
        let (_bound, offset, length) =
            (self.bind_buffer(gl::COPY_READ_BUFFER, name), offset as isize, into.len() as isize);
        // SAFETY: the context is current, and each copy has the length of `into`.
        unsafe {
            if !self.is_embedded {
                return gl::GetBufferSubData(gl::COPY_READ_BUFFER, offset, length, into.as_mut_ptr().cast());
            }
            // OpenGL ES reads only by mapping, which the program's buffer may not allow.
            let _staging = self.new_buffer(gl::COPY_WRITE_BUFFER);
            gl::BufferData(gl::COPY_WRITE_BUFFER, length, ptr::null(), gl::STREAM_READ);
            gl::CopyBufferSubData(gl::COPY_READ_BUFFER, gl::COPY_WRITE_BUFFER, offset, 0, length);
            let mapped = gl::MapBufferRange(gl::COPY_WRITE_BUFFER, 0, length, gl::MAP_READ_BIT);
            if !mapped.is_null() {
                ptr::copy_nonoverlapping(mapped.cast(), into.as_mut_ptr(), into.len());
                gl::UnmapBuffer(gl::COPY_WRITE_BUFFER);
            }
        }
    }

    fn write_buffer(&self, name: GLuint, bytes: &[u8]) {
        let (bound, length) = (self.bind_buffer(gl::COPY_WRITE_BUFFER, name), bytes.len() as isize);
        let parameter = |name| bound.parameter(gl::GetBufferParameteriv, name) as GLenum;
        // SAFETY: the context is current, and each copy has the length of `bytes`.
        unsafe {
            if parameter(gl::BUFFER_IMMUTABLE_STORAGE) == 0
                || parameter(gl::BUFFER_STORAGE_FLAGS) & gl::DYNAMIC_STORAGE_BIT != 0
            {
                return gl::BufferSubData(gl::COPY_WRITE_BUFFER, 0, length, bytes.as_ptr().cast());
            }
            let _staging = self.new_buffer(gl::COPY_READ_BUFFER);
            gl::BufferData(gl::COPY_READ_BUFFER, length, bytes.as_ptr().cast(), gl::STREAM_DRAW);
            gl::CopyBufferSubData(gl::COPY_READ_BUFFER, gl::COPY_WRITE_BUFFER, 0, 0, length);
        }
    }

    fn read_texture(&self, texture: Texture, pixels: Pixels, into: &mut [u8]) {
        let (Texture { name, target, level }, (format, kind)) = (texture, pixels.format.layout);
        if !self.is_embedded {
            let _bound = self.bind_texture(texture.binding(), name);
            // SAFETY: the context is current, and the level has just been seen to have this size.
            return unsafe { gl::GetTexImage(target, level, format, kind, into.as_mut_ptr().cast()) };
        }
        // OpenGL ES reads only from framebuffers.
        let (_framebuffer, (attachment, _)) = (self.new_framebuffer(gl::READ_FRAMEBUFFER), pixels.format.attachment());
        for (layer, into) in (0..).zip(into.chunks_mut(pixels.bytes() / pixels.size()[2])) {
            // SAFETY: the context is current.
            unsafe {
                match target {
                    gl::TEXTURE_3D | gl::TEXTURE_2D_ARRAY => {
                        gl::FramebufferTextureLayer(gl::READ_FRAMEBUFFER, attachment, name, level, layer);
                    }
                    _ => gl::FramebufferTexture2D(gl::READ_FRAMEBUFFER, attachment, target, name, level),
                }
            }
            self.read_pixels(pixels, into);
        }
    }

    fn write_texture(&self, texture: Texture, pixels: Pixels, bytes: &[u8]) {
        let (Texture { name, target, level }, (format, kind)) = (texture, pixels.format.layout);
        let (_bound, [width, height, depth]) = (self.bind_texture(texture.binding(), name), pixels.size);
        let bytes = bytes.as_ptr().cast();
        // SAFETY: the context is current, and there are bytes for that many pixels.
        unsafe {
            match target {
                gl::TEXTURE_1D => gl::TexSubImage1D(target, level, 0, width, format, kind, bytes),
                gl::TEXTURE_3D | gl::TEXTURE_2D_ARRAY => {
                    gl::TexSubImage3D(target, level, 0, 0, 0, width, height, depth, format, kind, bytes);
                }
                _ => gl::TexSubImage2D(target, level, 0, 0, width, height, format, kind, bytes),
            }
        }
    }

    /// A renderbuffer takes pixels only from another framebuffer.
    fn write_renderbuffer(&self, name: GLuint, pixels: Pixels, bytes: &[u8]) {
        let ([width, height, _], (format, kind)) = (pixels.size, pixels.format.layout);
        let (internal, (attachment, mask)) = (pixels.format.internal as i32, pixels.format.attachment());
        let (staging, _source) = (self.new_texture(), self.new_framebuffer(gl::READ_FRAMEBUFFER));
        let _target = self.attach_renderbuffer(gl::DRAW_FRAMEBUFFER, name, pixels);
        // SAFETY: the context is current, and there are bytes for that many pixels.
        unsafe {
            gl::TexImage2D(gl::TEXTURE_2D, 0, internal, width, height, 0, format, kind, bytes.as_ptr().cast());
            gl::FramebufferTexture2D(gl::READ_FRAMEBUFFER, attachment, gl::TEXTURE_2D, staging.name, 0);
            if mask != gl::COLOR_BUFFER_BIT {
                gl::ReadBuffer(gl::NONE);
            }
            gl::BlitFramebuffer(0, 0, width, height, 0, 0, width, height, mask, gl::NEAREST);
        }
    }

    fn attach_renderbuffer(&self, target: GLenum, name: GLuint, pixels: Pixels) -> Bound<'_> {
        let framebuffer = self.new_framebuffer(target);
        // SAFETY: the context is current.
        unsafe { gl::FramebufferRenderbuffer(target, pixels.format.attachment().0, gl::RENDERBUFFER, name) };
        framebuffer
    }

    /// Reads one layer, from the framebuffer that is bound.
    fn read_pixels(&self, pixels: Pixels, into: &mut [u8]) {
        let ([width, height, _], (format, kind)) = (pixels.size, pixels.format.layout);
        // SAFETY: the context is current, and there is room for a layer.
        unsafe { gl::ReadPixels(0, 0, width, height, format, kind, into.as_mut_ptr().cast()) };
    }
}
