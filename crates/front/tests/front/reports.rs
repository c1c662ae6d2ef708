use clarify_front::{BuildLog, Options, build_log};
use expect_test::expect;

use crate::{language, run, run_with};

fn log(options: &str, source: &str) -> BuildLog {
    let language = language("builtin", options);
    let output = run_with(&language, source, &[]);
    build_log(&output.diagnostics, &output.sources, language.options())
}

#[test]
fn the_log_shows_the_line_and_the_macro_chain() {
    let log = log("-D INNER=@", "#define OUTER(x) x + \\\n  INNER\nint a = OUTER(1);");
    assert!(log.failed);
    expect![[r#"
        error[invalid-source]: stray `@` in the program
         --> main.cl:3:9
          |
        3 | int a = OUTER(1);
          |         ^^^^^
          |
         ::: main.cl:2:3
          |
        2 |   INNER
          |   ----- expanded from macro `OUTER`
          |
         ::: <options>:1:15
          |
        1 | #define INNER @
          |               - expanded from macro `INNER`
    "#]]
    .assert_eq(&log.text);
}

#[test]
fn warning_options() {
    let outcome = |options| {
        let log = log(options, "#define A 1\n#define A 2\n#define A 2\n#define F(...)");
        (log.failed, log.text.split('[').next().unwrap().to_owned(), log.text.matches("]: ").count())
    };
    assert_eq!(outcome(""), (false, "warning".into(), 1));
    assert_eq!(outcome("-Werror"), (true, "error".into(), 1));
    assert_eq!(outcome("-Werror -w"), (false, String::new(), 0));
}

#[test]
fn spans_name_the_bytes_of_the_file_as_saved() {
    let source = "\u{FEFF}a \\\r\n/* é */ wo\\\r\nrd";
    let output = run(source);
    let span = output.tokens[1].span;
    assert_eq!(&source[output.sources.bytes(span).unwrap().1], "wo\\\r\nrd");
    let [first, second] = [output.tokens[0].span, span].map(|span| output.sources.locate(span));
    assert_eq!([(first.line, first.column), (second.line, second.column)], [(1, 1), (2, 9)]);
}

#[test]
fn a_tolerated_error_fails_only_a_build_with_werror() {
    let sources = ["#pragma OPENCL EXTENSION made_up : enable\n", "void f(int *p) { float *q = p; }"];
    for (source, options) in sources.into_iter().flat_map(|source| [(source, ""), (source, "-Werror")]) {
        let unit = crate::compile_for("cl1.2-max", options, source);
        let log = build_log(&unit.diagnostics, &unit.sources, &Options::parse(options).unwrap());
        assert_eq!((log.failed, log.text.is_empty()), (!options.is_empty(), false), "{source} {options}");
    }
}
