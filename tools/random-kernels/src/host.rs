//! An ordinary OpenCL program that runs the kernels. For each it prints a line: the seed, and a digest of the output.
#![allow(unsafe_code)]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, fs, process, ptr, thread};

use anyhow::{Context as _, Result, anyhow, ensure};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use random_kernels::{ARGUMENT, GROUP_SIZE, GROUPS, WORDS};

/// Stands for the twin's digest if the kernel has no access to check.
pub const NO_TWIN: &str = "none";
const ITEMS: usize = GROUPS * GROUP_SIZE;
/// A driver that takes longer to build and run one kernel has hung.
const PATIENCE: Duration = Duration::from_secs(60);

/// With `pairs`, each line has two digests: of the program's own kernel, and of its twin. The driver thus builds each once.
pub fn run(seeds: &[u64], pairs: bool) -> Result<()> {
    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().context("there is no OpenCL device")?);
    eprintln!("on {}", device.name()?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let watchdog = start_watchdog();
    // What has been printed tells where a driver crashed.
    let say = |text: String| {
        _ = watchdog.send(());
        print!("{text}");
        io::stdout().flush()
    };
    for &seed in seeds {
        say(seed.to_string())?;
        let program = Program::create_and_build_from_source(&context, &random_kernels::program(seed), "-w");
        let kernel = Kernel::create(&program.map_err(|log| anyhow!(log))?, "run")?;
        if pairs {
            say(format!(" {:016x}", launch(&context, &queue, &kernel, Route::PastLayers)?))?;
        }
        let digest = launch(&context, &queue, &kernel, Route::Usual)?;
        say(if pairs && !take_twin_dump() { format!(" {NO_TWIN}\n") } else { format!(" {digest:016x}\n") })?;
    }
    Ok(())
}

/// Whether Clarify has written a twin since this was last asked.
fn take_twin_dump() -> bool {
    env::var_os("CLARIFY_DUMP").is_some_and(|dumps| fs::remove_file(Path::new(&dumps).join("run.twin.cl")).is_ok())
}

fn start_watchdog() -> Sender<()> {
    let (sender, progress) = mpsc::channel();
    thread::spawn(move || {
        loop {
            match progress.recv_timeout(PATIENCE) {
                Ok(()) => {}
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    println!(" hung");
                    process::abort();
                }
            }
        }
    });
    sender
}

enum Route {
    Usual,
    /// Through the driver's own dispatch table, so that Clarify never hears of the launch.
    PastLayers,
}

fn launch(context: &Context, queue: &CommandQueue, kernel: &Kernel, route: Route) -> Result<u64> {
    let mut words = [0u32; ITEMS * WORDS];
    // SAFETY: the transfers block and have the buffer's length, and these are the kernel's arguments. Every handle of an
    // installable driver begins with a pointer to its dispatch table.
    unsafe {
        let mut out = Buffer::<u32>::create(context, CL_MEM_READ_WRITE, words.len(), ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut out, CL_BLOCKING, 0, &words, &[])?;
        kernel.set_arg(0, &out.get())?;
        kernel.set_arg(1, &ARGUMENT)?;
        match route {
            Route::Usual => {
                _ = queue.enqueue_nd_range_kernel(kernel.get(), 1, ptr::null(), &ITEMS, &GROUP_SIZE, &[])?
            }
            Route::PastLayers => {
                let table = *queue.get().cast::<*const cl_icd_dispatch>();
                let enqueue = (*table).clEnqueueNDRangeKernel.context("the driver cannot launch kernels")?;
                let (offset, waits, event) = (ptr::null(), ptr::null(), ptr::null_mut());
                let status = enqueue(queue.get(), kernel.get(), 1, offset, &ITEMS, &GROUP_SIZE, 0, waits, event);
                ensure!(status == 0, "the launch failed with {status}");
            }
        }
        queue.enqueue_read_buffer(&out, CL_BLOCKING, 0, &mut words, &[])?;
    }
    let mut hasher = DefaultHasher::new();
    words.hash(&mut hasher);
    Ok(hasher.finish())
}
