//! The example program, under Clarify.

use std::fs;

use tempfile::TempDir;

use crate::support::Checked;

// Tables I and II, Re = 100, of U. Ghia, K. N. Ghia and C. T. Shin, "High-Re solutions for incompressible flow using
// the Navier-Stokes equations and a multigrid method", Journal of Computational Physics 48 (1982), 387-411.
#[rustfmt::skip]
const U_BY_HEIGHT: [(f64, f64); 15] = [
    (0.0547, -0.03717), (0.0625, -0.04192), (0.0703, -0.04775), (0.1016, -0.06434), (0.1719, -0.10150),
    (0.2813, -0.15662), (0.4531, -0.21090), (0.5000, -0.20581), (0.6172, -0.13641), (0.7344, 0.00332),
    (0.8516, 0.23151), (0.9531, 0.68717), (0.9609, 0.73722), (0.9688, 0.78871), (0.9766, 0.84123),
];
#[rustfmt::skip]
const V_BY_WIDTH: [(f64, f64); 15] = [
    (0.0625, 0.09233), (0.0703, 0.10091), (0.0781, 0.10890), (0.0938, 0.12317), (0.1563, 0.16077),
    (0.2266, 0.17507), (0.2344, 0.17527), (0.5000, 0.05454), (0.8047, -0.24533), (0.8594, -0.22445),
    (0.9063, -0.16914), (0.9453, -0.10313), (0.9531, -0.08864), (0.9609, -0.07391), (0.9688, -0.05906),
];

/// One per cent of the lid's speed.
const TOLERANCE: f64 = 0.01;

/// The run, and the rows of its centre lines: position, u, v.
fn solve(flags: &[&str]) -> (Checked, Vec<Vec<f64>>) {
    let folder = TempDir::new().unwrap();
    let (picture, lines) = (folder.path().join("flow.png"), folder.path().join("lines.csv"));
    let checked = Checked::run(|run| {
        run.args(["--", env!("CARGO"), "run", "--quiet", "--package", "cavity", "--", "--size", "64"]).args(flags);
        run.arg("--picture").arg(&picture).arg("--centre-lines").arg(&lines)
    });
    assert!(checked.done.stdout.contains("million lattice updates a second"), "{checked:#?}");
    assert!(fs::read(picture).unwrap().starts_with(b"\x89PNG"));
    let numbers = |line: &str| line.split(',').map(|number| number.parse().unwrap()).collect();
    (checked, fs::read_to_string(lines).unwrap().lines().skip(1).map(numbers).collect())
}

#[test]
fn the_flow_matches_ghia_ghia_and_shin() {
    let (checked, rows) = solve(&["--steps", "12000"]);
    assert_eq!(checked.verdict(), (0, vec![]), "{checked:#?}");
    for (column, table) in [(1, U_BY_HEIGHT), (2, V_BY_WIDTH)] {
        for (position, published) in table {
            let ours = rows.iter().find(|row| (row[0] - position).abs() < 0.001).unwrap()[column];
            assert!((ours - published).abs() < TOLERANCE, "at {position}: {ours}, not {published}");
        }
    }
}

#[test]
fn the_eager_read_is_caught_though_the_flow_is_right() {
    let (checked, rows) = solve(&["--steps", "100", "--bug", "eager-read"]);
    assert_eq!(checked.verdict(), (1, vec!["out-of-bounds"]), "{checked:#?}");
    assert!(checked.findings[0]["locations"][0]["text"].as_str().unwrap().contains("float streamed ="));
    assert_eq!(rows, solve(&["--steps", "100"]).1);
}

#[test]
fn reading_the_field_while_the_next_step_runs_is_caught() {
    let (checked, _) = solve(&["--steps", "2500", "--bug", "unordered-read"]);
    assert_eq!(checked.verdict(), (1, vec!["unordered-access"]), "{checked:#?}");
    let message = checked.findings[0]["message"].as_str().unwrap();
    assert!(message.starts_with("kernel `stream_and_collide` writes bytes 0 to 147455 of buffer"), "{message}");
    assert!(message.contains("that clEnqueueReadBuffer reads"), "{message}");
}

#[test]
fn streaming_in_place_is_a_race() {
    let (checked, _) = solve(&["--steps", "3", "--bug", "in-place"]);
    let (status, mut rules) = checked.verdict();
    rules.dedup();
    assert_eq!((status, rules), (1, vec!["data-race"]), "{checked:#?}");
}

#[test]
fn a_partly_written_material_map_is_caught_though_the_flow_is_right() {
    let (checked, rows) = solve(&["--steps", "100", "--obstacle", "--bug", "partial-map"]);
    assert_eq!(checked.verdict(), (1, vec!["uninitialized-read"; 2]), "{checked:#?}");
    assert!(checked.place()["text"].as_str().unwrap().contains("material[cell]"), "{checked:#?}");
    let (clean, right_rows) = solve(&["--steps", "100", "--obstacle"]);
    assert_eq!((clean.verdict(), &rows), ((0, vec![]), &right_rows));
    assert_eq!(rows[64][1..], [0.0, 0.0]);
}

/// The run, and its two frames.
fn view(flags: &[&str]) -> (Checked, [Vec<u8>; 2]) {
    let folder = TempDir::new().unwrap();
    let (checked, _) = solve(&[&["--steps", "200", "--frames", folder.path().to_str().unwrap()], flags].concat());
    (checked, ["0001.png", "0002.png"].map(|frame| fs::read(folder.path().join(frame)).unwrap()))
}

#[test]
fn the_view_moves_and_particles_that_are_not_acquired_are_caught() {
    let ((clean, frames), (planted, planted_frames)) = (view(&[]), view(&["--bug", "unlisted-particles"]));
    assert_eq!(clean.verdict(), (0, vec![]), "{clean:#?}");
    assert!(frames[0].starts_with(b"\x89PNG") && frames[0] != frames[1]);
    assert_eq!(planted.verdict(), (1, vec!["unacquired-gl-object"]), "{planted:#?}");
    assert!(planted_frames == frames);
}
