//! Queues, events and callbacks.

use std::sync::mpsc::{self, Sender};
use std::thread;

use crate::support::*;

fn record(s: &Setup, waits: &[cl_event], log: &Sender<i32>, number: i32) -> cl_event {
    let log = log.clone();
    s.call(waits, move || log.send(number).unwrap())
}

#[test]
fn a_command_runs_without_anyone_waiting_for_it() {
    let s = Setup::new();
    let (log, order) = mpsc::channel();
    for number in 0..20 {
        record(&s, &[], &log, number);
        assert_eq!(order.recv(), Ok(number));
    }
}

#[test]
fn an_in_order_queue_holds_later_commands_back() {
    let s = Setup::new();
    let ((log, order), gate) = (mpsc::channel(), s.user_event());
    record(&s, &[gate], &log, 1);
    let second = record(&s, &[], &log, 2);
    ok!(clFlush(s.queue));
    assert_eq!(status_of(second), CL_QUEUED);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(cl!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    ok!(clFinish(s.queue));
    assert_eq!((status_of(second), order.try_iter().collect()), (CL_COMPLETE, vec![1, 2]));
}

#[test]
fn out_of_order_commands_pass_a_marker_but_not_a_barrier() {
    let s = Setup::new().with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let ((log, order), gate) = (mpsc::channel(), s.user_event());
    record(&s, &[gate], &log, 2);
    let marker = after!([], clEnqueueMarkerWithWaitList(s.queue));
    let passing = record(&s, &[], &log, 1);
    ok!(clEnqueueBarrier(s.queue));
    let held = record(&s, &[], &log, 3);
    ok!(clWaitForEvents(1, &passing));
    assert_eq!([marker, held].map(status_of), [CL_QUEUED; 2]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(s.queue));
    assert_eq!(order.try_iter().collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn a_slow_command_does_not_hold_up_another_queue() {
    let s = Setup::new();
    let (release, released) = mpsc::channel();
    let slow = s.call(&[], move || assert_eq!(released.recv(), Ok(1)));
    record(&s.with_queue(0), &[], &release, 1);
    ok!(clWaitForEvents(1, &slow));
}

#[test]
fn failure_follows_wait_lists_only() {
    let s = Setup::new();
    let ((log, order), gate) = (mpsc::channel(), s.user_event());
    let first = record(&s, &[gate], &log, 1);
    let second = record(&s, &[first], &log, 2);
    record(&s, &[], &log, 3);
    ok!(clSetUserEventStatus(gate, -5));
    assert_eq!(cl!(clWaitForEvents(1, &second)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);

    let (buffer, mut event) = (s.buffer(&[0u8]), null_mut());
    let mapped = create!(clEnqueueMapBuffer(s.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 1, 1, &gate, &mut event));
    assert_eq!((mapped, event), (Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), null_mut()));
    assert_eq!(info!(cl_uint, clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT)), [0]);
    assert_eq!(order.try_iter().collect::<Vec<_>>(), [3]);
}

#[test]
fn a_long_chain_neither_runs_nor_fails_by_recursion() {
    for status in [CL_COMPLETE, -1] {
        let s = Setup::new().with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let gate = s.user_event();
        let mut last = after!([gate], clEnqueueMarkerWithWaitList(s.queue));
        for _ in 0..30_000 {
            let next = after!([last], clEnqueueMarkerWithWaitList(s.queue));
            ok!(clReleaseEvent(std::mem::replace(&mut last, next)));
        }
        ok!(clSetUserEventStatus(gate, status));
        ok!(clFinish(s.queue));
        assert_eq!(status_of(last).signum(), status);
    }
}

#[test]
fn callbacks_hear_the_status_that_they_asked_for_or_the_error() {
    unsafe extern "C" fn send(event: cl_event, status: cl_int, log: *mut c_void) {
        assert!(status_of(event) <= status);
        // SAFETY: each registration has a box of its own.
        unsafe { Box::from_raw(log.cast::<Sender<cl_int>>()) }.send(status).unwrap();
    }
    let s = Setup::new();
    let (log, heard) = mpsc::channel::<cl_int>();
    let listen = |event, status| {
        let log = Box::into_raw(Box::new(log.clone()));
        ok!(clSetEventCallback(event, status, Some(send), log.cast()));
    };
    let (gate, doomed) = (s.user_event(), s.user_event());
    let marker = after!([gate], clEnqueueMarkerWithWaitList(s.queue));
    [CL_COMPLETE, CL_SUBMITTED, CL_RUNNING].into_iter().for_each(|status| listen(marker, status));
    ok!(clReleaseEvent(marker));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(heard.iter().take(3).collect::<Vec<_>>(), [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE]);

    listen(gate, CL_RUNNING);
    listen(doomed, CL_COMPLETE);
    ok!(clSetUserEventStatus(doomed, -7));
    assert_eq!(heard.iter().take(2).collect::<Vec<_>>(), [CL_RUNNING, -7]);
}

#[test]
fn profiling_times_rise_and_need_a_profiling_queue() {
    let plain = Setup::new();
    let s = plain.with_queue(CL_QUEUE_PROFILING_ENABLE);
    let gate = s.user_event();
    let (event, unprofiled) = (s.call(&[gate], || ()), plain.call(&[], || ()));
    ok!(clFinish(plain.queue));
    for event in [event, unprofiled, gate] {
        let status = cl!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, null_mut(), &mut 0));
        assert_eq!(status, CL_PROFILING_INFO_NOT_AVAILABLE);
    }
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(s.queue));
    let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    let times: Vec<_> = names.map(|name| info!(cl_ulong, clGetEventProfilingInfo(event, name))[0]).collect();
    assert!(times[0] > 0 && times.is_sorted(), "{times:?}");
}

#[test]
fn many_threads_share_a_queue_and_wait_across_queues() {
    let shared = Setup::new();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let shared = &shared;
                let (own, buffer) = (shared.with_queue(0), shared.buffer(&[0]));
                for round in 0..300 {
                    let filled = after!([], clEnqueueFillBuffer(shared.queue, buffer, raw(&round), 4, 0, 4));
                    after!([filled], clEnqueueMarkerWithWaitList(own.queue));
                    assert_eq!(own.read::<i32>(buffer), [round]);
                }
            });
        }
    });
}
