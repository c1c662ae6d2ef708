//! Kernel arguments and launches.

use crate::images::{describe, image};
use crate::support::*;

const STORE: &str = "kernel void k(global int *out, int value) { out[get_global_id(0)] = value; }";

#[test]
fn arguments_are_checked_against_their_parameters() {
    let s = Setup::new();
    let kernel =
        s.kernel("kernel void k(global int *g, float3 v, local int *l, read_only image2d_t i, sampler_t s) {}");
    let line = image(&s, (CL_R, CL_FLOAT), describe(CL_MEM_OBJECT_IMAGE1D, [1; 3]), &[]).unwrap();
    assert_eq!(set(kernel, 5, 0), CL_INVALID_ARG_INDEX);
    assert_eq!(set(kernel, 0, 0u8), CL_INVALID_ARG_SIZE);
    assert_eq!(set(kernel, 0, line), CL_INVALID_MEM_OBJECT);
    assert_eq!(set(kernel, 0, Setup::new().buffer(&[0])), CL_INVALID_CONTEXT);
    assert_eq!(set(kernel, 2, 0), CL_INVALID_ARG_VALUE);
    assert_eq!(set(kernel, 3, line), CL_INVALID_MEM_OBJECT);
    assert_eq!(set(kernel, 4, line), CL_INVALID_SAMPLER);
    assert_eq!(set(kernel, 1, [0f32; 3]), CL_INVALID_ARG_SIZE);
    assert_eq!(reason(), "argument 1 (`v`) of `k`: it takes 16 bytes, not 12");

    assert_eq!(set(kernel, 0, 0usize), CL_SUCCESS);
    assert_eq!(s.launch(kernel, 1), CL_INVALID_KERNEL_ARGS);
    assert_eq!(reason(), "argument 1 (`v`) of `k` is not set");
}

#[test]
fn a_launch_takes_the_arguments_of_its_moment_and_a_clone_its_own() {
    let s = Setup::new();
    let (kernel, buffer, gate) = (s.kernel(STORE), s.buffer(&[0; 3]), s.user_event());
    after!([gate], clEnqueueBarrierWithWaitList(s.queue));
    assert_eq!([set(kernel, 0, buffer), set(kernel, 1, 1)], [CL_SUCCESS; 2]);
    let clone = create!(clCloneKernel(kernel)).unwrap();
    assert_eq!([set(kernel, 1, 2), s.launch(kernel, 2), set(kernel, 1, 3), s.launch(clone, 1)], [CL_SUCCESS; 4]);
    ok!(clReleaseKernel(clone));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(s.read::<i32>(buffer), [1, 2, 0]);

    ok!(clReleaseMemObject(buffer));
    assert_eq!(s.launch(kernel, 1), CL_INVALID_KERNEL_ARGS);
    assert!(reason().ends_with("has been released"));
}

#[test]
fn ranges_are_checked() {
    let s = Setup::new();
    let launch = |kernel, offset: usize, global: &[usize], local: &[usize]| {
        let (offset, local) = ([offset; 4], if local.is_empty() { null() } else { local.as_ptr() });
        enqueue!(clEnqueueNDRangeKernel(s.queue, kernel, global.len() as u32, offset.as_ptr(), global.as_ptr(), local))
    };
    let free = s.kernel("kernel void k() {}");
    assert_eq!(launch(free, 0, &[0], &[]), CL_SUCCESS);
    assert_eq!(launch(free, 0, &[1; 4], &[]), CL_INVALID_WORK_DIMENSION);
    assert_eq!(launch(free, usize::MAX, &[2], &[]), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(launch(free, 0, &[1 << 20], &[1 << 20]), CL_INVALID_WORK_ITEM_SIZE);
    assert_eq!(launch(free, 0, &[1024; 2], &[1024; 2]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(free, 0, &[4], &[0]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(free, 0, &[10], &[4]), CL_INVALID_WORK_GROUP_SIZE);
    assert!(reason().contains("[4, 1, 1] does not divide the global size [10, 1, 1]"));

    let fixed = s.kernel(
        "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k(global int *p) { *p = get_local_size(0); }",
    );
    let buffer = s.buffer(&[0]);
    assert_eq!([set(fixed, 0, buffer), launch(fixed, 0, &[8], &[])], [CL_SUCCESS; 2]);
    assert_eq!(launch(fixed, 0, &[8], &[2]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(s.read::<i32>(buffer), [4]);
}

#[test]
fn too_much_local_memory_is_refused_at_the_launch() {
    let s = Setup::new();
    let kernel = s.kernel("kernel void k(local int *l) {}");
    ok!(clSetKernelArg(kernel, 0, 1 << 30, null()));
    assert_eq!(info!(u64, clGetKernelWorkGroupInfo(kernel, s.device, CL_KERNEL_LOCAL_MEM_SIZE)), [1 << 30]);
    assert_eq!(s.launch(kernel, 1), CL_OUT_OF_RESOURCES);
}

#[test]
fn a_kernel_describes_its_parameters_if_built_to() {
    let s = Setup::new();
    let source = "kernel void k(constant unsigned int *restrict table) {}";
    let status = cl!(clGetKernelArgInfo(s.kernel(source), 0, CL_KERNEL_ARG_NAME, 0, null_mut(), &mut 0));
    assert_eq!(status, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);

    let program = s.source(source);
    assert_eq!(s.build(program, "-cl-kernel-arg-info"), CL_SUCCESS);
    let kernel = kernel_of(program, "k");
    assert_eq!(text!(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME)), "table");
    assert_eq!(text!(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME)), "uint*");
    let space = info!(u32, clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
    assert_eq!(space, [CL_KERNEL_ARG_ADDRESS_CONSTANT]);
    let qualifiers = info!(u64, clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers, [u64::from(CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT)]);
}

#[test]
fn a_kernel_reads_an_image_through_a_sampler_object() {
    let s = Setup::new();
    let kernel = s.kernel(
        "kernel void k(global uint *out, read_only image1d_array_t image, sampler_t sampler) {
            *out = read_imageui(image, sampler, (float2)(1.25f, 1)).x;
        }",
    );
    let layers = describe(CL_MEM_OBJECT_IMAGE1D_ARRAY, [2; 3]);
    let (buffer, image) = (s.buffer(&[0]), image(&s, (CL_R, CL_UNSIGNED_INT8), layers, &[1, 2, 3, 4]).unwrap());
    for (addressing, expected) in [(CL_ADDRESS_REPEAT, 3), (CL_ADDRESS_CLAMP_TO_EDGE, 4), (CL_ADDRESS_CLAMP, 0)] {
        let sampler = create!(clCreateSampler(s.context, CL_TRUE, addressing, CL_FILTER_NEAREST)).unwrap();
        assert_eq!(
            [set(kernel, 0, buffer), set(kernel, 1, image), set(kernel, 2, sampler), s.launch(kernel, 1)],
            [0; 4]
        );
        assert_eq!(s.read::<u32>(buffer), [expected]);
    }
}

#[test]
fn the_last_group_may_be_smaller_from_opencl_c_2() {
    let s = Setup::new();
    let buffer = s.buffer(&[0; 5]);
    for (options, status) in [
        ("-cl-std=CL1.2", CL_INVALID_WORK_GROUP_SIZE),
        ("-cl-std=CL3.0 -cl-uniform-work-group-size", CL_INVALID_WORK_GROUP_SIZE),
        ("-cl-std=CL3.0", CL_SUCCESS),
    ] {
        let kernel =
            s.kernel_with("kernel void k(global int *p) { p[get_global_id(0)] = get_local_size(0); }", options);
        assert_eq!(set(kernel, 0, buffer), CL_SUCCESS);
        assert_eq!(enqueue!(clEnqueueNDRangeKernel(s.queue, kernel, 1, null(), &5, &3)), status);
    }
    assert_eq!(s.read::<i32>(buffer), [3, 3, 3, 2, 2]);
}

#[test]
fn the_suggested_local_size_is_the_one_that_a_launch_gets() {
    type Suggest =
        unsafe extern "C" fn(cl_command_queue, cl_kernel, u32, *const usize, *const usize, *mut usize) -> i32;
    let address = cl!(clGetExtensionFunctionAddress(c"clGetKernelSuggestedLocalWorkSizeKHR".as_ptr()));
    // SAFETY: the extension gives the function this type.
    let function = unsafe { std::mem::transmute::<*mut c_void, Option<Suggest>>(address) }.unwrap();
    let s = Setup::new();
    let kernel = s.kernel("kernel void k(global ulong *p) { if (get_global_id(0) == 0) *p = get_local_size(0); }");
    let suggest = |global: usize| {
        let mut local = 0;
        // SAFETY: each list has one number.
        (unsafe { function(s.queue, kernel, 1, null(), &global, &mut local) }, local)
    };
    assert_eq!(suggest(1200), (CL_INVALID_KERNEL_ARGS, 0));
    let buffer = s.buffer(&[0usize]);
    assert_eq!([set(kernel, 0, buffer), s.launch(kernel, 1200)], [CL_SUCCESS; 2]);
    assert_eq!(suggest(1200), (CL_SUCCESS, s.read::<usize>(buffer)[0]));
    assert_eq!(suggest(0), (CL_INVALID_GLOBAL_WORK_SIZE, 0));
}

#[test]
fn a_kernel_describes_its_sub_groups() {
    let s = Setup::new();
    let ask = |kernel, name, input: &[usize], room: usize| {
        let (mut answer, size) = (vec![9usize; room], size_of_val(input));
        let place = raw_mut(&mut answer[..]);
        let status =
            cl!(clGetKernelSubGroupInfoKHR(kernel, null_mut(), name, size, raw(input), 8 * room, place, null_mut()));
        if status == CL_SUCCESS { Ok(answer) } else { Err(status) }
    };
    let free = s.kernel("kernel void k() {}");
    assert_eq!(ask(free, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, &[100], 1), Ok(vec![16]));
    assert_eq!(ask(free, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, &[7, 5], 1), Ok(vec![3]));
    assert_eq!(ask(free, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, &[1; 4], 1), Err(CL_INVALID_VALUE));
    assert_eq!(ask(free, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, &[], 1), Err(CL_INVALID_VALUE));
    assert_eq!(ask(free, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[3], 2), Ok(vec![48, 1]));
    assert_eq!(ask(free, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[257], 3), Ok(vec![0; 3]));
    assert_eq!(ask(free, CL_KERNEL_MAX_NUM_SUB_GROUPS, &[], 1), Ok(vec![256]));
    assert_eq!(info!(cl_uint, clGetDeviceInfo(s.device, CL_DEVICE_MAX_NUM_SUB_GROUPS)), [256]);

    let fixed = s.kernel("__attribute__((reqd_work_group_size(8, 4, 1))) kernel void k() {}");
    assert_eq!(ask(fixed, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[2], 3), Ok(vec![8, 4, 1]));
    assert_eq!(ask(fixed, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[3], 1), Ok(vec![0]));
}
