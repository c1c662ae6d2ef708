//! An ordinary OpenCL program that runs the kernels.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;

use anyhow::{Context as _, Result, anyhow};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use random_kernels::{ARGUMENT, GROUP_SIZE, GROUPS, WORDS};

const ITEMS: usize = GROUPS * GROUP_SIZE;

pub fn run(seeds: Range<u64>) -> Result<()> {
    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().context("there is no OpenCL device")?);
    eprintln!("on {}", device.name()?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    for seed in seeds {
        let program = Program::create_and_build_from_source(&context, &random_kernels::program(seed), "-w");
        let kernel = Kernel::create(&program.map_err(|log| anyhow!(log))?, "run")?;
        let mut words = [0u32; ITEMS * WORDS];
        // SAFETY: the transfers block and have the buffer's length, and these are the kernel's arguments.
        unsafe {
            let mut out = Buffer::<u32>::create(&context, CL_MEM_READ_WRITE, words.len(), ptr::null_mut())?;
            queue.enqueue_write_buffer(&mut out, CL_BLOCKING, 0, &words, &[])?;
            let mut launch = ExecuteKernel::new(&kernel);
            launch.set_arg(&out).set_arg(&ARGUMENT).set_global_work_size(ITEMS).set_local_work_size(GROUP_SIZE);
            launch.enqueue_nd_range(&queue)?;
            queue.enqueue_read_buffer(&out, CL_BLOCKING, 0, &mut words, &[])?;
        }
        println!("{words:x?}");
    }
    Ok(())
}
