//! The built-in functions, against values computed here.

mod atomic;
mod bits;
mod convert;
pub mod image;
mod integer;
mod memory;
mod printf;
mod real;
mod sampler;
mod table;
mod work_item;

use crate::harness::Kernel;

fn full_kernel(source: &str) -> Kernel {
    Kernel::with_options(&format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{source}"), "-cl-std=CL3.0")
}
