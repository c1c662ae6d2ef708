//! Kernels in OpenCL C, run through the whole pipeline.

mod barriers;
mod bounds;
mod divergence;
mod footprint;
mod harness;
mod language;
mod library;
mod maths;
mod memory;
mod races;
mod random;
mod uninit;
