//! The pages of the rules: what `clarify explain` prints, the reference made from them, and their examples.

use std::fs;

use expect_test::expect_file;

use crate::support::{Checked, Finish, Program, clarify, files, in_package, stem};

const INTRODUCTION: &str = "\
<!-- Made from crates/cli/rules by `UPDATE_EXPECT=1 cargo test -p clarify-cl explain`. Edit those files. -->

# Rules

`clarify explain RULE` prints each section of this page. An error means that the program did something undefined; a
warning, that a fault is likely but may be harmless.

The example kernels are tested. Each runs as 64 work-items in groups of 16, with buffers that hold the integers 0 to 63.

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
        let run = |heading| Checked::run(|run| run.env("KERNEL", example(&page, heading)).arg(&host).arg("good"));
        let (bad, good) = (run("Bad"), run("Good"));
        assert_eq!(bad.verdict(), (i32::from(page.contains("Severity: error")), vec![stem(&file)]), "{bad:#?}");
        assert_eq!(good.verdict(), (0, vec![]), "{file:?}: {good:#?}");
    }
}

fn example<'a>(page: &'a str, heading: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("## {heading}\n\n```opencl\n")).expect("an example under the heading");
    rest.split_once("```").unwrap().0
}
