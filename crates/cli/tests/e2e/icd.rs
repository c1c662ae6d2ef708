//! The built-in device as an ordinary driver.

use std::fs;
use std::process::Command;

use crate::support::{Done, Finish, Folder, Program, clarify};

fn icd(home: &Folder, flags: &[&str]) -> Done {
    clarify(&["icd"]).args(flags).env("XDG_DATA_HOME", home.path("my data")).current_dir(home.path("")).finish()
}

#[test]
fn the_printed_line_adds_the_device_to_the_systems_drivers_until_it_is_removed() {
    let (home, platforms) = (Folder::of(&[]), Program::build("programs/platforms.c"));
    icd(&home, &[]);
    let said = icd(&home, &[]).stdout;
    assert!(said.contains("`clarify icd --remove`"), "{said}");
    let export = said.lines().find(|line| line.contains("export ")).unwrap();
    let script = format!("{export}; exec \"$0\" libOpenCL.so.1");
    let listed = || Command::new("sh").args(["-c", &script]).arg(&platforms).finish().stdout;
    assert!(listed().contains("Clarify\n") && listed().contains("Portable Computing Language\n"), "{}", listed());
    assert_eq!(icd(&home, &["--remove"]).status, 0);
    assert!(!listed().contains("Clarify\n") && listed().contains("Portable Computing Language\n"), "{}", listed());
}

#[test]
fn a_registered_device_runs_kernels() {
    let (home, program) = (Folder::of(&[("vendors/README", "")]), Program::build("cases/run/bounds-global-write.c"));
    assert_eq!(icd(&home, &["--vendors", "vendors"]).status, 0);
    let mut command = Command::new(&program);
    let done = command.arg("good").env("OCL_ICD_VENDORS", home.path("vendors")).env("CLARIFY_CACHE", "off").finish();
    assert_eq!((done.status, done.stderr.as_str()), (0, ""));
}

#[test]
fn an_entry_that_someone_else_made_is_neither_replaced_nor_removed() {
    let home = Folder::of(&[("vendors/clarify.icd", "/opt/other.so\n")]);
    for flags in [&["--vendors", "vendors"][..], &["--vendors", "vendors", "--remove"]] {
        let done = icd(&home, flags);
        assert!(done.status == 2 && done.stderr.contains("this command did not make it"), "{done:?}");
        assert_eq!(fs::read_to_string(home.path("vendors/clarify.icd")).unwrap(), "/opt/other.so\n");
    }
}

#[test]
fn the_library_is_not_put_where_others_can_replace_it() {
    let home = Folder::of(&[("my data/clarify/icd/README", "")]);
    Command::new("chmod").arg("a+w").arg(home.path("my data/clarify/icd")).finish();
    let done = icd(&home, &[]);
    assert!(done.status == 2 && done.stderr.contains("other users can write to it"), "{done:?}");
}
