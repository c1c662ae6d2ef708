//! Allowing a run-time rule: for a kernel or a calling library in `clarify.toml`, or for a line by a comment.

use std::ffi::OsStr;

use crate::support::{Checked, Folder, Program};

fn findings(config: &str, environment: &[(&str, &OsStr)], command: &[&OsStr]) -> usize {
    let folder = Folder::of(&[("clarify.toml", &format!("format = 1\n{config}"))]);
    let checked = Checked::run(|run| {
        run.current_dir(folder.path("")).arg("env");
        run.args(environment.iter().map(|(name, value)| format!("{name}={}", value.display()))).args(command)
    });
    assert_eq!(checked.done.status > 0, checked.findings.iter().any(|it| it["severity"] == "error"), "{checked:#?}");
    checked.findings.len()
}

#[test]
fn for_a_kernel() {
    let program = Program::build("cases/run/api-error-unset-argument.c");
    for (name, rule, left) in [("ad*", "api-error", 0), ("other", "api-error", 1), ("add", "leak", 1)] {
        let config = format!("[[kernels]]\nnames = ['{name}']\nallow = ['{rule}']");
        assert_eq!(findings(&config, &[], &[program.as_ref(), "bad".as_ref()]), left, "{config}");
    }
}

#[test]
fn for_a_library_but_not_for_its_host() {
    let library = Program::build_with("programs/library.c", &["-shared", "-fPIC"]);
    let program = Program::build("cases/run/leaked-event.c");
    for (name, left) in [("other", 2), ("library", 1)] {
        let config = format!("[[libraries]]\nnames = ['{name}']\nallow = ['leak']");
        let command = [program.as_ref(), "bad".as_ref()];
        assert_eq!(
            findings(&config, &[("LD_PRELOAD", library.as_ref()), ("PILE", "buffers".as_ref())], &command),
            left,
            "{config}"
        );
    }
}

#[test]
fn for_a_kernel_or_one_of_its_lines() {
    let program = Program::build("programs/example.c");
    for (config, before, after, left) in [
        ("", "", "// clarify: allow(out-of-bounds)", 0),
        ("", "// clarify: allow(out-of-bounds)", "", 0),
        ("", "", "// clarify: allow(data-race)", 1),
        ("[[kernels]]\nnames = ['k']\nallow = ['out-of-bounds']", "", "", 0),
    ] {
        let kernel = format!("kernel void k(global int *a) {{\n{before}\na[get_global_id(0) + 1] = 0; {after}\n}}");
        let command = [program.as_ref(), "good".as_ref()];
        assert_eq!(findings(config, &[("KERNEL", kernel.as_ref())], &command), left, "{config}\n{kernel}");
    }
}
