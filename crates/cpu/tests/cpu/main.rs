//! Kernels in OpenCL C, run through the whole pipeline.

mod barriers;
mod bounds;
mod divergence;
mod harness;
mod language;
mod library;
mod maths;
mod memory;
mod random;
