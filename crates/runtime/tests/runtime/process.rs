//! What a whole process sees. Each test runs again as a process of its own.

use std::path::Path;
use std::process::{self, Command};
use std::sync::mpsc;
use std::{env, thread};

use clarify_front::Profile;
use clarify_report::Checks;
use clarify_report::journal::{Outcome, Settings};

use crate::support::*;

const MARK: &str = "CLARIFY_TEST_ALONE";

/// Runs `body` as the only test of a new process, under the run in `folder` if any, and gives what that printed.
fn rerun(folder: Option<&Path>, body: impl FnOnce(Setup)) -> String {
    if env::var_os(MARK).is_some() {
        body(Setup::new());
        process::exit(0);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture", "--test-threads=1"]).env(MARK, "");
    let output = command.envs(folder.map(|folder| (Settings::FOLDER_VARIABLE, folder))).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.contains("running 1 test"), "{printed}");
    printed
}

fn alone(body: impl FnOnce(Setup)) -> String {
    rerun(None, body)
}

/// Runs `body` as `clarify run` would with these checks, and as the device `profile` if any.
pub fn checked(checks: Checks, profile: Option<Profile>, body: impl FnOnce(Setup)) {
    let folder = env::var_os(MARK).is_none().then(|| tempfile::tempdir().unwrap());
    let impersonated = profile.map(|profile| profile.to_toml().unwrap());
    let settings = Settings {
        checks,
        impersonated,
        profiles: Vec::new(),
        exemptions: Default::default(),
        replay: None,
        stops: false,
    };
    let folder = folder.as_ref().map(tempfile::TempDir::path).inspect(|folder| settings.save(folder).unwrap());
    rerun(folder, body);
}

/// What the process of [`checked`] has recorded once the queue has finished.
pub fn recorded(s: &Setup) -> Outcome {
    ok!(clFinish(s.queue));
    Outcome::read(env::var_os(Settings::FOLDER_VARIABLE).unwrap().as_ref()).unwrap()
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
    let printed = alone(|s| {
        start_endless_command(&s);
        s.with_queue(0).call(&[s.user_event()], || ());
        println!("leaving");
    });
    assert!(printed.contains("leaving"));
}

#[test]
fn a_forked_child_goes_on_without_the_parents_threads() {
    let printed = alone(|s| {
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
fn a_forked_child_can_launch_a_kernel_that_its_parent_was_compiling() {
    let printed = alone(|s| {
        // Long enough to outlast the fork's patience with running commands.
        let steps = "if (x % 3) x = a[x & 1] + x / 7;".repeat(600);
        let kernel = s.kernel(&format!("kernel void k(global int *a) {{ int x = a[1]; {steps} a[0] = x + 5; }}"));
        let (buffer, mut launch) = (s.buffer(&[0; 2]), null_mut());
        assert_eq!(set(kernel, 0, buffer), CL_SUCCESS);
        ok!(clEnqueueTask(s.queue, kernel, 0, null(), &mut launch));
        ok!(clFlush(s.queue));
        while status_of(launch) > CL_RUNNING {
            thread::yield_now();
        }
        // SAFETY: no other thread of this process is inside a call.
        if unsafe { libc::fork() } == 0 {
            let own = s.with_queue(0);
            ok!(clEnqueueTask(own.queue, kernel, 0, null(), null_mut()));
            println!("the child got {:?}", own.read::<i32>(buffer));
        } else {
            // SAFETY: it takes null for the status.
            unsafe { libc::wait(null_mut()) };
        }
    });
    assert!(printed.contains("the child got [5, 0]"), "{printed}");
}

#[test]
fn a_kernel_prints_by_the_time_it_is_finished() {
    let printed = alone(|s| {
        assert_eq!(s.launch(s.kernel(r#"kernel void k() { printf("item %d\n", (int)get_global_id(0)); }"#), 1), 0);
        ok!(clFinish(s.queue));
        println!("host");
    });
    assert!(printed.contains("item 0\nhost\n"), "{printed}");
}
