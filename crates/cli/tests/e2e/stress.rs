//! Many threads at once, in a process that may end in their midst.

use std::fs;

use tempfile::TempDir;

use crate::support::{Checked, Program};

/// The exit status, and how many launches were seen to overrun.
fn stress(ending: &str) -> (i32, u64) {
    let (program, temp) = (Program::build("programs/stress.c"), TempDir::new().unwrap());
    let checked = Checked::run(|run| {
        run.env("TMPDIR", temp.path()).env("CLARIFY_CACHE", "off");
        run.args(["--", "timeout", "--foreground", "120"]).arg(&program).args(["bad", ending])
    });
    assert_eq!(fs::read_dir(&temp).unwrap().count(), 0, "files are left");
    let overruns: Vec<_> = checked.findings.iter().filter(|finding| finding["rule"] == "out-of-bounds").collect();
    assert!(overruns.len() == 1 && !checked.done.stderr.contains("Clarify itself failed"), "{checked:#?}");
    assert!(ending == "exit" || checked.findings.len() == 1, "{checked:#?}");
    (checked.done.status, overruns[0]["count"].as_u64().unwrap())
}

#[test]
fn every_launch_of_sixteen_threads_is_judged_also_across_a_fork() {
    assert_eq!(["join", "fork"].map(stress), [(1, 48); 2]);
}

#[test]
fn an_exit_or_a_kill_with_work_in_flight_loses_no_finding() {
    for (ending, expected) in [("exit", 1), ("kill", 137)] {
        let (status, overruns) = stress(ending);
        assert!(status == expected && overruns >= 16, "{ending}: status {status}, {overruns} overruns");
    }
}
