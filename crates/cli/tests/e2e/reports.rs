//! Whole reports, as users see them.

use std::fs;
use std::process::Command;

use expect_test::expect_file;

use crate::support::{CACHE, Finish, Program, clarify, files, in_package, stem};

/// On one thread, and with vectors that every processor has, the same work-item is always the first to fault.
fn bad_run(flags: &[&str], program: &Program) -> Command {
    let mut command = clarify(&["run"]);
    command.args(flags).arg("--").arg(program).arg("bad").env("CLARIFY_THREADS", "1").env("CLARIFY_SIMD", "sse");
    command
}

/// The report without the cases' folder, and with a fixed name for the program that it points into, if any. That must
/// have been saved.
fn masked(report: &str) -> String {
    let report = report.replace(in_package("tests/cases/run/").to_str().unwrap(), "").replace("tests/cases/run/", "");
    let Some(from_path) = report.find(CACHE).map(|start| &report[start..]) else { return report };
    let path = from_path.split_inclusive(".cl").next().unwrap();
    assert!(fs::exists(path).unwrap(), "{report}");
    report.replace(path, "PROGRAM.cl")
}

#[test]
fn human() {
    for case in files("tests/cases/run", "c") {
        let report = bad_run(crate::faults::flags_of(&case), &Program::build(&case)).finish().stderr;
        expect_file![in_package(&format!("tests/snapshots/{}.txt", stem(&case)))].assert_eq(&masked(&report));
    }
}

#[test]
fn json() {
    let program = Program::build("cases/run/bounds-global-write.c");
    let done = bad_run(&["--format", "json", "--output", "/dev/stdout"], &program).finish();
    expect_file![in_package("tests/snapshots/bounds-global-write.jsonl")].assert_eq(&masked(&done.stdout));
    assert!(done.stderr.contains("clarify: 1 error, 0 warnings"), "{done:?}");
}

#[test]
fn colour_follows_the_environment() {
    let program = Program::build("cases/run/bounds-global-write.c");
    let mut command = bad_run(&[], &program);
    assert!(command.env("CLICOLOR_FORCE", "1").finish().stderr.contains('\x1b'));
    assert!(!command.env("NO_COLOR", "1").finish().stderr.contains('\x1b'));
}
