//! Buffers, sub-buffers, rectangles, fills and maps.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

fn sub_buffer(parent: cl_mem, flags: cl_mem_flags, origin: usize, size: usize) -> Result<cl_mem, cl_int> {
    create!(clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, raw(&cl_buffer_region { origin, size })))
}

fn map(s: &Setup, buffer: cl_mem, flags: cl_map_flags, offset: usize, size: usize) -> Result<*mut c_void, cl_int> {
    create!(clEnqueueMapBuffer(s.queue, buffer, CL_TRUE, flags, offset, size, 0, null(), null_mut()))
}

#[test]
fn buffers_of_any_size_are_aligned_and_keep_their_contents() {
    let s = Setup::new();
    for size in [1, 129, (2 << 20) - 1, 2 << 20, (5 << 20) + 3] {
        let mut contents = vec![7u8; size];
        contents[size - 1] = 9;
        let buffer = s.buffer(&contents);
        assert_eq!(map(&s, buffer, CL_MAP_READ, 0, size).unwrap().addr() % 128, 0);
        assert!(s.read::<u8>(buffer) == contents);
    }
}

#[test]
fn bad_buffers_are_refused() {
    let s = Setup::new();
    let make = |flags, size, host| create!(clCreateBuffer(s.context, flags, size, host));
    assert_eq!(make(0, 0, null_mut()), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(make(0, usize::MAX, null_mut()), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(make(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 1, null_mut()), Err(CL_INVALID_VALUE));
    assert_eq!(make(CL_MEM_USE_HOST_PTR, 1, null_mut()), Err(CL_INVALID_HOST_PTR));
    assert_eq!(make(0, 1, raw(&0)), Err(CL_INVALID_HOST_PTR));
}

#[test]
fn the_programs_memory_is_used_in_place() {
    let s = Setup::new();
    let mut memory = [0u8; 9];
    let start = raw_mut(&mut memory[1..]);
    let buffer = create!(clCreateBuffer(s.context, CL_MEM_USE_HOST_PTR, 8, start)).unwrap();
    assert_eq!(enqueue!(clEnqueueFillBuffer(s.queue, buffer, raw(&[1u8, 2]), 2, 2, 4)), CL_SUCCESS);
    assert_eq!(map(&s, buffer, CL_MAP_READ, 3, 1), Ok(start.wrapping_byte_add(3)));
    assert_eq!(memory, [0, 0, 0, 1, 2, 1, 2, 0, 0]);
}

#[test]
fn a_long_fill_ends_where_it_should() {
    let s = Setup::new();
    let buffer = s.buffer(&[0u32; 3000]);
    assert_eq!(enqueue!(clEnqueueFillBuffer(s.queue, buffer, raw(&5u32), 4, 4, 2998 * 4)), CL_SUCCESS);
    assert_eq!(s.read::<u32>(buffer), [&[0][..], &[5; 2998], &[0]].concat());
    assert_eq!(enqueue!(clEnqueueFillBuffer(s.queue, buffer, raw(&5u32), 3, 0, 3)), CL_INVALID_VALUE);
}

#[test]
fn a_transfer_outside_the_buffer_says_which_bytes() {
    let s = Setup::new();
    let write =
        |offset, size| enqueue!(clEnqueueWriteBuffer(s.queue, s.buffer(&[0u8; 8]), CL_TRUE, offset, size, raw(&0)));
    assert_eq!(write(usize::MAX, 2), CL_INVALID_VALUE);
    assert_eq!(write(8, 0), CL_SUCCESS);
    assert_eq!(write(6, 4), CL_INVALID_VALUE);
    assert_eq!(reason(), "4 bytes at offset 6 do not fit in an object of 8 bytes");
}

#[test]
fn sub_buffers_share_bytes_and_flags_with_their_parent() {
    let s = Setup::new();
    let parent = create!(clCreateBuffer(s.context, CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY, 512, null_mut())).unwrap();
    assert_eq!(sub_buffer(parent, 0, 4, 4), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(sub_buffer(parent, 0, 512, 1), Err(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(parent, CL_MEM_READ_WRITE, 0, 4), Err(CL_INVALID_VALUE));
    let (low, high) = (sub_buffer(parent, 0, 0, 256).unwrap(), sub_buffer(parent, 0, 128, 256).unwrap());
    assert_eq!(sub_buffer(low, 0, 0, 4), Err(CL_INVALID_MEM_OBJECT));
    ok!(clReleaseMemObject(parent));

    assert_eq!(enqueue!(clEnqueueWriteBuffer(s.queue, low, CL_TRUE, 0, 1, raw(&1))), CL_INVALID_OPERATION);
    assert_eq!(enqueue!(clEnqueueCopyBuffer(s.queue, low, high, 128, 3, 4)), CL_MEM_COPY_OVERLAP);
    assert_eq!(enqueue!(clEnqueueFillBuffer(s.queue, high, raw(&3u8), 1, 0, 1)), CL_SUCCESS);
    assert_eq!(s.read::<u8>(low)[127..130], [0, 3, 0]);
}

#[test]
fn rectangles_follow_their_pitches() {
    let s = Setup::new();
    let buffer = s.buffer(&(0..24).collect::<Vec<u8>>());
    let mut host = [99u8; 12];
    let (origin, host_origin, region) = ([1, 1, 0], [1, 0, 0], [2, 2, 2]);
    let [origin, host_origin, region] = [&origin, &host_origin, &region].map(|sizes| sizes.as_ptr());
    let target = raw_mut(&mut host);
    ok!(clEnqueueReadBufferRect(
        s.queue,
        buffer,
        CL_TRUE,
        origin,
        host_origin,
        region,
        4,
        12,
        3,
        0,
        target,
        0,
        null(),
        null_mut()
    ));
    assert_eq!(host, [99, 5, 6, 99, 9, 10, 99, 17, 18, 99, 21, 22]);
}

#[test]
fn interleaved_rectangles_of_one_buffer_do_not_overlap() {
    let s = Setup::new();
    let buffer = s.buffer(&[1u8, 2, 0, 0, 3, 4, 0, 0]);
    let copy = |x| {
        let (from, to, region) = ([0; 3], [x, 0, 0], [2, 2, 1]);
        enqueue!(clEnqueueCopyBufferRect(
            s.queue,
            buffer,
            buffer,
            from.as_ptr(),
            to.as_ptr(),
            region.as_ptr(),
            4,
            0,
            4,
            0
        ))
    };
    assert_eq!([copy(1), copy(2)], [CL_MEM_COPY_OVERLAP, CL_SUCCESS]);
    assert_eq!(s.read::<u8>(buffer), [1, 2, 1, 2, 3, 4, 3, 4]);
}

#[test]
fn maps_are_counted_and_may_not_overlap_for_writing() {
    let s = Setup::new();
    let buffer = s.buffer(&[0u8; 8]);
    let first = map(&s, buffer, CL_MAP_WRITE, 0, 4).unwrap();
    map(&s, buffer, CL_MAP_WRITE_INVALIDATE_REGION, 4, 4).unwrap();
    assert_eq!(map(&s, buffer, CL_MAP_WRITE, 3, 1), Err(CL_INVALID_OPERATION));
    assert_eq!(info!(cl_uint, clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT)), [2]);
    let unmap = || enqueue!(clEnqueueUnmapMemObject(s.queue, buffer, first));
    assert_eq!([unmap(), unmap()], [CL_SUCCESS, CL_INVALID_VALUE]);
    assert!(map(&s, buffer, CL_MAP_WRITE, 3, 1).is_ok());
}

#[test]
fn a_command_keeps_its_buffer_until_it_ends() {
    static DESTROYED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: cl_mem, _: *mut c_void) {
        DESTROYED.store(true, Ordering::SeqCst);
    }
    let s = Setup::new();
    let (source, target, gate) = (s.buffer(&[5u8]), s.buffer(&[0u8]), s.user_event());
    ok!(clSetMemObjectDestructorCallback(source, Some(note), null_mut()));
    after!([gate], clEnqueueCopyBuffer(s.queue, source, target, 0, 0, 1));
    ok!(clReleaseMemObject(source));
    assert!(!DESTROYED.load(Ordering::SeqCst));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(s.read::<u8>(target), [5]);
    assert!(DESTROYED.load(Ordering::SeqCst));
}
