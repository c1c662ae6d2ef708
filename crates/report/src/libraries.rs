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

/// The name of the installed package or shared library that a file, or a frame in one, belongs to.
pub fn library_of(path: &str) -> Option<&str> {
    fn name_in(rest: &str) -> Option<&str> {
        rest.split(['/', '.', ':']).next()
    }
    let after = |part| Some(path.rsplit_once(part)?.1);
    let is_installed = ["/usr/lib", "/usr/local/lib", "/lib", "/opt/"].iter().any(|start| path.starts_with(start));
    let shared = after("/").filter(|name| name.contains(".so") && (is_installed || path.contains("/envs/")));
    let system = ["/usr/include/", "/usr/local/include/", "/usr/share/", "/usr/local/share/"];
    (after("/site-packages/").or(after("/dist-packages/")).and_then(name_in))
        .or_else(|| after("/.cargo/registry/src/")?.split('/').nth(1))
        .or_else(|| name_in(shared.or(system.iter().find_map(|start| path.strip_prefix(start)))?))
        .or(path.contains("/boost/compute/").then_some("boost"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_installed_has_a_name_and_the_users_own_has_none() {
        for (path, name) in [
            ("/home/a/app/.venv/lib/python3.12/site-packages/pyopencl/scan.py:12", Some("pyopencl")),
            ("/usr/lib/x86_64-linux-gnu/libclblast.so.1+0x1f in Gemm", Some("libclblast")),
            ("/usr/share/hashcat/OpenCL/inc_common.cl", Some("hashcat")),
            ("/usr/src/app/kernels.cl", None),
            ("/home/a/app/build/libsolver.so+0x1f", None),
        ] {
            assert_eq!(library_of(path), name, "{path}");
        }
    }
}
