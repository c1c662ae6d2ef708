//! The profile of a device that answers only the standard queries.

use std::ptr;

use clarify_api::Returned;
use clarify_api::sys::*;
use clarify_api::{EMPTY_TABLE, FromC, Query, Result};
use clarify_front::{DeviceType, Feature, Version};
use clarify_layer::Beneath;

fn answer(name: cl_device_info, query: Query) -> Result<()> {
    let versioned = |text: &str, major, minor| {
        let name = std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0));
        cl_name_version { version: make_version(major, minor, 0), name }
    };
    match name {
        CL_DEVICE_NAME => query.text("Example GPU"),
        CL_DEVICE_VERSION => query.text("OpenCL 3.0 Example"),
        CL_DEVICE_PROFILE => query.text("FULL_PROFILE"),
        CL_DEVICE_EXTENSIONS => query.text("cl_khr_fp64  cl_khr_icd "),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => query.slice(&[versioned("OpenCL C", 1, 2), versioned("OpenCL C", 3, 0)]),
        CL_DEVICE_OPENCL_C_FEATURES => {
            query.slice(&["__opencl_c_int64", "__opencl_c_fp64"].map(|it| versioned(it, 3, 0)))
        }
        CL_DEVICE_TYPE => query.value(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT),
        CL_DEVICE_IMAGE_SUPPORT => query.flag(false),
        CL_DEVICE_ADDRESS_BITS | CL_DEVICE_WAVEFRONT_WIDTH_AMD => query.value::<cl_uint>(64),
        CL_DEVICE_MAX_CONSTANT_ARGS => query.value::<cl_uint>(9),
        CL_DEVICE_LOCAL_MEM_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => query.value::<cl_ulong>(1 << 16),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => query.value::<usize>(1024),
        _ => query.unknown(name),
    }
}

unsafe extern "C" fn entry(
    _: cl_device_id,
    name: cl_uint,
    room: usize,
    place: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the layer passes places as the specification says.
    unsafe { cl_int::from_outcome(answer(name, Query::from_c((room, place, size))), &[]) }
}

#[test]
fn a_profile_is_made_from_the_answers() {
    let mut driver = EMPTY_TABLE;
    driver.clGetDeviceInfo = Some(entry);
    // SAFETY: the one entry writes only where it is asked to.
    let profile = unsafe { Beneath::new(driver) }.profile(ptr::null_mut()).unwrap();
    assert_eq!((profile.name.as_str(), profile.device_type), ("example-gpu", DeviceType::Gpu));
    assert_eq!(profile.languages, [Version::V1_2, Version::V3_0].into());
    assert_eq!(profile.features, [Feature::Int64, Feature::Fp64].into());
    assert_eq!(profile.extensions, ["cl_khr_fp64", "cl_khr_icd"].map(String::from).into());
    let limits = profile.limits;
    assert_eq!((limits.constant_arguments, limits.work_group_size, limits.sub_group_size), (9, 1024, 64));
}
