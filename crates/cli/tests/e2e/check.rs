//! `clarify check` on the source cases, on folders and under a `clarify.toml`.

use std::collections::BTreeSet;
use std::fs;

use expect_test::expect;

use crate::support::{Checked, Folder, files};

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
        let checked = Checked::check_in(case.parent().unwrap(), &arguments);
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
fn a_rule_at_many_places_is_shown_once_with_the_different_faults_first() {
    let source: String = (0..8).map(|n| BAD.replace(" k(", &format!(" k{n}("))).collect();
    let source = source + "void f(write_only int x) {}";
    let folder = Folder::of(&[("a.cl", &source), ("b.cl", &BAD.replace(" k(", " k0("))]);
    let done = folder.clarify(&["check", "."]);
    expect![[r#"
        error[access-qualifier-on-non-image]: `read_only` applies only to images and pipes
         --> a.cl:1:16
          |
        1 | kernel void k0(read_only global int *p) {}
          |                ^^^^^^^^^
          |
          = note: on cl3.0-max
          = note: see "Access Qualifiers" in the OpenCL C specification
          = help: delete it; `const` is what makes other data read-only
          = note: the same line is at fault in 1 more file
          = note: also at 8 other places:
                  line 9: `write_only` applies only to images and pipes
                  line 2: kernel void k1(read_only global int *p) {}
                  line 3: kernel void k2(read_only global int *p) {}
                  line 4: kernel void k3(read_only global int *p) {}
                  line 5: kernel void k4(read_only global int *p) {}
                  and 3 more

        file  needs
        a.cl  OpenCL C 1.0
        b.cl  OpenCL C 1.0

        file  cl3.0-max
        a.cl  FAILS
        b.cl  FAILS
        clarify: 10 findings are shown as 1; `--show-all` shows each in full
        clarify: `--fix` mends 10 findings
        clarify: 10 errors, 0 warnings in 2 files for 1 profile
    "#]]
    .assert_eq(&(done.stdout + &done.stderr));
    assert_eq!(folder.clarify(&["check", "--show-all", "."]).stdout.matches("error[").count(), 10);
    assert_eq!(folder.check(&["."]).findings.len(), 10);
}

#[test]
fn a_huge_line_is_quoted_around_each_place() {
    let source = format!("constant float t[] = {{/* \u{e9} */ {}2.5f}};", "1.5, ".repeat(1000));
    let folder = Folder::of(&[("a.cl", &source)]);
    let findings = folder.check(&["--profile=cl1.2-min", "a.cl"]).findings;
    assert_eq!(findings.len(), 1000);
    for (index, place) in findings.iter().map(|finding| &finding["locations"][0]).enumerate() {
        let [column, length, start] =
            ["column", "length", "text_column"].map(|key| place[key].as_u64().unwrap() as usize);
        let text = place["text"].as_str().unwrap();
        assert_eq!((column, length), (31 + 5 * index, 3));
        assert!(text.len() < 400 && text.chars().skip(column - start).take(length).eq("1.5".chars()), "{place}");
    }
}

#[test]
fn settings_may_be_utf_16_and_a_kernel_is_told_that_it_may_not() {
    let folder = Folder::of(&[("a.cl", DOUBLE), ("b.cl", "\n#include \"wide.h\"")]);
    let profile = folder.clarify(&["profile", "show", "cl1.2-min"]).stdout;
    let config = "format = 1\r\nprofiles = ['d\u{e9}vice']";
    for (name, text) in [("d\u{e9}vice", &*profile), ("clarify.toml", config), ("wide.cl", DOUBLE), ("wide.h", DOUBLE)]
    {
        let units = [0xFEFF].into_iter().chain(text.encode_utf16());
        fs::write(folder.path(name), units.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    }
    assert_eq!(folder.check(&["a.cl"]).verdict(), (1, vec!["missing-feature"]));
    for (file, line) in [("wide.cl", 0), ("b.cl", 2)] {
        let checked = folder.check(&[file]);
        assert_eq!((checked.verdict(), &checked.place()["line"]), ((1, vec!["invalid-source"]), &line.into()));
        assert!(checked.done.stdout.contains("is in UTF-16LE"), "{checked:#?}");
    }
}

#[test]
fn an_extension_of_another_checked_device_is_no_misspelling() {
    let folder = Folder::of(&[("a.cl", "#pragma OPENCL EXTENSION cl_acme_warp : enable")]);
    let profile = folder.clarify(&["profile", "show", "cl1.2-max"]).stdout;
    fs::write(folder.path("acme"), profile.replace("cl_khr_icd\"", "cl_acme_warp\"")).unwrap();
    assert_eq!(folder.check(&["--profile=cl1.2-min", "a.cl"]).verdict().1, ["unknown-extension"]);
    assert_eq!(folder.check(&["--profile=cl1.2-min", "--profile=acme", "a.cl"]).verdict().1, ["missing-extension"]);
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
