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
fn each_handle_keeps_the_type_that_it_was_asked_for_as() {
    checked(Checks::empty(), None, |s| {
        let kind = |device| info!(u64, clGetDeviceInfo(device, CL_DEVICE_TYPE))[0];
        let find = |wanted| {
            let mut device = null_mut();
            ok!(clGetDeviceIDs(null_mut(), wanted, 1, &mut device, null_mut()));
            device
        };
        let cpu = find(CL_DEVICE_TYPE_CPU);
        let accelerator = find(CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM);
        assert_eq!([s.device, cpu].map(kind), [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU]);
        assert_eq!(kind(accelerator), CL_DEVICE_TYPE_ACCELERATOR);
        assert_eq!([CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL, u64::MAX].map(find), [s.device; 3]);

        let context = create!(clCreateContextFromType(null(), CL_DEVICE_TYPE_CPU, None, null_mut())).unwrap();
        let queue = create!(clCreateCommandQueue(context, cpu, 0)).unwrap();
        assert_eq!(info!(usize, clGetContextInfo(context, CL_CONTEXT_DEVICES)), [cpu.addr()]);
        assert_eq!(info!(usize, clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE)), [cpu.addr()]);
    });
}

#[test]
fn doubles_have_what_opencl_1_0_demands() {
    checked(Checks::empty(), None, |s| {
        let least = CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_DENORM;
        assert_eq!(info!(u64, clGetDeviceInfo(s.device, CL_DEVICE_DOUBLE_FP_CONFIG))[0] & least, least);
    });
}
