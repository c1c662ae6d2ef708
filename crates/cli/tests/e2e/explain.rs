//! The pages of the rules: what `clarify explain` prints, the reference made from them, and their examples.

use std::fs;

use clarify_front::{NoIncludes, Options, Profile};
use clarify_lint::{Request, judge};
use clarify_report::{Rule, Severity};
use expect_test::expect_file;
use strum::IntoEnumIterator;

use crate::support::{Checked, Finish, Program, clarify, files, in_package, stem};

const JUDGED_BY: &str = "are judged by `clarify check --profile ";

const INTRODUCTION: &str = "\
<!-- Made from crates/cli/rules by `UPDATE_EXPECT=1 cargo test -p clarify-cl explain`. Edit those files. -->

# Rules

`clarify explain RULE` prints each section of this page. For a `source` rule, an error means that a conforming compiler
must refuse the program on that profile; a warning, that some compilers do, or that the code is useless or behaves
differently elsewhere. For the other rules, an error means that the program did something undefined; a warning, that a
fault is likely but may be harmless.

The examples are tested. Those that run do so as 64 work-items in groups of 16, with buffers that hold the integers 0 to 63.
Those in C are given a `context` and its `device`, the in-order `queue` and `other_queue`, such a `buffer` of `size` bytes,
a `kernel` that adds 1 to its `items` elements, the host's array `data`, and OpenGL's bound buffer `vertices`.

| Rule | Meaning |
|---|---|
";

#[test]
fn the_reference_is_what_explain_prints() {
    let (mut table, mut sections) = (String::new(), String::new());
    for line in clarify(&["explain"]).finish().stdout.lines() {
        let (rule, summary) = line.split_once(' ').unwrap();
        table += &format!("| [`{rule}`](#{rule}) | {} |\n", summary.trim_start());
        let page = format!("\n{}", clarify(&["explain", rule]).finish().stdout);
        sections += &page.replace("\n## ", "\n### ").replace("\n# ", "\n## ");
    }
    expect_file![in_package("../../docs/rules.md")].assert_eq(&[INTRODUCTION, &table, &sections].concat());
}

#[test]
fn each_file_is_the_page_of_a_rule() {
    for file in files("rules", "md") {
        let page = clarify(&["explain", stem(&file)]).finish().stdout;
        assert_eq!(page, fs::read_to_string(&file).unwrap());
        assert!(page.starts_with(&format!("# {}\n\n", stem(&file))), "{file:?}");
    }
}

#[test]
fn each_rule_has_a_page() {
    let lacking: Vec<_> = Rule::iter().filter(|rule| !in_package(&format!("rules/{rule}.md")).exists()).collect();
    assert_eq!(lacking, []);
}

#[test]
fn a_misspelt_rule_gets_a_suggestion() {
    let done = clarify(&["explain", "out-of-bound"]).finish();
    assert_eq!(done.status, 2);
    assert!(done.stderr.contains("a similar value exists: 'out-of-bounds'"), "{done:?}");
}

#[test]
fn bad_examples_break_their_rule_and_good_ones_none() {
    let host = Program::build("programs/example.c");
    for file in files("rules", "md") {
        let page = fs::read_to_string(&file).unwrap();
        if page.contains(JUDGED_BY) {
            let severity = if page.contains("Severity: error") { Severity::Error } else { Severity::Warning };
            assert_eq!(judged(&page, "Bad"), [(stem(&file).parse().unwrap(), severity)], "{file:?}");
            assert_eq!(judged(&page, "Good"), [], "{file:?}");
            continue;
        }
        let run = |heading| match page.contains("## Bad\n\n```c\n") {
            true => run_on_host(example(&page, heading)),
            false => Checked::run(|run| {
                run.env("KERNEL", example(&page, heading)).args(["--nan", "--vary"]).arg(&host).arg("good")
            }),
        };
        let (bad, good) = (run("Bad"), run("Good"));
        assert_eq!(bad.verdict(), (i32::from(page.contains("Severity: error")), vec![stem(&file)]), "{bad:#?}");
        assert_eq!(good.verdict(), (0, vec![]), "{file:?}: {good:#?}");
    }
}

fn host_program(statements: &str) -> Program {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("example.inc"), statements).unwrap();
    Program::build_with("programs/host-example.c", &["-g", "-O1", "-I", folder.path().to_str().unwrap()])
}

fn run_on_host(statements: &str) -> Checked {
    let (program, opengl) = (host_program(statements), statements.contains("vertices").then_some(("OPENGL", "1")));
    Checked::run(|run| run.envs(opengl).arg(&program).arg("good"))
}

/// The findings in a source rule's example, for the profile and options that its page names.
fn judged(page: &str, heading: &str) -> Vec<(Rule, Severity)> {
    let (arguments, _) = page.split_once(JUDGED_BY).unwrap().1.split_once('`').unwrap();
    let (profile, options) = arguments.split_once(' ').unwrap_or((arguments, ""));
    let request = Request {
        name: "example.cl",
        source: example(page, heading).as_bytes(),
        options: &Options::parse(options).unwrap(),
        profiles: &[Profile::named(profile).unwrap()],
        allowed: &[],
        pedantic: true,
    };
    judge(&request, &mut NoIncludes).findings.iter().map(|it| (it.finding.rule, it.finding.severity)).collect()
}

fn example<'a>(page: &'a str, heading: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("## {heading}\n\n```")).expect("an example under the heading");
    rest.split_once('\n').unwrap().1.split_once("```").unwrap().0
}
