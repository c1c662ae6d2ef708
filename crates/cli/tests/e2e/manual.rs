//! What the command says about itself.

use std::process::Command;

use crate::support::{Finish, clarify, system_library};

#[test]
fn the_version_names_the_llvm_in_use_or_says_why_there_is_none() {
    let version = |llvm: &std::path::Path| clarify(&["--version"]).env("CLARIFY_LLVM", llvm).finish();
    for (name, number) in [("libLLVM-15.so.1", "15.0"), ("libLLVM.so.22.1", "22.1")] {
        let path = system_library(name);
        let expected = format!("clarify {}\nLLVM {number} ({})\n", env!("CARGO_PKG_VERSION"), path.display());
        assert_eq!(version(&path).stdout, expected);
    }
    let done = version("/absent.so".as_ref());
    assert!(done.status == 0 && done.stdout.contains("\nCLARIFY_LLVM must name"), "{done:?}");
}

#[test]
fn bash_completes_a_flag() {
    let script = clarify(&["completions", "bash"]).finish().stdout
        + "COMP_WORDS=(clarify run --che) COMP_CWORD=2; _clarify clarify --che run; echo ${COMPREPLY[@]}";
    assert_eq!(Command::new("bash").args(["-c", &script]).finish().stdout, "--checks\n");
}

#[test]
fn the_manual_page_has_each_subcommands_flags() {
    let page = clarify(&["man"]).finish().stdout;
    for part in
        [".TH clarify 1", ".SH \"CLARIFY RUN\"", r"\-\-checks", ".SH \"CLARIFY PROFILE CAPTURE\"", "Exit status"]
    {
        assert!(page.contains(part), "{part} is not in {page}");
    }
}
