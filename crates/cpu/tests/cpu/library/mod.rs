//! The built-in functions, against values computed here.

mod atomic;
mod convert;
mod image;
mod integer;
mod memory;
mod printf;
mod real;
mod sampler;
mod table;
mod work_item;

use clarify_front::{Extension, Feature, Profile};

use crate::harness::Kernel;

/// The device with the options that the library has ready.
fn full_profile() -> Profile {
    let mut profile = Profile::builtin();
    profile.add(Extension::Fp16);
    profile.add(Extension::DepthImages);
    profile.features.extend([
        Feature::ReadWriteImages,
        Feature::AtomicOrderAcqRel,
        Feature::AtomicOrderSeqCst,
        Feature::AtomicScopeDevice,
    ]);
    profile
}

fn full_kernel(source: &str) -> Kernel {
    Kernel::for_profile(
        &format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{source}"),
        "-cl-std=CL3.0",
        &full_profile(),
    )
}
