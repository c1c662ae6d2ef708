//! `--capture` and `clarify replay`.

use std::fs;

use crate::support::{Checked, Finish, Folder, Program, clarify, in_package};
use crate::system::{mock_vendor, on_pocl, over_pocl};

#[test]
fn a_capture_gives_its_finding_again_without_the_program() {
    let (folder, program) = (Folder::of(&[]), Program::build("cases/run/race-across-groups.c"));
    let run = |mode| over_pocl(|run| run.arg("--capture").arg(folder.path("my captures")).arg(&program).arg(mode));
    let captures =
        || fs::read_dir(folder.path("my captures")).unwrap().map(|it| it.unwrap().path()).collect::<Vec<_>>();
    assert_eq!((run("good").verdict().0, captures().len()), (0, 0));
    let (live, captures) = (run("bad"), captures());
    drop(program);
    let replayed = Checked::of("replay", |replay| replay.args(&captures));
    assert_eq!((captures.len(), replayed.verdict()), (1, (1, vec!["data-race"])), "{replayed:#?}");
    assert_eq!(replayed.findings[0]["message"], live.findings[0]["message"]);
}

#[test]
fn a_drivers_results_are_compared_with_the_built_in_devices() {
    let (folder, program, vendor) = (Folder::of(&[]), Program::build("programs/replay.c"), mock_vendor());
    let mut run = clarify(&["run", "--capture-kernel", "twice", "--capture"]);
    assert_eq!(run.arg(folder.path("")).arg(&program).arg("good").env("SCENE", "plain").finish().status, 0);
    let compare = |environment: &[&str]| {
        Checked::of("replay", |replay| {
            on_pocl(replay).env("OPENCL_LAYERS", &vendor).envs(environment.iter().map(|name| (name, "1")));
            replay.arg("--compare").arg(folder.path("twice-1.capture"))
        })
    };
    let (sound, faulty) = (compare(&[]), compare(&["MOCK_FAULT"]));
    assert!(sound.findings.is_empty() && sound.done.stderr.contains("agree on the 1 output"), "{sound:#?}");
    assert_eq!(faulty.verdict().1, ["driver-dependent-result"], "{faulty:#?}");
    let text = faulty.findings[0].to_string();
    assert!(
        text.contains("leaves 6.0 in element 3 of") && text.contains("but 7.0") && text.contains("suspect the driver"),
        "{text}"
    );
}

#[test]
fn format_1_opens_and_a_damaged_file_is_refused() {
    let (stored, folder) = (in_package("tests/stored/format-1.capture"), Folder::of(&[]));
    assert_eq!(Checked::of("replay", |replay| replay.arg(&stored)).verdict(), (1, vec!["data-race"]));

    let whole = fs::read(stored).unwrap();
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 2], &whole[at + 1..]].concat();
    for (bytes, error) in [
        (whole[..whole.len() - 1].to_vec(), "it is damaged"),
        (changed(whole.len() / 2), "it is damaged"),
        (changed(16), "it has format 3"),
        (Vec::new(), "it is no capture"),
    ] {
        fs::write(folder.path("sent"), bytes).unwrap();
        let done = folder.clarify(&["replay", "sent"]);
        assert!(done.status == 125 && done.stderr.contains(&format!("cannot replay sent: {error}")), "{done:?}");
    }
}
