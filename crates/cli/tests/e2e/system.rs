//! The layer over a vendor's driver, which here is Debian's PoCL.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use crate::support::{
    CACHE, Checked, Done, Finish, Folder, Program, clarify, expected_rules, files, in_package, python, stem,
    system_library,
};

/// Makes PoCL the only driver. Its kernels are cached from one run of the tests to the next.
pub fn on_pocl(command: &mut Command) -> &mut Command {
    let vendors = Path::new(CACHE).join("pocl-only/");
    fs::create_dir_all(&vendors).unwrap();
    // Another test may have made it.
    _ = std::os::unix::fs::symlink("/etc/OpenCL/vendors/pocl.icd", vendors.join("pocl.icd"));
    assert!(vendors.join("pocl.icd").exists(), "PoCL is not installed: run scripts/test");
    command.env("OCL_ICD_VENDORS", vendors).env("XDG_CACHE_HOME", CACHE)
}

/// PoCL 3.1 has no unified shared memory.
pub fn runs_on_pocl(case: &Path) -> bool {
    !stem(case).starts_with("usm-")
}

pub fn over_pocl(rest: impl FnOnce(&mut Command) -> &mut Command) -> Checked {
    Checked::run(|run| rest(on_pocl(run).args(["--device", "system"])))
}

pub fn mock_vendor() -> Program {
    Program::build_with("programs/mock-vendor.c", &["-shared", "-fPIC"])
}

/// The CUDA toolkit's.
fn loader_without_layers() -> PathBuf {
    let find = "import nvidia; print(nvidia.__path__[0], end='')";
    let packages = Command::new(python()).args(["-c", find]).finish().stdout;
    fs::canonicalize(packages + "/cu13/lib/libOpenCL.so.1").expect("the CUDA loader is installed by scripts/test")
}

fn installed_layer(home: &Folder) -> String {
    let done = clarify(&["layer"]).env("XDG_DATA_HOME", home.path("my data")).finish();
    done.stdout.strip_suffix('\n').unwrap_or_else(|| panic!("{done:?}")).to_owned()
}

/// Each loader that `programs/opened.c` is given makes one error, so a layer that is stacked twice counts more.
fn assert_reached_once(loaders: &[&OsStr], environment: &[(&str, &OsStr)]) -> Done {
    let program = Program::build("programs/opened.c");
    let checked = over_pocl(|run| run.envs(environment.to_vec()).arg(&program).args(loaders));
    assert_eq!(checked.verdict(), (1, vec!["api-error"]), "{checked:#?}");
    assert_eq!(checked.findings[0]["count"], loaders.len(), "{checked:#?}");
    assert!(checked.done.stderr.contains(" and 1 process "), "{checked:#?}");
    checked.done
}

#[test]
fn a_loader_is_reached_by_name_or_by_path_and_after_being_closed() {
    let path = system_library("libOpenCL.so.1");
    assert_reached_once(&["libOpenCL.so.1".as_ref(), "libOpenCL.so".as_ref()], &[]);
    assert_reached_once(&[path.as_ref(), path.as_ref()], &[]);
}

#[test]
fn a_loader_without_layers_is_reached_also_beside_one_with_them() {
    let (cuda, debian) = (loader_without_layers(), system_library("libOpenCL.so.1"));
    let environment = [("LD_LIBRARY_PATH", cuda.parent().unwrap().as_ref())];
    assert_reached_once(&["libOpenCL.so.1".as_ref(), debian.as_ref()], &environment);
    assert_reached_once(&[debian.as_ref(), "libOpenCL.so.1".as_ref()], &environment);
}

#[test]
fn other_layers_stay_and_another_copy_of_ours_stands_back() {
    let (home, other) = (Folder::of(&[]), mock_vendor());
    let layers = std::env::join_paths([other.as_ref(), OsStr::new(&installed_layer(&home))]).unwrap();
    let done = assert_reached_once(&["libOpenCL.so.1".as_ref()], &[("OPENCL_LAYERS", &layers)]);
    assert!(done.stderr.starts_with("mock vendor loaded\n") && !done.stderr.contains("error["), "{done:?}");
}

#[test]
fn pyopencls_own_loader_is_reached_and_sources_are_judged_for_the_real_device() {
    let script = "import pyopencl as cl\n\
        source = 'kernel void k(global int *a) { local int big[1 << 28]; a[0] = big[a[1]]; }'\n\
        cl.Program(cl.create_some_context(False), source).build()";
    let checked = over_pocl(|run| run.env("PYOPENCL_NO_CACHE", "1").arg(python()).args(["-c", script]));
    assert_eq!(checked.verdict().1, ["local-memory-limit"], "{checked:#?}");
    assert!(checked.findings[0]["profiles"][0].as_str().unwrap().starts_with("pthread"), "{checked:#?}");
}

#[test]
fn the_layer_reports_for_itself_without_a_run() {
    let (home, program) = (Folder::of(&[]), Program::build("programs/opened.c"));
    let run = |checks: &str| {
        let mut command = Command::new(&program);
        on_pocl(&mut command).env("OPENCL_LAYERS", installed_layer(&home)).env("CLARIFY_CHECKS", checks);
        command.args(["libOpenCL.so.1"; 2]).current_dir(home.path("")).finish()
    };
    let done = run("host");
    assert_eq!((done.status, done.stderr.matches("error[api-error]").count()), (0, 1), "{done:?}");
    assert!(done.stderr.ends_with("1 error, 0 warnings in 0 programs, 0 launches and 1 process (checks: host)\n"));
    assert!(run("source").stderr.starts_with("clarify: 0 errors"));
    fs::write(home.path("clarify.toml"), "format = 1\nallow = ['api-error']").unwrap();
    assert!(run("host").stderr.starts_with("clarify: 0 errors"));
}

#[test]
fn the_program_sees_only_the_installed_drivers_and_none_stands_in_for_another() {
    let program = Program::build("programs/platforms.c");
    let checked = over_pocl(|run| run.arg(&program).arg("libOpenCL.so.1"));
    assert!(checked.done.stdout.ends_with("\nPortable Computing Language\n"), "{checked:#?}");
    assert_eq!(clarify(&["run", "--device=system", "--as=cl1.2-min", "true"]).finish().status, 125);
}

#[test]
fn extensions_pass_through_and_shared_objects_are_followed() {
    let (program, vendor) = (Program::build("programs/extensions.c"), mock_vendor());
    let run = |scene| over_pocl(|run| run.env("OPENCL_LAYERS", &vendor).env("SCENE", scene).arg(&program).arg("good"));
    let called = run("called");
    assert_eq!(called.verdict(), (0, vec![]), "{called:#?}");
    assert!(called.done.stderr.contains("not checked: ") && called.done.stderr.contains("clEnqueueDrainMOCK"));
    for (scene, expected) in [
        ("only-asked-for", (1, vec!["unordered-access"])),
        ("acquired", (0, vec![])),
        ("after-release", (1, vec!["unacquired-gl-object"])),
        ("other-queue", (1, vec!["unordered-access"])),
    ] {
        let checked = run(scene);
        assert_eq!(checked.verdict(), expected, "{scene}: {checked:#?}");
    }
}

fn judge(case: &Path) {
    let (rule, program) = (expected_rules(case).remove(0), Program::build(case));
    let good = over_pocl(|run| run.arg(&program).arg("good"));
    assert_eq!(good.verdict(), (0, vec![]), "{case:?}: {good:#?}");
    let bad = over_pocl(|run| run.arg(&program).arg("bad"));
    assert_eq!(bad.verdict().1, [rule], "{case:?}: {bad:#?}");
}

#[test]
fn the_host_cases_are_judged_as_on_the_built_in_device() {
    let is_of_host = |case: &PathBuf| {
        let page = in_package(&format!("rules/{}.md", expected_rules(case)[0]));
        fs::read_to_string(page).unwrap().contains("Checks: `host`")
    };
    let cases: Vec<_> = ["run", "host"].iter().flat_map(|kind| files(&format!("tests/cases/{kind}"), "c")).collect();
    let cases: Vec<_> = cases.into_iter().filter(is_of_host).filter(|case| runs_on_pocl(case)).collect();
    thread::scope(|scope| {
        cases.chunks(cases.len().div_ceil(3)).for_each(|some| _ = scope.spawn(|| some.iter().for_each(|it| judge(it))));
    });
}

#[test]
fn a_kernel_is_analysed_even_if_only_the_host_rules_are_on() {
    let program = Program::build("cases/host/unordered-kernel-pointer.c");
    let rules = |mode| over_pocl(|run| run.arg("--checks=host").arg(&program).arg(mode)).findings.len();
    assert_eq!(["good", "bad"].map(rules), [0, 1]);
}

#[test]
fn a_wait_for_a_released_user_event_is_a_deadlock_even_if_the_driver_ends_it() {
    let (program, vendor) = (Program::build("cases/host/deadlock-released-event.c"), mock_vendor());
    let checked = over_pocl(|run| run.env("OPENCL_LAYERS", &vendor).arg(&program).arg("bad"));
    assert_eq!(checked.verdict(), (1, vec!["deadlock"]), "{checked:#?}");
    assert!(checked.findings[0]["notes"].to_string().contains("this driver let the wait end"), "{checked:#?}");
}
