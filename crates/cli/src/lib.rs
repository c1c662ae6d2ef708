//! An OpenCL implementation that tells you where your program relies on luck.
