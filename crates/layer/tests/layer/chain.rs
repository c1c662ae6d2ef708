//! What a program sees of a chain of checks.

use std::ptr;
use std::sync::Mutex;

use clarify_api::sys::*;
use clarify_api::{Dispatch, EMPTY_TABLE, Error, RawHandle, fail};
use clarify_layer::calls::{clFinish, clFlush, clRetainEvent};
use clarify_layer::{Beneath, Call, Check, Reply, stack};

static FAILED: Mutex<Vec<(&str, cl_int)>> = Mutex::new(Vec::new());

struct Meddler;

impl Check for Meddler {
    fn clFinish(&self, call: Call<'_, clFinish>) -> Reply<clFinish> {
        // SAFETY: the driver does not read through handles.
        unsafe { call.beneath.call(clFlush { queue: call.queue }) }?;
        // SAFETY: likewise.
        unsafe { call.forward_with(clFinish { queue: handle(call.queue.addr() + 1) }) }
    }

    fn clFlush(&self, _: Call<'_, clFlush>) -> Reply<clFlush> {
        fail!(CL_INVALID_COMMAND_QUEUE, "refused")
    }

    fn clRetainEvent(&self, _: Call<'_, clRetainEvent>) -> Reply<clRetainEvent> {
        panic!("a bug in a check")
    }

    fn failed(&self, call: &'static str, error: &Error) {
        FAILED.lock().unwrap().push((call, error.code));
    }
}

struct Bystander;

impl Check for Bystander {}

fn handle(address: usize) -> RawHandle {
    ptr::without_provenance_mut(address)
}

fn layered() -> &'static Dispatch {
    extern "C" fn succeed(_: RawHandle) -> cl_int {
        CL_SUCCESS
    }
    extern "C" fn fail_with_address(queue: RawHandle) -> cl_int {
        -(queue.addr() as cl_int)
    }
    unsafe extern "C" fn create_and_fail(context: RawHandle, status: *mut cl_int) -> RawHandle {
        // SAFETY: the layer always asks for the status.
        unsafe { status.write(-1234) };
        context
    }
    let mut driver = EMPTY_TABLE;
    driver.clFlush = Some(succeed);
    driver.clFinish = Some(fail_with_address);
    driver.clCreateUserEvent = Some(create_and_fail);
    // SAFETY: these functions touch nothing but the status.
    stack(vec![Box::new(Bystander), Box::new(Meddler)], unsafe { Beneath::new(driver) })
}

#[test]
fn results_pass_through_unchanged() {
    let (create, mut status) = (layered().clCreateUserEvent.unwrap(), 0);
    // SAFETY: the status is writable or null.
    let events = unsafe { [create(handle(8), &raw mut status), create(handle(8), ptr::null_mut())] };
    assert_eq!((events, status), ([handle(8); 2], -1234));
    assert!(FAILED.lock().unwrap().contains(&("clCreateUserEvent", -1234)));
}

#[test]
fn a_check_can_refuse_or_change_a_call_and_does_not_see_its_own() {
    let table = layered();
    // SAFETY: the driver does not read through handles.
    let statuses = unsafe { [table.clFlush.unwrap()(handle(8)), table.clFinish.unwrap()(handle(8))] };
    assert_eq!(statuses, [CL_INVALID_COMMAND_QUEUE, -9]);
}

#[test]
fn a_panic_or_a_missing_entry_is_an_error_code() {
    let table = layered();
    // SAFETY: neither call reaches the driver.
    let statuses = unsafe { [table.clRetainEvent.unwrap()(handle(8)), table.clReleaseEvent.unwrap()(handle(8))] };
    assert_eq!(statuses, [CL_OUT_OF_RESOURCES, CL_INVALID_OPERATION]);
}
