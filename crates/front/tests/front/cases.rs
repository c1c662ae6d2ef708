//! The files in `tests/cases`, which hold their own expected diagnostics.
//!
//! `// profiles:` and `// options:` say how a file is compiled. `// expect: RULE` marks a line with one diagnostic, and
//! `// expect(PROFILE,...): RULE` one that has it for those profiles only.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::compile_for;

fn case_files() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    files
}

fn header<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    text.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(": "))
}

fn expected(text: &str, profile: &str) -> BTreeSet<(u32, String)> {
    let expectation = |(line, number): (&str, u32)| {
        let (profiles, rule) = line.split_once("// expect")?.1.split_once(": ")?;
        let applies = profiles.is_empty() || profiles.split(['(', ',', ')']).any(|name| name == profile);
        applies.then(|| (number, rule.trim().to_owned()))
    };
    text.lines().zip(1..).filter_map(expectation).collect()
}

#[test]
fn each_case_gives_exactly_its_expected_diagnostics() {
    let mut wrong = Vec::new();
    for path in case_files() {
        let bytes = fs::read(&path).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        for profile in header(&text, "profiles").unwrap().split(' ') {
            let unit = compile_for(profile, header(&text, "options").unwrap_or(""), &bytes);
            let found = unit.diagnostics.iter().map(|it| (unit.sources.locate(it.span).line, it.rule.to_string()));
            let (found, name) = (found.collect::<BTreeSet<_>>(), path.display());
            for finding @ (line, rule) in found.symmetric_difference(&expected(&text, profile)) {
                let verdict = if found.contains(finding) { "unexpected" } else { "missing" };
                wrong.push(format!("{name}:{line} for {profile}: {verdict} {rule}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// As in an editor, where most of what is compiled is half written.
#[test]
fn a_source_cut_off_inside_a_function_is_an_error() {
    let text = include_str!("../cases/accepted.cl");
    for (end, _) in text.match_indices(['(', ' ']).filter(|&(at, _)| at > text.find("\ncorners").unwrap()).step_by(3) {
        assert!(compile_for("cl1.2-max", "", &text[..end]).has_errors(), "{}", &text[..end]);
    }
}
