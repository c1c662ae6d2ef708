//! Each program in `cases/run` has a `bad` mode, which breaks the rule on its `// expect:` line at the line marked
//! `/* here */`, and a `good` mode, which comes as close as it may.

use std::path::Path;

use crate::support::{Checked, Program, expected_rules, files, stem};

/// OpenCL 3.1 allows what one case does, and two rules apply only on request.
pub fn flags_of(case: &Path) -> &'static [&'static str] {
    match stem(case) {
        "race-unequal-scopes" => &["--as", "cl3.0-max"],
        "nan-root-of-negative" => &["--nan"],
        "vary-sub-group-size" => &["--vary"],
        _ => &[],
    }
}

fn judge(case: &Path, program: &Program, environment: Option<(&str, &str)>) {
    let rule = expected_rules(case).remove(0);
    let run = |mode| Checked::run(|run| run.envs(environment).args(flags_of(case)).arg(program).arg(mode));

    let good = run("good");
    assert_eq!(good.verdict(), (0, vec![]), "{case:?} {environment:?}: {good:#?}");

    let bad = run("bad");
    let is_error = bad.findings.iter().any(|finding| finding["severity"] == "error");
    assert_eq!(bad.verdict(), (i32::from(is_error), vec![rule.as_str()]), "{case:?} {environment:?}: {bad:#?}");
    // A race names both its accesses, after any barrier that is to blame.
    let candidates = if rule == "data-race" { 3 } else { 1 };
    let mut places = bad.findings[0]["locations"].as_array().unwrap().iter().take(candidates);
    assert!(places.any(|place| place["text"].as_str().unwrap().contains("/* here */")), "{case:?}: {bad:#?}");
}

#[test]
fn each_case_is_judged_right_at_any_width_and_without_proofs() {
    for case in files("tests/cases/run", "c") {
        let program = Program::build(&case);
        for environment in [None, Some(("CLARIFY_WIDTH", "1")), Some(("CLARIFY_PROOFS", "off"))] {
            judge(&case, &program, environment);
        }
    }
}

#[test]
fn checks_can_be_switched_off() {
    let program = Program::build("cases/run/flag-write-to-read-only.c");
    let checked = Checked::run(|run| run.args(["--checks", "none"]).arg(&program).arg("bad"));
    assert_eq!(checked.verdict(), (0, vec![]), "{checked:#?}");
}

#[test]
fn forks_and_crashes_lose_nothing() {
    let program = Program::build("programs/forks.c");
    let checked = Checked::run(|run| run.arg(&program).arg("bad"));
    assert_eq!(checked.verdict(), (137, vec!["out-of-bounds"]), "{checked:#?}");
    assert_eq!(checked.findings[0]["count"], 6);
    assert!(checked.done.stderr.contains("in 2 programs, 6 launches and 2 processes"), "{checked:#?}");
}

#[test]
fn a_missing_llvm_is_clarifys_failure() {
    let program = Program::build("cases/run/bounds-global-write.c");
    let checked = Checked::run(|run| run.env("CLARIFY_LLVM", "/absent/libLLVM.so").arg(&program).arg("good"));
    assert_eq!(checked.verdict(), (125, vec![]), "{checked:#?}");
    let (_, failure) = checked.done.stderr.split_once("clarify: Clarify itself failed: ").unwrap();
    assert!(failure.contains("CLARIFY_LLVM"), "{failure}");
}
