//! A project's way from its first run to a gate in CI.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{CLARIFY, Checked, Finish, Folder, Program, clarify, in_package, python};

const OLD: &str = "kernel void k(global const float *in, global float *out) {
    int i = get_global_id(0);
    out[i + 1] = in[i];
}
";
const LAUNCH: [&str; 7] = ["kernels/k.cl", "k", "16", "1", "4", "1", "16"];

fn marked_line(mark: &str) -> usize {
    include_str!("../programs/launch.c").lines().position(|line| line.ends_with(mark)).unwrap() + 1
}

#[test]
fn a_finding_names_the_file_that_was_read_and_the_host_lines() {
    let (folder, program) = (Folder::of(&[("kernels/k.cl", OLD)]), Program::build("programs/launch.c"));
    let run = Checked::run(|it| it.arg("--").arg(&program).args(LAUNCH).current_dir(folder.path("")));
    assert_eq!(
        [&run.place()["file"], &run.place()["line"]],
        [&Value::from(folder.path("kernels/k.cl").to_str()), &3.into()]
    );
    let places = run.findings[0]["locations"].as_array().unwrap();
    for mark in ["// launch", "// out"] {
        assert!(places.iter().any(|it| it["line"] == marked_line(mark)), "{mark}: {places:#?}");
    }
}

#[test]
fn a_finding_shows_while_the_program_still_runs() {
    let (folder, program) = (Folder::of(&[("kernels/k.cl", OLD)]), Program::build("programs/launch.c"));
    let mut command = clarify(&["run", "--"]);
    command.arg(&program).args(LAUNCH).arg("wait").current_dir(folder.path(""));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().starts_with("error[out-of-bounds]"));
    drop(child.stdin.take());
    assert!(lines.last().unwrap().starts_with("clarify: 1 error"));
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_baseline_hides_old_findings_after_edits_and_a_move_but_no_new_one() {
    let (first, program) = (Folder::of(&[("kernels/k.cl", OLD)]), Program::build("programs/launch.c"));
    let run = |folder: &Folder, options: &[&str]| {
        let mut command = clarify(&["run", "--baseline", "known"]);
        command.args(options).arg("--").arg(&program).args(LAUNCH).current_dir(folder.path("")).finish()
    };
    assert_eq!(run(&first, &[]).status, 125);
    assert_eq!(run(&first, &["--update-baseline"]).status, 0);
    let known = format!("\u{feff}{}", fs::read_to_string(first.path("known")).unwrap().replace('\n', "\r\n"));

    let moved = |text: &str| run(&Folder::of(&[("kernels/k.cl", text), ("known", &known)]), &[]);
    let edited = moved(&format!("// A new comment.\n\n{OLD}"));
    assert!(edited.status == 0 && !edited.stderr.contains("error["), "{edited:#?}");
    let planted = moved(&OLD.replace("in[i];\n", "in[i];\n    if (i == 0) out[0] = in[99];\n"));
    assert!(
        planted.status == 1 && planted.stderr.contains("k.cl:4:") && !planted.stderr.contains("k.cl:3:"),
        "{planted:#?}"
    );
}

#[test]
fn warnings_fail_a_run_if_denied() {
    let program = Program::build("cases/run/leaked-event.c");
    let status = |options: &[&str]| clarify(&["run"]).args(options).arg("--").arg(&program).arg("bad").finish().status;
    assert_eq!([status(&[]), status(&["--deny", "warnings"])], [0, 1]);
}

#[test]
fn ctest_fails_the_test_that_has_a_finding() {
    let project = format!(
        "cmake_minimum_required(VERSION 3.18)\nproject(app C)\nenable_testing()\n\
         add_executable(app launch.c)\ntarget_link_libraries(app OpenCL)\n\
         foreach(size 8 16)\n  add_test(NAME size-${{size}} WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}}\n    \
         COMMAND \"{CLARIFY}\" run -- $<TARGET_FILE:app> kernels/k.cl k ${{size}} 1 4 1 16)\nendforeach()\n"
    );
    let host = include_str!("../programs/launch.c");
    let folder = Folder::of(&[("CMakeLists.txt", &project), ("launch.c", host), ("kernels/k.cl", OLD)]);
    let script = "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure";
    let done = Command::new("sh").args(["-c", script]).current_dir(folder.path("")).finish();
    for part in ["--> kernels/k.cl:3:", "1 tests failed out of 2", "size-16 (Failed)"] {
        assert!(done.stdout.contains(part), "{part}: {done:#?}");
    }
}

#[test]
fn numpy_types_that_a_kernel_misreads_are_named_at_the_users_line() {
    let run = |way| Checked::run(|it| it.arg("--").arg(python()).arg(in_package("tests/programs/dtypes.py")).arg(way));
    assert_eq!(run("right").verdict(), (0, vec![]));
    for (way, word) in [("doubles", "float64"), ("wide_indices", "int64"), ("integer", "int32"), ("strided", "strided")]
    {
        let run = run(way);
        assert_eq!(run.verdict().1, ["argument-type"], "{way}: {run:#?}");
        assert!(run.findings[0]["message"].as_str().unwrap().contains(word), "{run:#?}");
        assert!(run.place()["file"].as_str().unwrap().ends_with("dtypes.py"), "{run:#?}");
    }
}
