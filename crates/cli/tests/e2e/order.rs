//! The scenes of `programs/order.c`: each breaks one rule of order in its `bad` mode, and none in its `good` mode.

use crate::support::{Checked, Program};

fn play(rule: &str, severity: &str, scenes: &[&str]) {
    let program = Program::build("programs/order.c");
    for scene in scenes {
        let [good, bad] = ["good", "bad"].map(|mode| Checked::run(|run| run.arg(&program).args([mode, scene])));
        assert_eq!(good.verdict(), (0, vec![]), "{scene}: {good:#?}");
        assert!(!good.done.stderr.contains("not checked"), "{scene}: {good:#?}");
        assert_eq!(bad.verdict(), (i32::from(severity == "error"), vec![rule]), "{scene}: {bad:#?}");
        assert_eq!(bad.findings[0]["severity"], severity, "{scene}: {bad:#?}");
    }
}

#[test]
fn only_edges_order_commands() {
    let scenes = ["consequences", "marker_is_no_barrier", "user_event_set_later", "many_user_events", "callback_kind"];
    play("unordered-access", "error", &scenes);
}

#[test]
fn only_shared_bytes_are_an_error() {
    let scenes =
        ["kernels_on_halves", "unused_argument", "image_columns", "painted_row", "migration", "atomics_on_svm"];
    play("unordered-access", "error", &scenes);
    play("unordered-access", "warning", &["parent_and_child", "atomics_on_a_buffer"]);
}

#[test]
fn memory_is_shared_whatever_names_it() {
    play(
        "unordered-access",
        "error",
        &["buffer_over_svm", "image_over_svm", "two_buffers_over_svm", "program_variable", "atomics_on_a_variable"],
    );
    play("unordered-access", "error", &["svm_freed_behind_a_launch"]);
}

#[test]
fn a_mapping_lasts_from_the_map_to_the_unmap() {
    let scenes = ["under_read_maps", "sibling_mapped", "unmap_on_another_queue", "map_too_early", "coarse_svm_mapped"];
    play("mapped-access", "error", &scenes);
    play("mapped-access", "warning", &["other_bytes_mapped"]);
}

#[test]
fn host_memory_belongs_to_its_command() {
    let scenes =
        ["pinned_staging", "staging", "between_rows", "filled_before_the_gate", "source_is_a_buffer", "many_writes"];
    play("host-memory-in-flight", "error", &scenes);
    play("host-memory-in-flight", "warning", &["source_polled"]);
}

#[test]
fn svm_outlives_its_users() {
    play("use-after-release", "error", &["svm_freed_early"]);
    play("use-after-release", "warning", &["svm_freed_after_a_poll"]);
}

#[test]
fn every_change_to_lent_memory_is_found_and_named() {
    play("host-pointer-misuse", "error", &["lent_and_long_used"]);
    let program = Program::build("programs/order.c");
    let checked = Checked::run(|run| run.arg(&program).args(["bad", "three_lent_buffers"]));
    assert_eq!(checked.verdict(), (1, vec!["host-pointer-misuse"]), "{checked:#?}");
    assert!(checked.findings[0]["message"].as_str().unwrap().contains("buffer 3, buffer 4, buffer 5"), "{checked:#?}");
}

#[test]
fn what_cannot_be_judged_is_said_once() {
    let program = Program::build("programs/order.c");
    for (scene, words) in [
        ("lent_beyond_the_allowance", "compared only now and then"),
        ("in_a_sandbox", "process_vm_readv fails"),
        ("woken_by_a_callback", "only if the program waits for a callback"),
        ("many_sub_buffers", "more than 128 sub-buffers"),
    ] {
        for (mode, times) in [("good", 0), ("bad", 1)] {
            let checked = Checked::run(|run| run.args(["--checks", "host"]).arg(&program).args([mode, scene]));
            assert_eq!(checked.verdict(), (0, vec![]), "{scene}: {checked:#?}");
            assert_eq!(checked.done.stderr.matches(words).count(), times, "{scene}: {checked:#?}");
        }
    }
}
