//! Launches that run again on the built-in device: over a vendor's driver, which here is Debian's PoCL, and for `--vary`.

use std::ffi::OsStr;
use std::fs;

use crate::support::{Checked, Folder, Program, in_package, python};
use crate::system::over_pocl;

#[test]
fn a_case_of_each_group_is_judged_as_on_the_built_in_device() {
    for name in ["race-wrong-fence", "uninit-new-buffer", "overflow-cell-index", "image-channel-type"] {
        let program = Program::build(format!("cases/run/{name}.c"));
        let good = over_pocl(|run| run.arg(&program).arg("good"));
        assert_eq!(good.verdict(), (0, vec![]), "{name}: {good:#?}");
        assert!(!good.done.stderr.contains("not checked"), "{name}: {good:#?}");
        let (bad, own) =
            (over_pocl(|run| run.arg(&program).arg("bad")), Checked::run(|run| run.arg(&program).arg("bad")));
        assert_eq!((bad.verdict(), bad.place()), (own.verdict(), own.place()), "{name}: {bad:#?}");
    }
}

fn scene(program: &Program, name: &str, flags: &[&str], mode: &str) -> Checked {
    over_pocl(|run| run.env("SCENE", name).args(flags).arg(program).arg(mode))
}

#[test]
fn a_launch_is_replayed_with_what_the_commands_before_it_left() {
    let program = Program::build("programs/replay.c");
    for (name, rule) in [("written-by-turns", "uninitialized-read"), ("gated", "data-race")] {
        let [good, bad] = ["good", "bad"].map(|mode| scene(&program, name, &[], mode));
        assert_eq!([good.verdict(), bad.verdict()], [(0, vec![]), (1, vec![rule])], "{name}: {good:#?} {bad:#?}");
    }
}

#[test]
fn launches_and_work_groups_are_sampled_unless_all_are_asked_for() {
    let program = Program::build("programs/replay.c");
    let (sampled, all) = (scene(&program, "late", &[], "bad"), scene(&program, "late", &["--replay-all"], "bad"));
    assert_eq!([sampled.verdict(), all.verdict()], [(0, vec![]), (1, vec!["data-race"])], "{sampled:#?} {all:#?}");
    assert!(sampled.done.stderr.contains("replayed 18 of 101 launches"), "{sampled:#?}");
    assert!(all.done.stderr.contains("replayed 101 of 101 launches"), "{all:#?}");

    let [good, bad] = ["good", "bad"].map(|mode| scene(&program, "huge", &[], mode));
    assert_eq!([good.verdict(), bad.verdict()], [(0, vec![]), (1, vec!["data-race"])], "{good:#?} {bad:#?}");
    assert!(bad.done.stderr.contains("1 of them in part"), "{bad:#?}");
}

#[test]
fn a_vendors_binary_is_checked_if_it_was_seen_being_built() {
    let (home, script) = (Folder::of(&[]), in_package("tests/programs/racy.py"));
    let pocl_cache = in_package(env!("CARGO_TARGET_TMPDIR")).join("pocl/kcache");
    let environment = [("XDG_CACHE_HOME", &home.path("")), ("POCL_CACHE_DIR", &pocl_cache)];
    let run = || over_pocl(|run| run.envs(environment).arg(python()).arg(&script).arg(home.path("binary")));
    let (first, second) = (run(), run());
    assert_eq!((first.verdict(), first.place()), ((1, vec!["data-race"]), second.place()), "{second:#?}");

    fs::remove_dir_all(home.path("clarify/sources")).unwrap();
    let unseen = run();
    assert!(unseen.findings.is_empty() && unseen.done.stderr.contains("empty the program's own cache"), "{unseen:#?}");
}

#[test]
fn other_local_sizes_are_tried_and_rounding_and_counters_are_no_finding() {
    let program = Program::build("programs/replay.c");
    let vary = |name, mode| {
        Checked::run(|run| run.env("SCENE", name).args([OsStr::new("--vary"), program.as_ref()]).arg(mode))
    };
    let bad = vary("local-size", "bad");
    assert_eq!(bad.verdict(), (0, vec!["driver-dependent-result"]), "{bad:#?}");
    let message = bad.findings[0]["message"].as_str().unwrap();
    assert!(message.contains("of argument 0 (`out`) with work-groups of "), "{message}");
    assert_eq!(scene(&program, "local-size", &["--vary"], "bad").verdict(), bad.verdict());
    for name in ["local-size", "counter", "rounding"] {
        let good = vary(name, "good");
        assert_eq!(good.verdict(), (0, vec![]), "{name}: {good:#?}");
        assert_eq!(good.done.stderr.contains("were not compared"), name == "counter", "{name}: {good:#?}");
    }
}
