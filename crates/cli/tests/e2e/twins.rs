//! The `bounds` checks over a vendor's driver, which here is Debian's PoCL.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Checked, Program, expected_rules, files, stem, system_library};
use crate::system::{over_pocl, runs_on_pocl};

const RULES: [&str; 3] = ["out-of-bounds", "misaligned-access", "buffer-flag-violation"];
/// PoCL 3.1 never finishes the first two, and has no collective functions.
const BEYOND_POCL: [&str; 3] = ["barrier-in-first-rounds-only", "untaken-endless-loop", "sub-groups-and-collectives"];

fn cases(folder: &str) -> Vec<PathBuf> {
    let is_of_bounds = |case: &PathBuf| RULES.contains(&expected_rules(case)[0].as_str());
    files(folder, "c").into_iter().filter(is_of_bounds).filter(|case| runs_on_pocl(case)).collect()
}

fn judge(case: &Path) {
    let program = Program::build(case);
    for proofs in ["on", "off"] {
        let good = over_pocl(|run| run.env("CLARIFY_PROOFS", proofs).arg(&program).arg("good"));
        assert_eq!(good.verdict(), (0, vec![]), "{case:?}: {good:#?}");
        assert!(!good.done.stderr.contains("not checked: bounds"), "{case:?}: {good:#?}");
    }
    let bad = over_pocl(|run| run.arg(&program).arg("bad"));
    let own = Checked::run(|run| run.args(["--checks", "bounds"]).arg(&program).arg("bad"));
    let words = |checked: &Checked| -> Vec<[Value; 4]> {
        checked.findings.iter().map(|it| ["rule", "message", "count", "locations"].map(|key| it[key].clone())).collect()
    };
    assert_eq!((bad.verdict().1, words(&bad)), (vec![expected_rules(case)[0].as_str()], words(&own)), "{case:?}");
}

#[test]
fn faults_are_reported_as_on_the_built_in_device() {
    cases("tests/cases/run").iter().for_each(|case| judge(case));
}

#[test]
fn rewritten_kernels_compute_what_they_did() {
    let tester = system_library("piglit").join("bin/cl-program-tester");
    let failure = |case: &PathBuf| {
        let checked = over_pocl(|run| run.env("CLARIFY_PROOFS", "off").arg("--checks=bounds").args([&tester, case]));
        let passed = checked.verdict().1.iter().all(|&rule| expected_rules(case).iter().any(|it| it == rule))
            && checked.done.stdout.ends_with("{\"result\": \"pass\" }\n")
            && !checked.done.stderr.contains("not checked");
        (!passed).then(|| format!("{}: {checked:#?}\n", stem(case)))
    };
    let cases = files("tests/cases/execute", "cl");
    let failures: String = cases.iter().filter(|case| !BEYOND_POCL.contains(&stem(case))).filter_map(failure).collect();
    assert!(failures.is_empty(), "{failures}");
}
