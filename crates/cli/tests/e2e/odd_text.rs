//! Quotes, control characters and invalid UTF-8 in names, paths and lines stay plain text.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use serde_json::Value;

use crate::support::{Folder, Program, clarify};
use crate::system::on_pocl;

fn assert_plain(format: &str, report: Vec<u8>, rule: &str) {
    let report = String::from_utf8(report).unwrap();
    assert!(report.contains(rule) && !report.contains(['\x1b', '\x07']), "{report}");
    if format != "human" {
        assert!(serde_json::from_str::<Value>(&report).is_ok(), "{report}");
    }
}

#[test]
fn in_a_run_on_either_device() {
    let (program, folder) = (Program::build("programs/odd-text.c"), Folder::of(&[]));
    for (device, format) in [("builtin", "human"), ("builtin", "sarif"), ("builtin", "json"), ("system", "human")] {
        let mut run = clarify(&["run", "--checks=host,bounds", "--output=report", "--trace=trace", "--device", device]);
        let run = on_pocl(&mut run).args(["--format", format]).arg(&program).arg("bad").current_dir(folder.path(""));
        let output = run.output().unwrap();
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"\" a\n"[..]), "{output:?}");
        assert_plain(format, fs::read(folder.path("report")).unwrap(), "out-of-bounds");
        assert_plain("json", fs::read(folder.path("trace")).unwrap(), "é$k");
    }
}

#[test]
fn in_a_check() {
    let folder = Folder::of(&[]);
    let path = folder.path("").join(OsStr::from_bytes(b"a \"b\" \x1b[31m\xff.cl"));
    fs::write(&path, b"kernel void k(read_only global int *a) {} /* \" \x1b]0;x\x07 \xff */").unwrap();
    for format in ["human", "json", "sarif"] {
        let output = clarify(&["check", "--format", format]).arg(&path).output().unwrap();
        assert_plain(format, output.stdout, "access-qualifier-on-non-image");
    }
}
