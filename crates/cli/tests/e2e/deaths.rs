//! A program that dies inside a command is told which.

use crate::support::{Checked, Program};

#[test]
fn a_crash_names_the_command_and_its_host_memory() {
    let program = Program::build("programs/dies.c");
    for (way, status, rules, line) in [
        ("short", 139, vec!["host-memory-in-flight"], "hole - 1024"),
        ("handled", 41, vec!["host-memory-in-flight"], "hole - 1024"),
        ("source", 139, vec!["host-memory-in-flight"], "clEnqueueWriteBuffer"),
        ("lent", 139, vec!["host-pointer-misuse"], "clEnqueueNDRangeKernel"),
        ("own", 139, vec![], ""),
    ] {
        let checked = Checked::run(|run| run.arg(&program).arg(way));
        assert_eq!(checked.verdict(), (status, rules), "{way}: {checked:#?}");
        let names_it = |finding: &serde_json::Value| finding["locations"][0]["text"].as_str().unwrap().contains(line);
        assert!(checked.findings.iter().all(names_it), "{way}: {checked:#?}");
    }
}

#[test]
fn a_launch_that_does_not_end_names_its_loop() {
    let program = Program::build("programs/dies.c");
    let said = Checked::run(|run| run.arg("--checks=bounds").arg(&program).arg("endless")).done.stderr;
    assert!(said.contains("clarify: kernel `endless` was still running, in the loop at "), "{said}");
    assert!(said.contains("dies.c:12: ") && said.contains("for (uchar k = 0; k < 256; k++)"), "{said}");
}
