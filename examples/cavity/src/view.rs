//! The OpenCL side of the view: kernels write the scene's objects, and OpenGL then draws them.
#![allow(unsafe_code)]

use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, ClMem, Image};

use crate::picture;
use crate::scene::{PARTICLES, Scene};
use crate::solver::Solver;

pub struct View {
    pub forgets_particles: bool,
    paint: Kernel,
    drift: Kernel,
    speeds: Image,
    particles: Buffer<f32>,
    scene: Scene,
    /// Where frames go if there is no window.
    folder: Option<PathBuf>,
    frames: u32,
}

impl View {
    pub fn new(solver: &Solver, scene: Scene, folder: Option<PathBuf>) -> Result<Self> {
        if let Some(folder) = &folder {
            fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        }
        scene.finish();
        // SAFETY: the objects are in the share group of that context, and outlive these.
        let (speeds, particles) = unsafe {
            (
                Image::create_from_gl_texture(&solver.context, CL_MEM_WRITE_ONLY, gl::TEXTURE_2D, 0, scene.texture)?,
                Buffer::create_from_gl_buffer(&solver.context, CL_MEM_READ_WRITE, scene.particles)?,
            )
        };
        let (paint, drift) = (Kernel::create(&solver.program, "paint")?, Kernel::create(&solver.program, "drift")?);
        Ok(Self { forgets_particles: false, paint, drift, speeds, particles, scene, folder, frames: 0 })
    }

    /// Draws the flow, `steps` after the last frame. Says whether the user wants more.
    pub fn show(&mut self, solver: &Solver, steps: u32) -> Result<bool> {
        let (field, queue) = (solver.measure()?, &solver.queue);
        let both = [self.speeds.get(), self.particles.get()].map(|object| object.cast_const());
        let shared = if self.forgets_particles { &both[..1] } else { &both };
        self.scene.finish();
        // SAFETY: the arguments are those of the kernels, and OpenGL is idle until the queue is.
        unsafe {
            queue.enqueue_acquire_gl_objects(shared, &[])?;
            solver.launch(&self.paint, &[field.get(), self.speeds.get()])?;
            let mut drift = ExecuteKernel::new(&self.drift);
            drift.set_arg(&field).set_arg(&self.particles).set_arg(&steps);
            drift.set_global_work_size(PARTICLES).enqueue_nd_range(queue)?;
            queue.enqueue_release_gl_objects(shared, &[])?;
        }
        queue.finish()?;

        self.scene.draw();
        self.frames += 1;
        if let Some(path) = self.folder.as_ref().map(|folder| folder.join(format!("{:04}.png", self.frames))) {
            picture::save(self.scene.pixels(), &path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.scene.screen.present()
    }
}
