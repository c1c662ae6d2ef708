//! The limits on sources hold alike in `clarify check` and in `clBuildProgram`, even on a thread with a small stack.

use crate::support::{Done, Folder, Program};

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p) {{\nint x = *p;\n{body}\n}}\n")
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

/// The kernel, at the end of a chain of so many includes.
fn included(depth: usize) -> String {
    let level = |level| format!("#elif !defined L{level}\n#define L{level}\n#include \"k.cl\"\n");
    format!("#if 0\n{}#else\n{}#endif\n", (0..depth).map(level).collect::<String>(), kernel("*p = 2;"))
}

fn check_and_run(program: &Program, source: &str) -> [Done; 2] {
    let (folder, program) = (Folder::of(&[("k.cl", source)]), program.as_ref().to_str().unwrap());
    [folder.clarify(&["check", "k.cl"]), folder.clarify(&["run", "--", program, "good", "k.cl"])]
}

#[test]
fn a_source_within_the_limits_runs() {
    let program = Program::build("programs/small-stack.c");
    let chain: String = (2..1500).map(|value| format!("if (x == {value}) x = 0; else ")).collect();
    for (source, result) in [
        (kernel(&format!("*p = {};", nested("(1 + ", "x", ")", 1000))), "1001"),
        (kernel(&nested("{", "*p = x + 2;", "}", 1000)), "3"),
        (kernel(&format!("{chain} x = 7; *p = x;")), "7"),
        (kernel(&format!("*p = x{};", " + 1".repeat(99_000))), "99001"),
        (included(199), "2"),
    ] {
        let [checked, run] = check_and_run(&program, &source);
        assert_eq!((checked.status, run.status, run.stdout.as_str()), (0, 0, result), "{checked:?} {run:?}");
    }
}

#[test]
fn a_source_beyond_a_limit_is_refused_with_that_limit() {
    let program = Program::build("programs/small-stack.c");
    let doubling: String = (0..40).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    for (source, limit) in [
        (" ".repeat((64 << 20) + 1), "64 MiB"),
        (format!("{doubling}M40"), "16 million"),
        (included(201), "200"),
        (kernel(&format!("*p = {};", nested("(", "x", ")", 1100))), "1024"),
        (kernel(&nested("{", "", "}", 1100)), "1024"),
        (kernel(&format!("*p = x{};", "+x".repeat(100_001))), "100000"),
        (kernel("int a[1 << 25]; *p = a[x];"), "64 MiB"),
        (format!("constant int a[1 << 27] = {{1}};{}", kernel("*p = a[x];")), "256 MiB"),
    ] {
        let [checked, run] = check_and_run(&program, &source);
        assert_eq!((checked.status, run.status), (1, 1), "{limit}: {checked:?} {run:?}");
        assert!(checked.stdout.contains(limit) && run.stdout.contains(limit), "{limit}: {checked:?} {run:?}");
    }
}
