//! Shared virtual memory.

use std::slice;

use clarify_api::footprint::{Touch, Usage};
use clarify_front::{Profile, Svm};
use clarify_report::{Checks, Rule};

use crate::footprints::observe;
use crate::process::{checked, recorded};
use crate::support::*;

pub fn allocate(s: &Setup, flags: cl_svm_mem_flags, ints: usize) -> *mut c_void {
    let pointer = cl!(clSVMAlloc(s.context, flags, ints * 4, 0));
    assert!(!pointer.is_null() && pointer.addr().is_multiple_of(128));
    pointer
}

fn contents(s: &Setup, pointer: *mut c_void, ints: usize) -> Vec<i32> {
    assert_eq!(enqueue!(clEnqueueSVMMap(s.queue, CL_TRUE, CL_MAP_READ, pointer, ints * 4)), CL_SUCCESS);
    // SAFETY: it is mapped.
    let contents = unsafe { slice::from_raw_parts(pointer.cast(), ints) }.to_vec();
    assert_eq!(enqueue!(clEnqueueSVMUnmap(s.queue, pointer)), CL_SUCCESS);
    contents
}

pub fn list(kernel: cl_kernel, pointers: &[*mut c_void]) -> cl_int {
    cl!(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(pointers), raw(pointers)))
}

#[test]
fn an_allocation_is_checked() {
    let s = Setup::new();
    let capabilities = info!(u64, clGetDeviceInfo(s.device, CL_DEVICE_SVM_CAPABILITIES));
    assert_eq!(capabilities, [CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER]);
    for (flags, size, alignment, why) in [
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, 0, "exclude one another"),
        (CL_MEM_HOST_NO_ACCESS, 4, 0, "is not an SVM flag"),
        (CL_MEM_SVM_ATOMICS, 4, 0, "needs CL_MEM_SVM_FINE_GRAIN_BUFFER"),
        (CL_MEM_SVM_ATOMICS | CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0, "has no SVM atomics"),
        (0, 0, 0, "the size is 0"),
        (0, usize::MAX, 0, "must be 1 to"),
        (0, 4, 3, "the alignment 3"),
        (0, 4, 256, "the alignment 256"),
    ] {
        assert!(cl!(clSVMAlloc(s.context, flags, size, alignment)).is_null());
        assert!(reason().contains(why), "{why}");
    }
}

#[test]
fn fills_copies_and_kernels_share_the_bytes() {
    let s = Setup::new();
    let kernel = s.kernel("kernel void k(global int *p, constant int *c) { p[-1] += c[0]; }");
    let (coarse, fine) = (allocate(&s, 0, 4), allocate(&s, CL_MEM_SVM_FINE_GRAIN_BUFFER, 1));
    // SAFETY: fine-grained memory needs no map.
    unsafe { fine.cast::<i32>().write(10) };
    assert_eq!(enqueue!(clEnqueueSVMMemFill(s.queue, coarse, raw(&7), 4, 16)), CL_SUCCESS);
    assert_eq!(enqueue!(clEnqueueSVMMemcpy(s.queue, CL_TRUE, coarse.wrapping_add(4), raw(&[1, 2]), 8)), CL_SUCCESS);
    ok!(clSetKernelArgSVMPointer(kernel, 0, coarse.wrapping_add(16)));
    ok!(clSetKernelArgSVMPointer(kernel, 1, fine));
    assert_eq!(s.launch(kernel, 1), CL_SUCCESS);
    assert_eq!(contents(&s, coarse, 4), [7, 1, 2, 17]);
}

#[test]
fn commands_are_checked() {
    let (s, other) = (Setup::new(), Setup::new());
    let (svm, host) = (allocate(&s, 0, 4), raw(&[0; 8]));
    let copy = |queue, target, size| enqueue!(clEnqueueSVMMemcpy(queue, CL_TRUE, target, host, size));
    assert_eq!(copy(s.queue, null_mut(), 4), CL_INVALID_VALUE);
    assert_eq!(copy(s.queue, svm, 17), CL_INVALID_VALUE);
    assert_eq!(copy(s.queue, host.wrapping_add(3), 4), CL_MEM_COPY_OVERLAP);
    assert_eq!(copy(other.queue, svm, 4), CL_INVALID_CONTEXT);
    for (offset, pattern, size) in [(2, 4, 4), (0, 3, 3), (0, 0, 4), (0, 4, 6), (8, 4, 12)] {
        let status = enqueue!(clEnqueueSVMMemFill(s.queue, svm.wrapping_add(offset), host, pattern, size));
        assert_eq!(status, CL_INVALID_VALUE);
    }
    for (flags, pointer, size) in [(CL_MAP_READ, null_mut(), 4), (CL_MAP_READ, svm, 0), (8, svm, 4)] {
        assert_eq!(enqueue!(clEnqueueSVMMap(s.queue, CL_TRUE, flags, pointer, size)), CL_INVALID_VALUE);
    }
    assert_eq!(enqueue!(clEnqueueSVMUnmap(s.queue, null_mut())), CL_INVALID_VALUE);
    let migrate = |pointer: *mut c_void, size: usize, flags| {
        enqueue!(clEnqueueSVMMigrateMem(s.queue, 1, &mut pointer.cast_const(), &size, flags))
    };
    assert_eq!([migrate(svm, 0, 0), migrate(svm.wrapping_add(4), 12, CL_MIGRATE_MEM_OBJECT_HOST)], [CL_SUCCESS; 2]);
    assert_eq!([migrate(host, 4, 0), migrate(svm, 17, 0), migrate(svm, 4, 4)], [CL_INVALID_VALUE; 3]);
}

#[test]
fn a_kernels_pointers_are_checked() {
    let s = Setup::new();
    let (kernel, svm) = (s.kernel("kernel void k(global int *p, local int *l) {}"), allocate(&s, 0, 1));
    let point = |index, pointer| cl!(clSetKernelArgSVMPointer(kernel, index, pointer));
    assert_eq!([point(0, null()), point(0, svm), point(2, svm)], [CL_SUCCESS, CL_SUCCESS, CL_INVALID_ARG_INDEX]);
    assert_eq!([point(1, svm), point(0, raw(&0)), point(0, allocate(&Setup::new(), 0, 1))], [CL_INVALID_ARG_VALUE; 3]);

    let give = |name, size, value| cl!(clSetKernelExecInfo(kernel, name, size, value));
    let (pointers, system) = (CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM);
    assert_eq!([give(pointers, 0, null()), give(system, 4, raw(&CL_FALSE))], [CL_SUCCESS; 2]);
    assert_eq!(give(system, 4, raw(&CL_TRUE)), CL_INVALID_OPERATION);
    for (name, size, value) in [(pointers, 8, null_mut()), (pointers, 7, raw(&svm)), (system, 1, svm), (0, 4, svm)] {
        assert_eq!(give(name, size, value), CL_INVALID_VALUE);
    }
}

#[test]
fn a_buffer_can_be_made_over_an_allocation() {
    let s = Setup::new();
    let svm = allocate(&s, 0, 2);
    assert_eq!(create!(clCreateBuffer(s.context, CL_MEM_USE_HOST_PTR, 9, svm)), Err(CL_INVALID_BUFFER_SIZE));
    let buffer = create!(clCreateBuffer(s.context, CL_MEM_USE_HOST_PTR, 8, svm)).unwrap();
    let uses_svm = [buffer, s.buffer(&[0])].map(|it| info!(u32, clGetMemObjectInfo(it, CL_MEM_USES_SVM_POINTER))[0]);
    assert_eq!(uses_svm, [CL_TRUE, CL_FALSE]);
    assert_eq!(enqueue!(clEnqueueSVMMemFill(s.queue, svm, raw(&5), 4, 8)), CL_SUCCESS);
    assert_eq!(s.read::<i32>(buffer), [5, 5]);
}

#[test]
fn an_enqueued_free_waits_its_turn_and_may_be_the_programs_own() {
    unsafe extern "C" fn free(_: cl_command_queue, count: cl_uint, pointers: *mut *mut c_void, data: *mut c_void) {
        // SAFETY: the test passes a place for these.
        unsafe { data.cast::<(cl_uint, *mut c_void)>().write((count, *pointers)) };
    }
    let s = Setup::new();
    let (mut svm, gate, mut given) = (allocate(&s, 0, 1), s.user_event(), (0 as cl_uint, null_mut()));
    after!([gate], clEnqueueSVMFree(s.queue, 1, &mut svm, Some(free), raw_mut(&mut given)));
    after!([], clEnqueueSVMFree(s.queue, 1, &mut svm, None, null_mut()));
    let kernel = s.kernel("kernel void k(global int *p) {}");
    ok!(clSetKernelArgSVMPointer(kernel, 0, svm));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(s.queue));
    assert_eq!(given, (1, svm));
    assert_eq!(s.launch(kernel, 1), CL_INVALID_KERNEL_ARGS);
    assert_eq!(enqueue!(clEnqueueSVMFree(s.queue, 1, null_mut(), None, null_mut())), CL_INVALID_VALUE);
}

#[test]
fn a_footprint_has_the_addresses_of_indirect_allocations() {
    let s = Setup::new();
    let kernel = s.kernel("kernel void k(ulong p) { ((global int *)p)[1] = 3; }");
    let svm = allocate(&s, 0, 2);
    assert_eq!([set(kernel, 0, svm), list(kernel, &[svm])], [CL_SUCCESS; 2]);
    let written = Touch { memory: 0, start: svm.addr() + 4, end: svm.addr() + 8, usage: Usage::Written };
    assert_eq!(observe(|| s.launch(kernel, 1)).recv(), Ok(Some(vec![written])));
    assert_eq!(contents(&s, svm, 2)[1], 3);
}

#[test]
fn pointers_in_memory_are_judged_against_the_listed_allocations() {
    checked(Checks::all(), None, |s| {
        let kernel = s.kernel(
            "kernel void k(global ulong *table, int at) {
                ((global int *)table[get_global_id(0)])[at] += 1;
            }",
        );
        let rows: Vec<_> = (0..40).map(|_| allocate(&s, 0, 2)).collect();
        rows.iter().for_each(|&row| assert_eq!(enqueue!(clEnqueueSVMMemFill(s.queue, row, raw(&4), 4, 8)), 0));
        assert_eq!([set(kernel, 0, s.buffer(&rows)), set(kernel, 1, 1), list(kernel, &rows)], [CL_SUCCESS; 3]);
        let clone = create!(clCloneKernel(kernel)).unwrap();
        assert_eq!(s.launch(clone, rows.len()), CL_SUCCESS);
        assert!(rows.iter().all(|&row| contents(&s, row, 2) == [4, 5]));
        assert_eq!(recorded(&s).findings().count(), 0);

        assert_eq!([set(clone, 1, 2), s.launch(clone, 3)], [CL_SUCCESS; 2]);
        let outcome = recorded(&s);
        let message = &outcome.findings().next().unwrap().message;
        assert!(message.ends_with("reads 4 bytes at offset 8 of an SVM allocation of 8 bytes"), "{message}");

        assert_eq!([list(kernel, &rows[1..]), s.launch(kernel, rows.len())], [CL_SUCCESS; 2]);
        let counts: Vec<_> = recorded(&s).findings().map(|finding| (finding.rule, finding.count)).collect();
        assert_eq!(counts, [(Rule::OutOfBounds, 3 + 1)]);
    });
}

#[test]
fn a_race_on_an_indirect_allocation_is_found() {
    checked(Checks::RACES, None, |s| {
        let (kernel, svm) =
            (s.kernel("kernel void k(ulong p) { *(global int *)p = get_global_id(0); }"), allocate(&s, 0, 1));
        assert_eq!([set(kernel, 0, svm), list(kernel, &[svm]), s.launch(kernel, 2)], [CL_SUCCESS; 3]);
        assert_eq!(recorded(&s).findings().map(|finding| finding.rule).collect::<Vec<_>>(), [Rule::DataRace]);
    });
}

fn device_with(svm: Svm) -> Option<Profile> {
    let mut profile = Profile::builtin();
    profile.limits.svm = svm;
    Some(profile)
}

#[test]
fn a_device_with_coarse_grains_refuses_fine_ones() {
    checked(Checks::empty(), device_with(Svm::CoarseGrainBuffer), |s| {
        let capabilities = info!(u64, clGetDeviceInfo(s.device, CL_DEVICE_SVM_CAPABILITIES));
        assert_eq!(capabilities, [CL_DEVICE_SVM_COARSE_GRAIN_BUFFER]);
        allocate(&s, 0, 1);
        assert!(cl!(clSVMAlloc(s.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0)).is_null());
    });
}

#[test]
fn a_device_without_svm_refuses_its_calls() {
    checked(Checks::empty(), device_with(Svm::None), |s| {
        assert_eq!(info!(u64, clGetDeviceInfo(s.device, CL_DEVICE_SVM_CAPABILITIES)), [0]);
        assert!(cl!(clSVMAlloc(s.context, 0, 4, 0)).is_null());
        let kernel = s.kernel("kernel void k(global int *p) {}");
        let unmap = enqueue!(clEnqueueSVMUnmap(s.queue, raw(&0)));
        assert_eq!(
            [unmap, list(kernel, &[]), cl!(clSetKernelArgSVMPointer(kernel, 0, null()))],
            [CL_INVALID_OPERATION; 3]
        );
    });
}
