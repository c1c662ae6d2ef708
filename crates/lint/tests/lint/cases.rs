//! The files in `tests/cases`. Each is judged for all its `// profiles:` at once, and must give exactly the findings
//! that its `// expect: RULE` and `// expect(PROFILE,...): RULE` comments name.

use std::collections::BTreeSet;
use std::fs;

use crate::judged;

type Findings = BTreeSet<(u32, String, String)>;

fn expected(source: &str, all: &str) -> Findings {
    let mut findings = Findings::new();
    for (line, number) in source.lines().zip(1..) {
        for (only, rule) in line.split("// expect").skip(1).map(|it| it.split_once(": ").unwrap()) {
            let profiles = if only.is_empty() { all } else { only.trim_matches(['(', ')']) };
            findings.extend(profiles.split([' ', ',']).map(|it| (number, rule.trim().to_owned(), it.to_owned())));
        }
    }
    findings
}

fn faults(source: &str) -> Vec<String> {
    let setting = |key| source.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
    let profiles = setting("// profiles: ");
    let mut found = Findings::new();
    for finding in judged(profiles, setting("// options: "), source).findings.into_iter().map(|it| it.finding) {
        let line = finding.locations.first().map_or(0, |place| place.line);
        found.extend(finding.profiles.into_iter().map(|profile| (line, finding.rule.to_string(), profile)));
    }
    let expected = expected(source, profiles);
    let missing = expected.difference(&found).map(|it| format!("missing {it:?}"));
    missing.chain(found.difference(&expected).map(|it| format!("unexpected {it:?}"))).collect()
}

#[test]
fn each_case_gives_exactly_its_expected_findings() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let mut report = String::new();
    for path in paths {
        for fault in faults(&fs::read_to_string(&path).unwrap()) {
            report += &format!("{}: {fault}\n", path.file_name().unwrap().display());
        }
    }
    assert!(report.is_empty(), "{report}");
}
