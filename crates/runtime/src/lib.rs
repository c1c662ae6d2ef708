//! The built-in OpenCL device.
