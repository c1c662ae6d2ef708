//! The host's findings come from every process, however it ends.

use crate::support::{Checked, Program};

#[test]
fn ranks_that_run_at_once_are_all_reported() {
    let ranks = ["leaked-event", "released-buffer-read"].map(|name| Program::build(format!("cases/run/{name}.c")));
    let launcher = r#"for rank in 1 2 3; do "$0" bad & done; "$1" bad & wait"#;
    let checked = Checked::run(|run| run.args(["--", "sh", "-c", launcher]).args(&ranks));
    let count = |rule| &checked.findings.iter().find(|finding| finding["rule"] == rule).unwrap()["count"];
    assert_eq!([count("leak"), count("use-after-release")], [3, 1], "{checked:#?}");
    assert!(checked.done.stderr.contains("and 4 processes"), "{checked:#?}");
}

#[test]
fn a_crash_or_ctrl_c_loses_no_finding_and_is_no_leak() {
    let program = Program::build("programs/ends.c");
    for signal in [libc::SIGSEGV, libc::SIGINT, libc::SIGKILL] {
        let checked = Checked::run(|run| run.arg(&program).args(["bad", &signal.to_string()]));
        assert_eq!(checked.verdict(), (128 + signal, vec!["api-error"]), "{checked:#?}");
    }
}
