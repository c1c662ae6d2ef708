//! The runtime as a program sees it: through the C entry points.
#![allow(unsafe_code)]

#[macro_use]
mod support;

mod buffers;
mod device;
mod footprints;
mod images;
mod kernels;
mod objects;
mod ordering;
mod process;
mod programs;
mod spirv;
mod svm;
mod unwritten;
