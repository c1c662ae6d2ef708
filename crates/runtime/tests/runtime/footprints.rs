//! The private extension that tells what a launch touched.

use std::sync::mpsc::{Receiver, channel};

use clarify_api::footprint::{Footprints, Touch, Usage};

use crate::images::{describe, image};
use crate::support::*;

pub fn observe<T>(enqueue: impl FnOnce() -> T) -> Receiver<Option<Vec<Touch>>> {
    let address_of = |name: &std::ffi::CStr| cl!(clGetExtensionFunctionAddress(name.as_ptr()));
    // SAFETY: the runtime itself answers.
    let footprints = unsafe { Footprints::find(address_of) }.unwrap();
    let (sender, receiver) = channel();
    footprints.observe(move |touches| sender.send(touches.map(<[_]>::to_vec)).unwrap(), enqueue);
    receiver
}

fn touch(memory: cl_mem, start: usize, end: usize, usage: Usage) -> Touch {
    Touch { memory: memory.addr(), start, end, usage }
}

#[test]
fn bytes_are_counted_in_the_root_buffer() {
    let s = Setup::new();
    let kernel = s.kernel(
        "kernel void k(global int *whole, global int *part) {
            part[get_global_id(0)] = whole[get_global_id(0) + 1];
            atomic_inc(whole + 10);
        }",
    );
    let (whole, region) = (s.buffer(&[0; 64]), cl_buffer_region { origin: 128, size: 64 });
    let part = create!(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, raw(&region))).unwrap();
    assert_eq!([set(kernel, 0, whole), set(kernel, 1, part)], [CL_SUCCESS; 2]);
    let told = observe(|| s.launch(kernel, 3));
    assert_eq!(s.launch(kernel, 4), CL_SUCCESS);
    ok!(clFinish(s.queue));
    let expected = [
        touch(whole, 4, 16, Usage::Read),
        touch(whole, 128, 140, Usage::Written),
        touch(whole, 40, 44, Usage::Updated),
    ];
    assert_eq!(told.try_iter().collect::<Vec<_>>(), [Some(expected.to_vec())]);
}

#[test]
fn an_image_is_counted_by_its_pitches() {
    let s = Setup::new();
    let kernel = s.kernel("kernel void k(write_only image2d_t i) { write_imageui(i, (int2)(1, 2), 7); }");
    let plane = image(&s, (CL_RGBA, CL_UNSIGNED_INT8), describe(CL_MEM_OBJECT_IMAGE2D, [5, 4, 1]), &[]).unwrap();
    assert_eq!(set(kernel, 0, plane), CL_SUCCESS);
    let told = observe(|| s.launch(kernel, 1));
    assert_eq!(told.recv(), Ok(Some(vec![touch(plane, 44, 48, Usage::Written)])));
}

#[test]
fn a_launch_that_does_not_run_has_no_footprint() {
    let s = Setup::new();
    let (kernel, gate) = (s.kernel("kernel void k() {}"), s.user_event());
    assert_eq!(observe(|| s.launch(null_mut(), 1)).try_recv(), Ok(None));
    assert_eq!(observe(|| s.launch(kernel, 0)).recv(), Ok(Some(Vec::new())));
    let told = observe(|| after!([gate], clEnqueueTask(s.queue, kernel)));
    ok!(clSetUserEventStatus(gate, -1));
    assert_eq!(told.recv(), Ok(None));
}
