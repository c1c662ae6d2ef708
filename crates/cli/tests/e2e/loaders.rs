//! However a program finds OpenCL, the built-in device is its only platform.

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::support::{Checked, Finish, Program, clarify, in_package, python, system_library};

/// The file that answers when a program opens `loader`.
fn answering_file(loader: impl AsRef<OsStr>) -> PathBuf {
    let platforms = Program::build("programs/platforms.c");
    let done = clarify(&["run", "--"]).arg(&platforms).arg(loader).finish();
    assert_eq!(done.status, 0, "{done:?}");
    let (file, platforms) = done.stdout.split_once('\n').unwrap();
    assert_eq!(platforms, "Clarify\n");
    file.into()
}

#[test]
fn no_loader_is_needed() {
    for name in ["libOpenCL.so.1", "libOpenCL.so"] {
        assert!(answering_file(name).ends_with("libclarify.so"));
    }
}

#[test]
fn the_systems_loader_finds_the_driver() {
    let loader = system_library("libOpenCL.so.1");
    assert_eq!(answering_file(&loader), loader);
}

#[test]
fn pyopencl_works_through_its_own_loader() {
    let script = in_package("tests/programs/smoke.py");
    let checked = Checked::run(|run| {
        run.env("PYOPENCL_NO_CACHE", "1").args(["--checks", "host,bounds,races,uninit"]).args([python(), script])
    });
    assert_eq!(checked.done.stdout, "Clarify\n", "{checked:#?}");
    assert_eq!(checked.verdict(), (1, vec!["out-of-bounds"]), "{checked:#?}");
    assert_eq!(checked.findings[0]["count"], 24);
}
