//! The shared library that programs load.
