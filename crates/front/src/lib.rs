//! The OpenCL C front end: source to typed tree.
