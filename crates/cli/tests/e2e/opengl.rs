//! Sharing with OpenGL on the built-in device, against Mesa's software renderer.

use crate::support::{Checked, Finish, Program, clarify, expected_rules, files};

fn play(scene: &str, flags: &[&str]) -> Checked {
    let program = Program::build("programs/opengl.c");
    let checked = Checked::run(|run| run.env("SCENE", scene).args(flags).arg(&program).arg("good"));
    assert_eq!(checked.done.stdout, "right\n", "{scene}: {checked:#?}");
    checked
}

fn is_clean(scene: &str) {
    let checked = play(scene, &[]);
    assert_eq!(checked.verdict(), (0, vec![]), "{scene}: {checked:#?}");
    assert!(!checked.done.stderr.contains("not checked"), "{scene}: {checked:#?}");
}

#[test]
fn each_case_is_judged_right() {
    for case in files("tests/cases/gl", "c") {
        let (rule, program) = (expected_rules(&case).remove(0), Program::build(&case));
        let [good, bad] = ["good", "bad"].map(|mode| Checked::run(|run| run.arg(&program).arg(mode)));
        assert_eq!(good.verdict(), (0, vec![]), "{case:?}: {good:#?}");
        let (_, mut rules) = bad.verdict();
        rules.dedup();
        assert_eq!(rules, [rule], "{case:?}: {bad:#?}");
    }
}

#[test]
fn every_kind_of_object_goes_there_and_back() {
    ["targets", "formats", "levels", "views", "immutable", "stencil", "embedded"].into_iter().for_each(is_clean);
}

#[test]
fn the_two_apis_synchronise_implicitly_or_by_a_fence() {
    ["implicit", "fence"].into_iter().for_each(is_clean);
}

#[test]
fn opengl_may_end_first() {
    is_clean("terminated");
}

#[test]
fn a_program_that_never_releases_sees_its_results_and_gets_a_warning() {
    for scene in ["never_released", "exits_acquired"] {
        let checked = play(scene, &[]);
        let (status, mut rules) = checked.verdict();
        rules.retain(|&rule| rule != "leak");
        assert_eq!((status, rules), (0, vec!["unreleased-gl-object"]), "{checked:#?}");
        play(scene, &["--checks", "none"]);
    }
}

#[test]
fn an_object_that_kernels_only_read_may_stay_acquired_and_is_not_copied_back() {
    is_clean("only_read");
    assert_eq!(play("not_copied_back", &[]).verdict(), (1, vec!["unreleased-gl-object"]));
}

#[test]
fn kernel_rules_apply() {
    let checked = play("overrun", &[]);
    assert!(
        matches!(checked.verdict(), (1, rules) if rules.iter().all(|&rule| rule == "out-of-bounds")),
        "{checked:#?}"
    );
}

#[test]
fn refusals_have_the_specifications_codes_and_a_reason() {
    let of_contexts = ["SHAREGROUP_REFERENCE_KHR: the EGL context 0x8 cannot be shared", "there is both"];
    let of_objects = ["it has been deleted", "another size or format", "set that filter to", "internal format 0x8051"];
    for (scene, reasons) in [("bad_contexts", &of_contexts[..]), ("bad_objects", &of_objects)] {
        let checked = play(scene, &[]);
        let messages: String = checked.findings.iter().map(|finding| finding["message"].to_string()).collect();
        reasons.iter().for_each(|reason| assert!(messages.contains(reason), "{reason}: {messages}"));
    }
}

#[test]
fn glx_works_and_its_display_may_be_closed_first() {
    let program = Program::build("programs/glx.c");
    let done = clarify(&["run", "--checks", "none", "xvfb-run", "--auto-servernum"]).arg(&program).arg("good").finish();
    assert_eq!(done.status, 0, "{done:?}");
}

#[test]
fn a_program_that_shares_nothing_loads_no_opengl() {
    let program = Program::build("cases/run/bounds-global-write.c");
    let done = clarify(&["run", "env", "LD_DEBUG=files"]).arg(&program).arg("good").finish();
    assert!(done.status == 0 && done.stderr.contains("file=libOpenCL"), "{done:?}");
    assert!(["libGL", "libEGL", "libX11"].iter().all(|library| !done.stderr.contains(library)), "{done:?}");
}
