//! The OpenCL side: two lattices on the device, which swap roles at each step.
#![allow(unsafe_code)]

use std::{mem, ptr};

use anyhow::{Context as _, Result, anyhow};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, ClMem, cl_mem_flags};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_context_properties, cl_mem};

use crate::field::Field;
use crate::kernels::DIRECTIONS;

/// How many steps may wait in the queue.
const BATCH: u32 = 1000;

pub struct Solver {
    pub device_name: String,
    pub streams_in_place: bool,
    size: usize,
    step: Kernel,
    measure: Kernel,
    current: Buffer<f32>,
    next: Buffer<f32>,
    material: Buffer<u8>,
    snapshots: Option<Snapshots>,
    pub program: Program,
    pub queue: CommandQueue,
    pub context: Context,
}

/// Copies of the lattice, read on a queue of their own so that the steps need not wait.
struct Snapshots {
    queue: CommandQueue,
    lattice: Vec<f32>,
}

impl Snapshots {
    /// The steps so far have finished. But nothing keeps the next ones from overwriting `lattice` during the read.
    fn take(&mut self, lattice: &Buffer<f32>) -> Result<()> {
        // SAFETY: both sides have the same length, and the queue is finished before the copy is used or freed.
        unsafe { self.queue.enqueue_read_buffer(lattice, CL_NON_BLOCKING, 0, &mut self.lattice, &[]) }?;
        Ok(self.queue.flush()?)
    }
}

impl Drop for Snapshots {
    fn drop(&mut self) {
        _ = self.queue.finish();
    }
}

impl Solver {
    /// `properties` are those of the context.
    pub fn new(size: usize, source: &str, properties: &[cl_context_properties]) -> Result<Self> {
        let first = get_all_devices(CL_DEVICE_TYPE_ALL).map(|devices| devices.first().copied());
        let device = Device::new(first.ok().flatten().context("no OpenCL device: install a driver")?);
        let context = Context::from_devices(&[device.id()], properties, None, ptr::null_mut())?;
        let program = Program::create_and_build_from_source(&context, source, "").map_err(|log| anyhow!(log))?;
        let lattice = || buffer(&context, CL_MEM_READ_WRITE, DIRECTIONS.len() * size * size);
        let solver = Self {
            device_name: device.name()?,
            streams_in_place: false,
            size,
            step: Kernel::create(&program, "stream_and_collide")?,
            measure: Kernel::create(&program, "measure")?,
            current: lattice()?,
            next: lattice()?,
            material: buffer(&context, CL_MEM_READ_ONLY, size * size)?,
            snapshots: None,
            program,
            queue: CommandQueue::create_default(&context, 0)?,
            context,
        };
        solver.launch(&Kernel::create(&solver.program, "start_at_rest")?, &[solver.current.get()])?;
        Ok(solver)
    }

    pub fn write_material(&mut self, first_cell: usize, cells: &[u8]) -> Result<()> {
        // SAFETY: the write blocks, and the driver refuses one that overruns the map.
        unsafe { self.queue.enqueue_write_buffer(&mut self.material, CL_BLOCKING, first_cell, cells, &[]) }?;
        Ok(())
    }

    pub fn advance(&mut self, steps: u32) -> Result<()> {
        for step in 1..=steps {
            let before = self.current.get();
            if !self.streams_in_place {
                mem::swap(&mut self.current, &mut self.next);
            }
            self.launch(&self.step, &[before, self.current.get(), self.material.get()])?;
            if step % BATCH == 0 || step == steps {
                self.queue.finish()?;
                self.snapshots.iter_mut().try_for_each(|snapshots| snapshots.take(&self.current))?;
            }
        }
        Ok(())
    }

    /// From now on, takes a snapshot after each batch of steps.
    pub fn take_snapshots(&mut self) -> Result<()> {
        let lattice = vec![0.0; DIRECTIONS.len() * self.size * self.size];
        self.snapshots = Some(Snapshots { queue: CommandQueue::create_default(&self.context, 0)?, lattice });
        Ok(())
    }

    pub fn snapshot_density(&self) -> Result<Option<f64>> {
        let Some(Snapshots { queue, lattice }) = &self.snapshots else { return Ok(None) };
        queue.finish()?;
        Ok(Some(lattice.iter().copied().map(f64::from).sum::<f64>() / (self.size * self.size) as f64))
    }

    /// Each cell's velocity, on the device.
    pub fn measure(&self) -> Result<Buffer<f32>> {
        let field = buffer(&self.context, CL_MEM_READ_WRITE, 2 * self.size * self.size)?;
        self.launch(&self.measure, &[self.current.get(), field.get(), self.material.get()])?;
        Ok(field)
    }

    pub fn field(&self) -> Result<Field> {
        let mut velocities = vec![[0.0; 2]; self.size * self.size];
        let (components, on_device) = (velocities.as_flattened_mut(), self.measure()?);
        // SAFETY: the read blocks, and both sides have the same length.
        unsafe { self.queue.enqueue_read_buffer(&on_device, CL_BLOCKING, 0, components, &[]) }?;
        Ok(Field { size: self.size, velocities })
    }

    /// Runs one work-item for each cell.
    pub fn launch(&self, kernel: &Kernel, buffers: &[cl_mem]) -> Result<()> {
        let mut launch = ExecuteKernel::new(kernel);
        // SAFETY: every argument of these kernels is a memory object, made for this size of lattice.
        unsafe {
            for buffer in buffers {
                launch.set_arg(buffer);
            }
            launch.set_global_work_sizes(&[self.size, self.size]).enqueue_nd_range(&self.queue)?;
        }
        Ok(())
    }
}

fn buffer<T>(context: &Context, flags: cl_mem_flags, count: usize) -> Result<Buffer<T>> {
    // SAFETY: no host pointer is given.
    Ok(unsafe { Buffer::create(context, flags, count, ptr::null_mut()) }?)
}
