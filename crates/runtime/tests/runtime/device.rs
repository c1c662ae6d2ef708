//! What the device offers, as itself and as another.

use clarify_front::Profile;
use clarify_report::Checks;

use crate::images::{describe, image};
use crate::process::checked;
use crate::support::*;

#[test]
fn memory_runs_out_with_an_error_code_and_comes_back() {
    checked(Checks::empty(), None, |s| {
        let ask = |name| info!(u64, clGetDeviceInfo(s.device, name))[0];
        let (total, largest) = (ask(CL_DEVICE_GLOBAL_MEM_SIZE), ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
        let allocate = || create!(clCreateBuffer(s.context, 0, largest as usize, null_mut()));
        let held: Vec<_> = (0..total / largest).map(|_| allocate().unwrap()).collect();
        assert_eq!(allocate(), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        assert!(cl!(clSVMAlloc(s.context, 0, largest as usize, 0)).is_null());
        ok!(clReleaseMemObject(held[0]));
        allocate().unwrap();
    });
}

#[test]
fn optional_parts_follow_the_profile() {
    checked(Checks::empty(), Profile::named("nvidia-h200"), |s| {
        let ask = |name| info!(u32, clGetDeviceInfo(s.device, name))[0];
        assert_eq!([CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_DEVICE_IMAGE_PITCH_ALIGNMENT].map(ask), [0; 2]);
        assert_eq!(info!(usize, clGetDeviceInfo(s.device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)), [0]);
        let kernel = s.kernel_with("kernel void k() {}", "-cl-std=CL3.0");
        assert_eq!(enqueue!(clEnqueueNDRangeKernel(s.queue, kernel, 1, null(), &5, &3)), CL_INVALID_WORK_GROUP_SIZE);
        assert_eq!(s.build(s.source("kernel void k() {}"), "-cl-std=CL2.0"), CL_INVALID_BUILD_OPTIONS);

        let plane = describe(CL_MEM_OBJECT_IMAGE2D, [1; 3]);
        assert_eq!(image(&s, (CL_DEPTH, CL_FLOAT), plane, &[]), Err(CL_IMAGE_FORMAT_NOT_SUPPORTED));
        let over_buffer = cl_image_desc { buffer: s.buffer(&[0]), ..plane };
        assert_eq!(image(&s, (CL_R, CL_FLOAT), over_buffer, &[]), Err(CL_INVALID_OPERATION));
    });
}

#[test]
fn a_chosen_local_size_keeps_to_the_profile() {
    let mut profile = Profile::builtin();
    profile.limits.work_group_size = 64;
    checked(Checks::empty(), Some(profile), |s| {
        let kernel = s.kernel("kernel void k(global int *p) { *p = get_local_size(0); }");
        let buffer = s.buffer(&[0]);
        assert_eq!([set(kernel, 0, buffer), s.launch(kernel, 1024)], [CL_SUCCESS; 2]);
        assert_eq!(s.read::<i32>(buffer), [64]);
    });
}

#[test]
fn the_device_reports_one_type_which_matches_the_last_request() {
    checked(Checks::empty(), None, |s| {
        let platform = info!(usize, clGetDeviceInfo(s.device, CL_DEVICE_PLATFORM))[0] as cl_platform_id;
        let kind = || info!(u64, clGetDeviceInfo(s.device, CL_DEVICE_TYPE))[0];
        assert_eq!(kind(), CL_DEVICE_TYPE_CPU);
        for (wanted, reported) in [
            (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_GPU),
            (CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU),
            (CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_GPU),
            (CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM, CL_DEVICE_TYPE_ACCELERATOR),
            (CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_CPU),
        ] {
            ok!(clGetDeviceIDs(platform, wanted, 0, null_mut(), &mut 0));
            assert_eq!(kind(), reported, "after a request for {wanted:#x}");
        }
    });
}

#[test]
fn doubles_have_what_opencl_1_0_demands() {
    checked(Checks::empty(), None, |s| {
        let least = CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_DENORM;
        assert_eq!(info!(u64, clGetDeviceInfo(s.device, CL_DEVICE_DOUBLE_FP_CONFIG))[0] & least, least);
    });
}
