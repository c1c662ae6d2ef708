//! Runs kernels on the CPU, one work-item in each SIMD lane.
