//! `--stats`, against counts worked out on paper for 4,096 work-items, which are 128 warps.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Finish, Folder, Program, clarify, in_package};

const SQUARE: [&str; 5] = ["64", "64", "32", "32", "4096"];
const ROW: [&str; 5] = ["4096", "1", "64", "1", "32768"];

fn written(program: &Program, name: &str, checks: &str, kernel: &str, sizes: [&str; 5]) -> String {
    let folder = Folder::of(&[]);
    let mut command = clarify(&["run", "--checks", checks, "--stats"]);
    command.arg(folder.path(name)).arg("--").arg(program).arg(in_package("tests/programs/tuning.cl"));
    let done = command.arg(kernel).args(sizes).finish();
    assert_eq!(done.status, 0, "{done:#?}");
    fs::read_to_string(folder.path(name)).unwrap()
}

fn stats(program: &Program, kernel: &str, sizes: [&str; 5]) -> Value {
    let read = |checks| serde_json::from_str::<Value>(&written(program, "a.json", checks, kernel, sizes)).unwrap();
    let unchecked = read("none");
    assert_eq!(read("all"), unchecked, "checks are not counted");
    assert_eq!(unchecked["format"], 1);
    unchecked["kernels"][0].clone()
}

fn line<'a>(kernel: &'a Value, text: &str) -> &'a Value {
    kernel["lines"].as_array().unwrap().iter().find(|line| line["text"].as_str().unwrap().contains(text)).unwrap()
}

fn cost(kernel: &Value) -> f64 {
    kernel["cost"].as_f64().unwrap()
}

#[test]
fn a_tile_trades_sectors_for_bank_conflicts_and_padding_removes_those() {
    let program = Program::build("programs/launch.c");
    let [naive, tiled, padded] = ["naive", "tiled", "padded"].map(|kernel| stats(&program, kernel, SQUARE));
    assert_eq!(naive["bytes"]["global"], json!({ "read": 16384, "written": 16384 }));
    assert_eq!(line(&naive, "= in[")["global"], json!({ "requests": 128, "sectors": 128 * 4, "coalescing": 1.0 }));
    assert_eq!(line(&naive, "out[x")["global"], json!({ "requests": 128, "sectors": 128 * 32, "coalescing": 0.125 }));
    assert_eq!(tiled["global"]["sectors"], 128 * 8);
    assert_eq!(tiled["bytes"]["local"], json!({ "read": 16384, "written": 16384 }));
    assert_eq!(tiled["local"], json!({ "requests": 256, "wavefronts": 128 * 33, "bank_conflicts": 128 * 31 }));
    assert_eq!(padded["local"]["bank_conflicts"], 0);
    assert!(cost(&naive) > cost(&tiled) && cost(&tiled) > cost(&padded));
}

#[test]
fn a_stride_of_a_sector_touches_one_for_each_work_item() {
    let program = Program::build("programs/launch.c");
    let [copy, strided] = ["copy", "strided"].map(|kernel| stats(&program, kernel, ROW));
    assert_eq!([&copy["global"]["sectors"], &strided["global"]["sectors"]], [128 * 8, 128 * 36]);
    assert_eq!(copy["bytes"], strided["bytes"]);
}

#[test]
fn the_same_work_idles_half_the_lanes_if_trip_counts_differ_within_a_warp() {
    let program = Program::build("programs/launch.c");
    let [divergent, uniform] = ["divergent", "uniform"].map(|kernel| stats(&program, kernel, ROW));
    let steps = 128 * 8 * (0..32).sum::<u64>();
    for (kernel, idle) in [(&divergent, 0.5), (&uniform, 0.0)] {
        assert_eq!(kernel["operations"]["float"], 2 * steps);
        assert_eq!(line(kernel, "0.5f")["idle_lanes"], idle);
    }
    assert!(cost(&divergent) > 1.5 * cost(&uniform));
}

#[test]
fn the_page_stands_alone_and_keeps_source_as_text() {
    let page = written(&Program::build("programs/launch.c"), "a.html", "all", "naive", SQUARE);
    assert!(page.contains("&lt;img src=x") && page.contains("<svg"), "{page}");
    assert!(["<img", "<script", "<b>Markup", "<link"].iter().all(|tag| !page.contains(tag)), "{page}");
}
