//! Kernels under gdb and perf, and host code under ThreadSanitizer.

use std::fs;

use crate::support::{Done, Finish, Folder, Program, clarify};

const KERNEL: &str = "float twice(float x) {
    float doubled = x * 2;
    return doubled;
}
kernel void shift(global const float *in, global float *out) {
    int i = get_global_id(0);
    float pair[2] = {in[i], 7};
    float value = twice(pair[i & 1]);
    out[i + 1] = value;
}
";

fn launch(options: &[&str], debugger: &[&str]) -> Done {
    let (folder, program) = (Folder::of(&[("shift.cl", KERNEL)]), Program::build("programs/launch.c"));
    let mut command = clarify(&["run"]);
    command.args(options).arg("--").current_dir(folder.path(""));
    if !debugger.is_empty() {
        command.args(["gdb", "-nx", "-batch", "-ex", "set breakpoint pending on"]);
        command.args(debugger.iter().flat_map(|line| ["-ex", line])).arg("--args");
    }
    command.arg(&program).args(["shift.cl", "shift", "16", "1", "4", "1", "16"]).finish()
}

fn assert_shows(done: &Done, parts: &[&str]) {
    let rest =
        parts.iter().try_fold(done.stdout.as_str(), |rest, part| rest.split_once(part).map(|it| it.1).ok_or(part));
    assert!(rest.is_ok(), "{rest:?} is missing from:\n{}\n{}", done.stdout, done.stderr);
}

#[test]
fn a_breakpoint_shows_variables_ids_and_inlined_calls_and_steps() {
    let commands = [
        "break shift.cl:2 if work_item.global_id[0] == 6",
        "run",
        "backtrace 2",
        "next",
        "print doubled",
        "print work_item.local_id[0]",
        "up",
        "print i",
        "print pair",
        "print in[3]",
    ];
    let shown = ["twice (x=6)", "shift.cl:2", " shift (", "shift.cl:8", "return doubled;", "$1 = 12", "$2 = 2"];
    assert_shows(&launch(&[], &commands), &[&shown[..], &["$3 = 6", "$4 = {6, 7}", "$5 = 3"]].concat());
}

#[test]
fn stop_lands_on_the_faulty_work_item_at_the_faulty_line() {
    let done = launch(&["--stop"], &["run", "frame", "print i"]);
    assert_shows(&done, &["SIGTRAP", "shift.cl:9", "$1 = 15"]);
}

#[test]
fn stop_ends_a_program_that_no_debugger_holds() {
    let done = launch(&["--stop"], &[]);
    assert!(done.status == 1 && done.stdout.is_empty() && done.stderr.contains("shift.cl:9:"), "{done:#?}");
}

#[test]
fn perf_is_told_the_names_of_kernels() {
    let (folder, program) = (Folder::of(&[("shift.cl", KERNEL)]), Program::build("programs/launch.c"));
    let mut command = clarify(&["run", "--", "sh", "-c", r#"echo $$; exec "$0" shift.cl shift 8 1 4 1 16"#]);
    let done = command.arg(&program).env("CLARIFY_PERF", "on").current_dir(folder.path("")).finish();
    let path = format!("/tmp/perf-{}.map", done.stdout.lines().next().unwrap());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    assert!(map.lines().any(|line| line.ends_with(" shift")), "{map}");
}

#[test]
fn thread_sanitizer_reports_a_read_of_an_unfinished_copy_and_nothing_else() {
    let program = Program::build_with("programs/sanitized.c", &["-g", "-fsanitize=thread"]);
    // Older sanitizers cannot start under the address randomisation of newer kernels.
    let run = |mode| clarify(&["run", "--", "setarch", "-R"]).arg(&program).arg(mode).finish();
    let (good, bad) = (run("good"), run("bad"));
    assert!(good.status == 0 && !good.stderr.contains("ThreadSanitizer"), "{}", good.stderr);
    assert!(
        bad.stderr.contains("ThreadSanitizer: data race") && bad.stderr.contains("sanitized.c:22"),
        "{}",
        bad.stderr
    );
}
