use clarify_front::limits;

use crate::{expands, fails, language, run, run_with};

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), inside.to_owned(), close.repeat(depth)].concat()
}

#[test]
fn deep_nesting_needs_no_stack() {
    let work = || {
        expands(format!("#define f(a) a\n{}", nested("f(", "x", ")", limits::NESTING)), "x");
        expands(nested("#if 1\n", "x", "\n#endif", limits::NESTING), "x");
        expands(format!("#if {}\nx\n#endif", nested("-(", "1", ")", 10_000)), "x");
        let chain: String = (0..5000).map(|n| format!("#define m{n} m{}\n", n + 1)).collect();
        expands(format!("{chain}m0"), "m5000");
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn deeper_nesting_is_refused() {
    fails(format!("#define f(a) a\n{}", nested("f(", "x", ")", limits::NESTING + 2)), 2, "limit of 1024");
    fails(nested("#if 1\n", "x", "\n#endif", limits::NESTING + 1), 1025, "limit of 1024");
    let output = run_with(&language("builtin", ""), "#include \"h\"", &[("h", "#include \"h\"\n#include \"h\"")]);
    assert!(output.abandoned && output.diagnostics[0].message.contains("limit of 200"));
}

#[test]
fn explosions_are_refused() {
    let wide = format!("#define f(a) {}\n\n", "a ".repeat(5000));
    fails(format!("{wide}f({})", "x ".repeat(5000)), 3, "16 million");
}

#[test]
fn a_source_beyond_the_limit_is_refused() {
    fails(vec![b' '; limits::SOURCE_BYTES + 1], 0, "64 MiB");
}

#[test]
fn a_binary_file_gives_few_errors() {
    let output = run((0..=255).cycle().take(100_000).collect::<Vec<u8>>());
    assert!(output.abandoned && output.diagnostics.len() <= 101);
}
