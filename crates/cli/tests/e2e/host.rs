//! The programs in `cases/host` have the same two modes as those in `cases/run`. Several dawdle on purpose, so all run at
//! once.

use std::path::Path;
use std::{fs, thread};

use expect_test::expect_file;

use crate::support::{Checked, Finish, Program, clarify, expected_rules, files, in_package, stem};

const WARNINGS: [&str; 3] = ["unflushed-wait", "release-before-user-event", "unfinished-work"];

fn judge(case: &Path) {
    let (rule, program) = (expected_rules(case).remove(0), Program::build(case));
    let run = |mode| Checked::run(|run| run.arg(&program).arg(mode));

    let good = run("good");
    assert_eq!(good.verdict(), (0, vec![]), "{case:?}: {good:#?}");

    let bad = run("bad");
    let is_error = !WARNINGS.contains(&rule.as_str()) && !stem(case).contains("polled");
    assert_eq!(bad.verdict(), (i32::from(is_error), vec![rule.as_str()]), "{case:?}: {bad:#?}");
    let is_marked = |text: &str| text.contains("/* here */");
    let place = bad.findings[0]["locations"][0]["text"].as_str().unwrap();
    assert_eq!(is_marked(place), is_marked(&fs::read_to_string(case).unwrap()), "{case:?}: {bad:#?}");
}

#[test]
fn each_case_is_judged_right() {
    let cases = files("tests/cases/host", "c");
    thread::scope(|scope| cases.iter().for_each(|case| _ = scope.spawn(|| judge(case))));
}

#[test]
fn reports_tell_the_story() {
    for case in ["unordered-two-queues", "host-memory-reused", "unflushed-wait", "deadlock-user-event"] {
        let program = Program::build(format!("cases/host/{case}.c"));
        let report = clarify(&["run", "--checks", "host"]).arg(&program).arg("bad").finish().stderr;
        let report = report.replace(in_package("tests/").to_str().unwrap(), "").replace("tests/cases/", "cases/");
        expect_file![in_package(&format!("tests/snapshots/{case}.txt"))].assert_eq(&report);
    }
}
