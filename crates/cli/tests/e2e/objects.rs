//! The scenes of `programs/objects.c`: each breaks one rule in its `bad` mode, and none in its `good` mode.

use crate::support::{Checked, Program};

/// Each scene comes with words that its finding must have.
fn play(rule: &str, status: i32, scenes: &[(&str, &str)]) {
    let program = Program::build("programs/objects.c");
    for (scene, words) in scenes {
        let run = |mode| Checked::run(|run| run.args(["--checks", "host"]).arg(&program).arg(mode).arg(scene));
        let (good, bad) = (run("good"), run("bad"));
        assert_eq!(good.verdict(), (0, vec![]), "{scene}: {good:#?}");
        assert_eq!(bad.verdict(), (status, vec![rule]), "{scene}: {bad:#?}");
        assert!(bad.findings[0].to_string().contains(words), "{scene}: {bad:#?}");
    }
}

#[test]
fn released_handles_are_refused_with_the_right_code() {
    let scenes = [
        ("released_twice", "clReleaseMemObject releases buffer 2 once too often"),
        ("released_queue", "clFinish is given queue 2"),
        ("released_event_in_a_list", "clEnqueueBarrierWithWaitList is given event 1"),
        ("released_argument", "with buffer 2 as argument 0"),
        ("released_parent", "clEnqueueReadBuffer is given buffer 2"),
        ("freed_svm", "an address in SVM allocation 1"),
        ("freed_svm_copied", "clEnqueueSVMMemcpy is given an address in SVM allocation 1"),
        ("freed_svm_listed", "kernel `follow` is enqueued with SVM allocation 1"),
        ("svm_under_sub_buffer", "while the program holds sub-buffer 3"),
        ("svm_under_image", "while the program holds image 3"),
    ];
    play("use-after-release", 1, &scenes);
}

#[test]
fn an_error_comes_with_its_condition_and_without_probes_or_consequences() {
    let scenes = [
        ("foreign_handle", "0x1230 as `queue`, which is no queue of this process"),
        ("wrong_kind", "buffer 1 as `queue`"),
        ("host_pointer_as_buffer", "CL_INVALID_MEM_OBJECT: argument 0"),
        ("read_past_the_end", "offset = 4, size = 256"),
        ("failed_build_and_its_consequences", "undeclared = 1"),
        ("probes", "clGetDeviceInfo fails with CL_INVALID_VALUE"),
        ("device_type", "0x0 is not a device type"),
        ("stale_binary", "clBuildProgram is then given the null handle"),
        ("cancelled_command", "clSetUserEventStatus fails with CL_INVALID_OPERATION"),
    ];
    play("api-error", 1, &scenes);
}

#[test]
fn only_what_the_program_holds_at_the_very_end_is_a_leak() {
    let scenes = [
        ("leaked_child", "kernel `increment` is never released"),
        ("leaked_mapping", "a mapping of buffer 1"),
        ("exit_handler", "buffer 2, of 256 bytes,"),
    ];
    play("leak", 0, &scenes);
}

#[test]
fn what_a_library_keeps_is_a_leak_only_if_it_piles_up() {
    let (library, host) = (Program::build_with("programs/library.c", &["-shared", "-fPIC"]), "/bin/true");
    let leaks = |pile: &str| {
        let preload = format!("LD_PRELOAD={}", library.as_ref().display());
        let checked = Checked::run(|run| run.env("PILE", pile).args(["--checks", "host", "env", &preload, host]));
        assert!(checked.done.status == 0 && checked.done.stderr.contains(" 1 process "), "{checked:#?}");
        checked.findings.iter().map(|it| format!("{} {}", it["count"], it["message"])).collect::<Vec<_>>()
    };
    assert_eq!(leaks("nothing"), [""; 0]);
    assert_eq!(leaks("events"), [r#"20 "event 1 is never released""#]);
    assert_eq!(leaks("programs"), [r#"20 "program 21 is never released""#]);
    assert_eq!(leaks("buffers"), [r#"20 "buffer 21, of 256 bytes, is never released""#]);
}
