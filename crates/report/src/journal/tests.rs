use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::format::SLOTS;
use super::writer::Writer;
use super::*;
use crate::{Location, Rule, Severity};

fn overrun(line: u32, item: u32) -> Entry {
    Entry::Finding(Finding {
        rule: Rule::OutOfBounds,
        severity: Severity::Error,
        message: format!("work-item {item}"),
        count: 2,
        library: None,
        profiles: vec![],
        locations: vec![Location { file: "a.cl".into(), line, label: format!("at {item}"), ..Location::default() }],
        notes: vec![],
        help: None,
    })
}

fn only_file(folder: &Path) -> PathBuf {
    fs::read_dir(folder).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn repeats_merge_across_launches_and_processes() {
    let folder = tempfile::tempdir().unwrap();
    for process in 0..2 {
        let writer = Writer::create(folder.path()).unwrap();
        writer.add(Counter::Programs, 1);
        for item in 0..10 {
            writer.add(Counter::Launches, 1);
            writer.record(&overrun(3, item), 2).unwrap();
        }
        writer.record(&overrun(4 + process, 7), 2).unwrap();
        writer.record(&Entry::NotChecked("assembly".into()), 1).unwrap();
    }
    let outcome = Outcome::read(folder.path()).unwrap();
    let findings: Vec<_> = outcome.findings().map(|f| (f.locations[0].line, f.message.as_str(), f.count)).collect();
    assert_eq!(findings, [(3, "work-item 0", 40), (4, "work-item 7", 2), (5, "work-item 7", 2)]);
    assert_eq!((outcome.programs, outcome.launches, outcome.processes), (2, 20, 2));
    assert_eq!(outcome.not_checked["assembly"], 2);
    assert!(outcome.failures.is_empty());
}

#[test]
fn repeats_take_no_room() {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::create(folder.path()).unwrap();
    let size = || only_file(folder.path()).metadata().unwrap().len();
    writer.record(&overrun(3, 0), 1).unwrap();
    let first = size();
    (1..5000).for_each(|item| assert!(!writer.record(&overrun(3, item), 1).unwrap()));
    assert_eq!(size(), first);
}

#[test]
fn what_cannot_be_kept_is_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::create(folder.path()).unwrap();
    (0..SLOTS).for_each(|n| _ = writer.record(&Entry::NotChecked(n.to_string()), 1).unwrap());
    fs::File::options().append(true).open(only_file(folder.path())).unwrap().write_all(b"{\"slot\":").unwrap();
    let outcome = Outcome::read(folder.path()).unwrap();
    assert_eq!(outcome.not_checked.len() as u64 + outcome.failures[0], SLOTS as u64 + 1);
}
