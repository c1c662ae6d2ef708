//! A fixed sample of Debian's piglit, on the built-in device.

use std::path::{Path, PathBuf};

use crate::support::{Finish, clarify, system_library};

/// One in so many of the kernels is run.
const SAMPLE: usize = 21;

fn files_under(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file() && wanted(path.file_name().unwrap().to_str().unwrap())).collect()
}

/// The names of those that neither pass nor skip themselves, and how many pass.
fn run_each(tests: impl Iterator<Item = Vec<PathBuf>>) -> (Vec<String>, usize) {
    let (mut failed, mut passed) = (Vec::new(), 0);
    for command in tests {
        let output = clarify(&["run", "--checks", "none", "--"]).args(&command).finish().stdout;
        match output.lines().last() {
            Some(r#"PIGLIT: {"result": "pass" }"#) => passed += 1,
            Some(r#"PIGLIT: {"result": "skip" }"#) => {}
            _ => failed.push(command.last().unwrap().file_name().unwrap().to_string_lossy().into_owned()),
        }
    }
    (failed, passed)
}

#[test]
fn kernels() {
    let piglit = system_library("piglit");
    let folders = ["tests/cl/program/execute", "generated_tests/cl"].map(|folder| piglit.join(folder));
    let sources = folders.iter().flat_map(|folder| files_under(folder, |name| name.ends_with(".cl")));
    let (failed, passed) = run_each(sources.step_by(SAMPLE).map(|it| vec![piglit.join("bin/cl-program-tester"), it]));
    assert!(failed.is_empty() && passed >= 20, "{passed} pass, and these fail: {failed:?}");
}

#[test]
fn calls() {
    let programs = files_under(&system_library("piglit").join("bin"), |name| name.starts_with("cl-api-"));
    let (failed, passed) = run_each(programs.into_iter().map(|program| vec![program]));
    // docs/conformance.md says why these are wrong to expect what they do.
    assert_eq!(
        failed,
        [
            "cl-api-create-program-with-binary",
            "cl-api-get-command-queue-info",
            "cl-api-get-device-info",
            "cl-api-set-kernel-arg"
        ]
    );
    assert!(passed >= 30, "only {passed} pass");
}
