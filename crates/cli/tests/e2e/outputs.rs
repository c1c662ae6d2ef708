//! `--output` and `--trace` destroy nothing.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::check::BAD;
use crate::support::{Done, Finish, Folder, Program, clarify};

const OLD: &str = "an earlier report\n";

fn project() -> Folder {
    let folder = Folder::of(&[
        ("a.cl", BAD),
        ("kernel.txt", "#include \"table.dat\""),
        ("table.dat", "constant int one = 1;"),
        ("clarify.toml", "format = 1\nexclude = ['old']\n[[files]]\npaths = ['none']\nprofiles = ['device']"),
        ("device", "format = 1"),
        ("old/b.CL", ""),
        ("script", "touch ran"),
        ("unused.def", "// Settings\n#define N 1"),
        ("report", OLD),
    ]);
    symlink("table.dat", folder.path("soft")).unwrap();
    symlink("old/b.CL", folder.path("to-source")).unwrap();
    fs::hard_link(folder.path("kernel.txt"), folder.path("hard")).unwrap();
    folder
}

#[track_caller]
fn assert_spared(folder: &Folder, file: &str, status: i32, command: impl FnOnce() -> Done) -> Done {
    let before = fs::read(folder.path(file)).unwrap();
    let done = command();
    assert!(done.status == status && fs::read(folder.path(file)).unwrap() == before, "{file}: {done:#?}");
    done
}

#[test]
fn check_spares_its_inputs_and_any_source() {
    let folder = project();
    let files = "a.cl kernel.txt old/../table.dat soft hard clarify.toml device old/b.CL to-source unused.def";
    for file in files.split(' ') {
        let check = || folder.clarify(&["check", "--fix", "--output", file, ".", "kernel.txt"]);
        assert!(assert_spared(&folder, file, 2, check).stderr.contains("name another file"));
    }
    assert_eq!(fs::read_to_string(folder.path("a.cl")).unwrap(), BAD);
}

#[test]
fn run_spares_the_command_and_its_arguments_before_it_starts() {
    let folder = project();
    for flag in ["--output", "--trace"] {
        for (file, command) in [
            ("script", &["sh", "./script"][..]),
            ("soft", &["sh", "script", "--table=table.dat"]),
            ("clarify.toml", &["sh", "script"]),
            ("a.cl", &["sh", "script"]),
        ] {
            assert_spared(&folder, file, 125, || folder.clarify(&[&["run", flag, file, "--"], command].concat()));
        }
    }
    for file in ["report", "new"] {
        let done = folder.clarify(&["run", "--output", file, "--trace", &format!("old/../{file}"), "sh", "script"]);
        assert!(done.status == 125 && done.stderr.contains("a file of its own"), "{done:#?}");
    }
    assert!(!folder.path("ran").exists() && !folder.path("new").exists());
}

#[test]
fn run_spares_a_header_that_the_program_built_from_and_still_reports() {
    let (folder, builds) = (project(), Program::build("programs/builds.c"));
    let mut run = clarify(&["run", "--output", "table.dat"]);
    run.arg(&builds).arg("good").env("KERNEL", format!("#include \"table.dat\"\n{BAD}")).current_dir(folder.path(""));
    assert!(assert_spared(&folder, "table.dat", 125, || run.finish()).stderr.contains("error[access-qualifier"));
}

#[test]
fn capture_spares_what_it_reads() {
    let folder = project();
    fs::write(folder.path("sent"), include_str!("../../../front/tests/devices/pocl-cpu.clinfo")).unwrap();
    for file in ["sent", "clarify.toml", "a.cl"] {
        assert_spared(&folder, file, 2, || folder.clarify(&["profile", "capture", "sent", "--output", file]));
    }
}

#[test]
fn an_old_report_stays_until_the_new_one_is_whole() {
    let folder = project();
    assert_spared(&folder, "report", 2, || folder.clarify(&["check", "--output", "report", "gone.cl"]));
    for flag in ["--output", "--trace"] {
        assert_spared(&folder, "report", 125, || folder.clarify(&["run", flag, "report", "./gone"]));
    }
    assert_eq!(folder.clarify(&["run", "--output", "report", "sh", "-c", "cat report"]).stdout, OLD);
}

#[test]
fn a_report_keeps_links_and_permissions() {
    let folder = project();
    fs::set_permissions(folder.path("report"), Permissions::from_mode(0o640)).unwrap();
    for (link, target) in [("link", "report"), ("dangling", "new")] {
        symlink(target, folder.path(link)).unwrap();
        for _ in 0..2 {
            assert_eq!(folder.clarify(&["check", "--output", link, "a.cl"]).status, 1);
        }
        assert!(folder.path(link).is_symlink());
        assert_eq!(fs::read_to_string(folder.path(target)).unwrap(), folder.clarify(&["check", "a.cl"]).stdout);
    }
    assert_eq!(fs::metadata(folder.path("report")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn devices_and_redirections_are_written_to_and_not_replaced() {
    let folder = project();
    assert_eq!(folder.clarify(&["check", "--output", "/dev/null", "a.cl"]).status, 1);
    let log = File::options().append(true).open(folder.path("report")).unwrap();
    clarify(&["check", "--output", "/dev/stdout", "a.cl"]).current_dir(folder.path("")).stdout(log).finish();
    assert!(fs::read_to_string(folder.path("report")).unwrap().starts_with(&format!("{OLD}error[")));
}
