//! What a whole process sees. Each test runs again as a process of its own.

use std::process::{self, Command};
use std::sync::mpsc;
use std::{env, thread};

use crate::support::*;

/// Runs `body` as the only test of a new process, and gives what that printed.
fn alone(test: &str, body: impl FnOnce(Setup)) -> String {
    const MARK: &str = "CLARIFY_TEST_ALONE";
    if env::var_os(MARK).is_some() {
        body(Setup::new());
        process::exit(0);
    }
    let arguments = ["--exact", &format!("process::{test}"), "--nocapture", "--test-threads=1"];
    let output = Command::new(env::current_exe().unwrap()).args(arguments).env(MARK, "").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn start_endless_command(s: &Setup) -> cl_event {
    let (started, start) = mpsc::channel();
    let event = s.call(&[], move || {
        started.send(()).unwrap();
        loop {
            thread::park();
        }
    });
    start.recv().unwrap();
    event
}

#[test]
fn a_process_exits_with_work_in_flight() {
    let printed = alone("a_process_exits_with_work_in_flight", |s| {
        start_endless_command(&s);
        s.with_queue(0).call(&[s.user_event()], || ());
        println!("leaving");
    });
    assert!(printed.contains("leaving"));
}

#[test]
fn a_forked_child_goes_on_without_the_parents_threads() {
    let printed = alone("a_forked_child_goes_on_without_the_parents_threads", |s| {
        let endless = start_endless_command(&s);
        // SAFETY: no other thread of this process is inside a call.
        if unsafe { libc::fork() } == 0 {
            let (done, finished) = mpsc::channel();
            s.call(&[], move || done.send(()).unwrap());
            ok!(clFlush(s.queue));
            finished.recv().unwrap();
            println!("the child saw {}", status_of(endless));
        } else {
            // SAFETY: it takes null for the status.
            unsafe { libc::wait(null_mut()) };
            assert_eq!(s.with_queue(0).read::<u8>(s.buffer(&[4u8])), [4]);
        }
    });
    assert!(printed.contains(&format!("the child saw {CL_OUT_OF_RESOURCES}")), "{printed}");
}

#[test]
fn a_kernel_prints_by_the_time_it_is_finished() {
    let printed = alone("a_kernel_prints_by_the_time_it_is_finished", |s| {
        assert_eq!(s.launch(s.kernel(r#"kernel void k() { printf("item %d\n", (int)get_global_id(0)); }"#), 1), 0);
        ok!(clFinish(s.queue));
        println!("host");
    });
    assert!(printed.contains("item 0\nhost\n"), "{printed}");
}
