//! Handles, references, queries and absent features.

use std::collections::HashSet;
use std::sync::Mutex;

use crate::support::*;

#[test]
fn handles_of_another_kind_or_none_are_refused() {
    let s = Setup::new();
    for wrong in [null_mut(), s.queue, std::ptr::without_provenance_mut(0xdead)] {
        assert_eq!(cl!(clRetainContext(wrong)), CL_INVALID_CONTEXT);
        assert_eq!(cl!(clReleaseMemObject(wrong)), CL_INVALID_MEM_OBJECT);
        assert_eq!(cl!(clWaitForEvents(1, &wrong)), CL_INVALID_EVENT);
        assert_eq!(cl!(clEnqueueMarkerWithWaitList(s.queue, 1, &wrong, null_mut())), CL_INVALID_EVENT_WAIT_LIST);
    }
}

#[test]
fn a_released_handle_still_dispatches_and_is_refused() {
    let s = Setup::new();
    let buffer = s.buffer(&[0u8]);
    ok!(clReleaseMemObject(buffer));
    assert_ne!(s.buffer(&[0u8]), buffer);
    // SAFETY: this is what a loader does with any handle.
    let table = unsafe { buffer.cast::<*const clarify_api::Dispatch>().read() };
    assert_eq!(table, &raw const clarify_runtime::DISPATCH);
    assert_eq!(cl!(clRetainMemObject(buffer)), CL_INVALID_MEM_OBJECT);
    assert!(reason().contains("released"));
}

#[test]
fn handles_are_used_again_in_the_end() {
    let s = Setup::new();
    let mut seen = HashSet::new();
    for _ in 0..60_000 {
        let sampler = create!(clCreateSamplerWithProperties(s.context, null())).unwrap();
        ok!(clReleaseSampler(sampler));
        seen.insert(sampler);
    }
    assert!(seen.len() < 20_000, "{}", seen.len());
}

#[test]
fn a_context_lives_until_its_objects_go_and_calls_its_destructors_latest_first() {
    static CALLED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn note(_: cl_context, data: *mut c_void) {
        CALLED.lock().unwrap().push(data.addr());
    }
    let s = Setup::new();
    for number in [1, 2] {
        ok!(clSetContextDestructorCallback(s.context, Some(note), std::ptr::without_provenance_mut(number)));
    }
    ok!(clReleaseContext(s.context));
    assert_eq!(cl!(clReleaseContext(s.context)), CL_INVALID_CONTEXT);

    assert_eq!(info!(cl_context, clGetCommandQueueInfo(s.queue, CL_QUEUE_CONTEXT)), [s.context]);
    ok!(clRetainContext(s.context));
    ok!(clReleaseCommandQueue(s.queue));
    assert!(CALLED.lock().unwrap().is_empty());
    ok!(clReleaseContext(s.context));
    assert_eq!(*CALLED.lock().unwrap(), [2, 1]);
}

#[test]
fn objects_of_two_contexts_do_not_mix() {
    let (s, other) = (Setup::new(), Setup::new());
    assert_eq!(enqueue!(clEnqueueMigrateMemObjects(s.queue, 1, &other.buffer(&[0u8]), 0)), CL_INVALID_CONTEXT);
    let events = [s.user_event(), other.user_event()];
    assert_eq!(cl!(clWaitForEvents(2, events.as_ptr())), CL_INVALID_CONTEXT);
    assert_eq!(cl!(clEnqueueBarrierWithWaitList(s.queue, 2, events.as_ptr(), null_mut())), CL_INVALID_CONTEXT);
}

#[test]
fn a_query_with_too_little_room_writes_nothing() {
    let mut name = [7u8; 4];
    let status = cl!(clGetPlatformInfo(null_mut(), CL_PLATFORM_NAME, 4, raw_mut(&mut name), null_mut()));
    assert_eq!((status, name), (CL_INVALID_VALUE, [7; 4]));
    assert_eq!(text!(clGetPlatformInfo(null_mut(), CL_PLATFORM_NAME)), "Clarify");
}

#[test]
fn the_device_answers_every_core_query() {
    let s = Setup::new();
    let core = CL_DEVICE_TYPE..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;
    let unanswered = core.filter(|&name| cl!(clGetDeviceInfo(s.device, name, 0, null_mut(), &mut 0)) != CL_SUCCESS);
    // This number belongs to an extension.
    assert_eq!(unanswered.collect::<Vec<_>>(), [0x105F]);
}

#[test]
fn a_device_is_found_by_its_type() {
    let find = |kind| {
        let mut count = 9;
        (cl!(clGetDeviceIDs(null_mut(), kind, 0, null_mut(), &mut count)), count)
    };
    assert_eq!(find(CL_DEVICE_TYPE_ALL), (CL_SUCCESS, 1));
    assert_eq!(find(CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU), (CL_SUCCESS, 1));
    assert_eq!(find(CL_DEVICE_TYPE_GPU), (CL_DEVICE_NOT_FOUND, 0));
    assert_eq!(find(u64::MAX), (CL_SUCCESS, 1));
    assert_eq!(find(0).0, CL_INVALID_DEVICE_TYPE);
}

#[test]
fn property_lists_are_checked_and_given_back() {
    let s = Setup::new();
    let make = |list: &[u64]| create!(clCreateCommandQueueWithProperties(s.context, s.device, list.as_ptr()));
    let name = CL_QUEUE_PROPERTIES.into();
    let queue = make(&[name, 0, 0]).unwrap();
    assert_eq!(info!(u64, clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY)), [name, 0, 0]);
    assert_eq!(info!(u64, clGetCommandQueueInfo(s.queue, CL_QUEUE_PROPERTIES_ARRAY)), [0; 0]);
    assert_eq!(make(&[name, 0, name, 0, 0]), Err(CL_INVALID_VALUE));
    assert_eq!(make(&[1, 1, 0]), Err(CL_INVALID_VALUE));
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    assert_eq!(make(&[name, on_device, 0]), Err(CL_INVALID_QUEUE_PROPERTIES));
}

#[test]
fn absent_features_are_refused() {
    let s = Setup::new();
    assert_eq!(create!(clCreatePipe(s.context, 0, 4, 4, null())), Err(CL_INVALID_OPERATION));
    assert_eq!(create!(clCreatePipe(s.queue, 0, 4, 4, null())), Err(CL_INVALID_CONTEXT));
    assert_eq!(create!(clCreateEventFromEGLSyncKHR(s.context, null_mut(), null_mut())), Err(CL_INVALID_OPERATION));
    assert!(cl!(clGetExtensionFunctionAddress(c"clCreateEventFromEGLSyncKHR".as_ptr())).is_null());
    assert!(!cl!(clGetExtensionFunctionAddress(c"clIcdGetPlatformIDsKHR".as_ptr())).is_null());
}
