//! `clarify check` on the source cases, on folders and under a `clarify.toml`.

use std::collections::BTreeSet;
use std::fs;

use expect_test::expect;

use crate::support::{Folder, files};

pub const BAD: &str = "kernel void k(read_only global int *p) {}\n";
const DOUBLE: &str = "kernel void k(global double *p) { *p = 1; }\n";

/// `// expect: RULE` marks a finding on its line, and `// expect(PROFILE,...): RULE` one for those profiles only.
#[test]
fn each_source_case_gives_exactly_its_findings() {
    for case in files("tests/cases/source", "cl") {
        let text = fs::read_to_string(&case).unwrap();
        let header = |key| text.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
        let profiles = header("// profiles: ");
        let mut expected = BTreeSet::new();
        for (line, number) in text.lines().zip(1..) {
            for (only, rest) in line.split(" expect").skip(1).filter_map(|mark| mark.split_once(": ")) {
                let names = if only.is_empty() { profiles } else { only }.split(['(', ',', ' ', ')']);
                let rule = rest.split_whitespace().next().unwrap();
                expected.extend(names.filter(|name| !name.is_empty()).map(|name| (name, number, rule)));
            }
        }
        let mut arguments = vec!["--options", header("// options: "), case.to_str().unwrap()];
        arguments.extend(profiles.split(' ').flat_map(|name| ["--profile", name]));
        let checked = Folder::of(&[]).check(&arguments);
        let mut found = BTreeSet::new();
        for finding in &checked.findings {
            let (line, rule) = (finding["locations"][0]["line"].as_u64().unwrap(), finding["rule"].as_str().unwrap());
            found.extend(finding["profiles"].as_array().unwrap().iter().map(|it| (it.as_str().unwrap(), line, rule)));
        }
        assert_eq!(found, expected, "{}", case.display());
        assert_eq!(checked.done.status == 1, checked.findings.iter().any(|finding| finding["severity"] == "error"));
    }
}

#[test]
fn the_report_ends_with_needs_and_verdicts() {
    let folder = Folder::of(&[("a.cl", DOUBLE), ("sub/b c.cl", "kernel void k() {}"), ("notes.txt", "?")]);
    let done = folder.clarify(&["check", "--profile=cl1.2-min", "--profile=nvidia-h200", "."]);
    assert_eq!(done.status, 1);
    expect![[r#"
        error[missing-feature]: `double` needs the optional feature `__opencl_c_fp64`, which the device lacks
         --> a.cl:1:22
          |
        1 | kernel void k(global double *p) { *p = 1; }
          |                      ^^^^^^
          |
          = note: on cl1.2-min
          = note: see "Features" in the OpenCL C specification
          = help: use it only under `#ifdef cl_khr_fp64`

        file        needs
        a.cl        OpenCL C 1.0, __opencl_c_fp64
        sub/b c.cl  OpenCL C 1.0

        file        cl1.2-min  nvidia-h200
        a.cl        FAILS      builds
        sub/b c.cl  builds     builds
        clarify: 1 error, 0 warnings in 2 files for 2 profiles
    "#]]
    .assert_eq(&(done.stdout + &done.stderr));
}

#[test]
fn many_findings_of_a_rule_are_counted() {
    let source: String = (0..8).map(|n| BAD.replace(" k(", &format!(" k{n}("))).collect();
    let report = Folder::of(&[("a.cl", &source)]).clarify(&["check", "a.cl"]).stdout;
    assert_eq!(report.matches("--> a.cl").count(), 5);
    assert!(report.contains("3 more in 1 file"), "{report}");
}

#[test]
fn a_shared_header_is_reported_once() {
    let include = "#include \"../common.h\"\n";
    let folder = Folder::of(&[("common.h", BAD), ("a/k.cl", include), ("b/k.cl", include)]);
    assert_eq!(folder.check(&[".", "a/k.cl"]).verdict(), (1, vec!["access-qualifier-on-non-image"]));
}

#[test]
fn options_are_taken_as_a_compiler_takes_them() {
    let folder =
        Folder::of(&[("a.cl", "#include <t.h>\nkernel void k(global T *p) { *p = ctz(N); }"), ("i j/t.h", "")]);
    assert_eq!(folder.check(&["-I", "i j", "-DT=unsigned int", "-D", "N=2", "-cl-std=CL2.0", "a.cl"]).verdict().0, 0);
    let old = folder.check(&["--options", "-I \"i j\" -DT=int -DN=2", "a.cl"]);
    assert_eq!(old.verdict(), (1, vec!["language-version"]));
}

#[test]
fn warnings_fail_only_if_denied() {
    let folder = Folder::of(&[("a.cl", "kernel void k(global float4 *p) { (*p)[0] = 1; }")]);
    assert_eq!(folder.check(&["a.cl"]).verdict(), (0, vec!["vector-subscript"]));
    assert_eq!(folder.check(&["--deny", "warnings", "a.cl"]).verdict(), (1, vec!["vector-subscript"]));
}

#[test]
fn an_unreadable_file_is_named_and_the_others_are_checked() {
    let checked = Folder::of(&[("a.cl", BAD)]).check(&["gone.cl", "a.cl"]);
    assert_eq!(checked.verdict(), (2, vec!["access-qualifier-on-non-image"]));
    assert!(checked.done.stderr.contains("cannot read gone.cl"), "{checked:#?}");
}

#[test]
fn the_project_file_applies_by_path() {
    let config = "format = 1\nprofiles = ['cl1.2-min']\noptions = '-Iinclude'\nexclude = ['src/vendor']\n\
        [[files]]\npaths = ['src/wide.cl']\nprofiles = ['nvidia-h200']\n\
        [[files]]\npaths = ['src/old*']\nallow = ['access-qualifier-on-non-image']";
    let folder = Folder::of(&[
        ("p/clarify.toml", config),
        ("p/include/double.h", DOUBLE),
        ("p/src/wide.cl", "#include <double.h>"),
        ("p/src/narrow.cl", DOUBLE),
        ("p/src/old.cl", BAD),
        ("p/src/vendor/v.cl", BAD),
    ]);
    assert_eq!(folder.check(&["p"]).verdict(), (1, vec!["missing-feature"]));
    assert_eq!(folder.check(&["--profile", "cl1.2-max", "p"]).verdict(), (0, vec![]));
}

#[test]
fn mistakes_are_refused_with_a_way_out() {
    let folder = Folder::of(&[("a.cl", ""), ("p/a.cl", ""), ("p/clarify.toml", "format = 1\nalow = []"), ("e/x", "")]);
    for (arguments, message) in [
        (&["--profile", "cl1.2-mni", "a.cl"][..], "did you mean `cl1.2-min`?"),
        (&["-cl-sdt=CL2.0", "a.cl"], "unknown option `-cl-sdt=CL2.0`"),
        (&["p"], "did you mean `allow`?"),
        (&["e"], "e has no *.cl"),
    ] {
        let done = folder.check(arguments).done;
        assert!(done.status == 2 && done.stderr.contains(message), "{done:#?}");
    }
}
