//! The OpenGL side of the view: a texture of the fluid's speed, under particles that drift with it.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ptr;

use anyhow::{Result, ensure};
use gl::types::GLuint;

use crate::picture::PIXELS;
use crate::screen::Screen;

pub const PARTICLES: usize = 4096;

/// Vertices 0 to 2 of the backdrop make a triangle that covers the screen.
const VERTEX_SHADER: &CStr = c"#version 330
    layout(location = 0) in vec2 particle;
    uniform bool is_backdrop;
    out vec2 place;
    void main() {
        place = is_backdrop ? 2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) : particle;
        gl_Position = vec4(2.0 * place - 1.0, 0.0, 1.0);
    }";

const FRAGMENT_SHADER: &CStr = c"#version 330
    uniform sampler2D speeds;
    uniform bool is_backdrop;
    in vec2 place;
    out vec4 colour;
    void main() {
        colour = is_backdrop ? texture(speeds, place) : vec4(0.92, 0.92, 0.92, 1.0);
    }";

/// Its objects stay bound, and the screen's context current.
pub struct Scene {
    pub screen: Screen,
    pub texture: GLuint,
    pub particles: GLuint,
    is_backdrop: i32,
}

impl Scene {
    pub fn new(screen: Screen, size: usize) -> Result<Self> {
        // Multiples of these two irrational numbers cover the square evenly.
        let start = |particle: usize| [0.754_877_7, 0.569_840_3].map(|step: f32| (particle as f32 * step).fract());
        let places: Vec<[f32; 2]> = (0..PARTICLES).map(start).collect();
        let (mut texture, mut particles, mut layout, mut linked, side) = (0, 0, 0, 0, size as i32);
        // SAFETY: a context is current, and each pointer is to as much as its call takes.
        unsafe {
            let program = gl::CreateProgram();
            for (kind, source) in [(gl::VERTEX_SHADER, VERTEX_SHADER), (gl::FRAGMENT_SHADER, FRAGMENT_SHADER)] {
                let shader = gl::CreateShader(kind);
                gl::ShaderSource(shader, 1, &source.as_ptr(), ptr::null());
                gl::CompileShader(shader);
                gl::AttachShader(program, shader);
            }
            gl::LinkProgram(program);
            gl::GetProgramiv(program, gl::LINK_STATUS, &mut linked);
            ensure!(linked != 0, "the shaders do not build");
            gl::UseProgram(program);

            gl::GenTextures(1, &mut texture);
            gl::BindTexture(gl::TEXTURE_2D, texture);
            gl::TexImage2D(gl::TEXTURE_2D, 0, gl::RGBA8 as _, side, side, 0, gl::RGBA, gl::UNSIGNED_BYTE, ptr::null());
            gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_MIN_FILTER, gl::LINEAR as _);
            gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_WRAP_S, gl::CLAMP_TO_EDGE as _);
            gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_WRAP_T, gl::CLAMP_TO_EDGE as _);

            gl::GenVertexArrays(1, &mut layout);
            gl::BindVertexArray(layout);
            gl::GenBuffers(1, &mut particles);
            gl::BindBuffer(gl::ARRAY_BUFFER, particles);
            gl::BufferData(gl::ARRAY_BUFFER, size_of_val(&*places) as _, places.as_ptr().cast(), gl::DYNAMIC_DRAW);
            gl::VertexAttribPointer(0, 2, gl::FLOAT, gl::FALSE, 0, ptr::null());
            gl::EnableVertexAttribArray(0);
            gl::PointSize(2.0);
            Ok(Self {
                screen,
                texture,
                particles,
                is_backdrop: gl::GetUniformLocation(program, c"is_backdrop".as_ptr()),
            })
        }
    }

    /// OpenGL must be done with the objects before OpenCL takes them.
    pub fn finish(&self) {
        // SAFETY: a context is current.
        unsafe { gl::Finish() };
    }

    pub fn draw(&self) {
        // SAFETY: a context is current, and the buffer has that many particles.
        unsafe {
            gl::Uniform1i(self.is_backdrop, 1);
            gl::DrawArrays(gl::TRIANGLES, 0, 3);
            gl::Uniform1i(self.is_backdrop, 0);
            gl::DrawArrays(gl::POINTS, 0, PARTICLES as _);
        }
    }

    /// What has been drawn, as rows of RGB from the bottom.
    pub fn pixels(&self) -> Vec<Vec<u8>> {
        let mut pixels = vec![0u8; 3 * PIXELS * PIXELS];
        // SAFETY: a context is current, and there is room for the rows, whose length needs no padding.
        unsafe {
            gl::ReadPixels(0, 0, PIXELS as _, PIXELS as _, gl::RGB, gl::UNSIGNED_BYTE, pixels.as_mut_ptr().cast())
        };
        pixels.chunks(3 * PIXELS).map(<[u8]>::to_vec).collect()
    }
}
