//! Tells a library's source files from those of its user.

/// Parts of the paths of headers and packages that come with a system, a compiler or a binding.
const LIBRARY_PATHS: &[&str] = &[
    "/usr/include/",
    "/lib/clang/",
    "/include/c++/",
    "/include/CL/",
    "/include/sycl/",
    "/include/oneapi/",
    "/include/hip/",
    "/include/AdaptiveCpp/",
    "/CL/cl",
    "/opencl.hpp",
    "/cl2.hpp",
    "/cl.hpp",
    "/boost/compute/",
    "/.cargo/registry/",
    "/rustc/",
];

pub fn is_library_file(path: &str) -> bool {
    LIBRARY_PATHS.iter().any(|part| path.contains(part))
}
