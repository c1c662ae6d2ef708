//! Large and deep sources, compiled on a small stack.

use std::thread;

use clarify_front::limits::{EXPRESSION_TERMS, NESTING};

use crate::compile_for;

fn errors(body: String) -> Vec<String> {
    let compile = move || compile_for("cl1.2-max", "", format!("kernel void k(int x) {{ {body} }}")).diagnostics;
    let diagnostics = thread::Builder::new().stack_size(64 << 10).spawn(compile).unwrap().join().unwrap();
    diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect()
}

#[track_caller]
fn accepted(body: String) {
    assert_eq!(errors(body), [""; 0]);
}

#[track_caller]
fn refused(body: String) {
    assert!(matches!(&errors(body)[..], [only] if only.ends_with("the limit")));
}

#[test]
fn nesting_is_taken_up_to_the_limit() {
    for (open, inside, close, end) in
        [("(", "x", ")", ";"), ("{", "", "}", ""), ("if (x) ", ";", "", ""), ("abs(", "x", ")", ";")]
    {
        let nest = |depth| format!("{}{inside}{}{end}", open.repeat(depth), close.repeat(depth));
        accepted(nest(NESTING));
        refused(nest(NESTING + 1));
    }
    refused(format!("int {}p;", "*".repeat(NESTING + 1)));
    refused(format!("int a = {}1{};", "{".repeat(2 * NESTING), "}".repeat(2 * NESTING)));
}

#[test]
fn chains_are_not_nesting() {
    accepted("if (x) x++; else ".repeat(5000) + ";");
    accepted("x ? 1 : ".repeat(5000) + "0;");
    accepted("x = ".repeat(5000) + &"- ".repeat(5000) + "x;");
    accepted(format!("switch (x) {{ {}; }}", (0..5000).map(|value| format!("case {value}:")).collect::<String>()));
}

#[test]
fn terms_are_taken_and_folded_up_to_the_limit() {
    let sum = |terms: usize| format!("1{}", "+1".repeat(terms - 1));
    accepted(format!("enum {{ N = {} }}; _Static_assert(N == {EXPRESSION_TERMS}, \"\");", sum(EXPRESSION_TERMS)));
    refused(format!("{};", sum(EXPRESSION_TERMS + 1)));
}

#[test]
fn huge_objects_are_refused_without_being_made() {
    refused("int a[1L << 40] = {1};".into());
    refused("int a[1 << 28] = {1}; x = a[x];".into());
    refused("constant int a[] = {[4000000000] = 1};".into());
    refused("constant char a[] = {[0 ... 4000000000] = 1};".into());
}
