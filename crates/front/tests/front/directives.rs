use clarify_front::{Extension, Pragma, TokenKind};

use crate::{expands, fails, language, run, run_with, text};

#[test]
fn tokens_are_as_long_as_they_can_be() {
    expands(
        "a+++b 1e+5f 0x1p-2 1.x .5 a...b L'x' \"a\\\"//\"",
        "a ++ + b 1e+5f 0x1p-2 1.x .5 a ... b L'x' \"a\\\"//\"",
    );
    expands("%:define A ??( x ??)\nA größe /*/ */ 1", "[ x ] größe 1");
}

#[test]
fn files_as_people_save_them() {
    expands(
        b"\xEF\xBB\xBF#define A 1 \\ \r\n + 2\r\nA // caf\xE9 \\\r\nhidden\r\nlo\\\nng\r__LINE__\0",
        "1 + 2 long 7",
    );
    expands(b"\"caf\xE9\"", "\"caf\\351\"");
}

#[test]
fn conditions() {
    for holds in [
        "1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 2 == -1 && 10 - 2 - 3 == 5",
        "-1 < 0 && !(-1 < 0u) && -1 >> 63 == -1 && 0xffffffffffffffff > 0",
        "(0 ? 1 / 0 : 2) == 2 && (1 || 1 % 0) && !(0 && 1 / 0) && (1 ? -1 : 0u) > 0",
        "(1 ? 0 ? 3 : 4 : 5) == 4 && (1 ? 2 : 0 ? 3 : 4) == 2",
        "'a' == 97 && '\\n' == 10 && '\\377' < 0 && 010 == 8 && 0b11 == 3UL",
        "true && !false && !unknown && defined M_PI && !defined(M_TAU) && ~0 == -1",
        "__has_attribute(__packed__) && !__has_include(<absent.h>) && !__has_feature(x)",
    ] {
        expands(format!("#if {holds}\nyes\n#else\nno\n#endif"), "yes");
    }
    fails("#if 1 / 0\n#endif", 1, "divides by zero");
    fails("#if (1\n#endif", 1, "incomplete");
    fails("#if 1 2\n#endif", 1, "unexpected `2`");
    fails("#if 1.0\n#endif", 1, "expected an integer");
    fails("#if defined(\n#endif", 1, "`defined`");
}

#[test]
fn skipped_text_may_be_anything() {
    let skipped = "don't @ \"/*\"\n#bogus\n#if 1 / 0\n#else\n#endif\n/*\n#endif\n*/";
    expands(format!("#if 0\n{skipped}\n#elif 1\na\n#elif 1 / 0\nb\n#else\nc\n#endif"), "a");
}

#[test]
fn faults_in_structure() {
    fails("\n#if 1\n", 2, "no `#endif`");
    fails("#endif", 1, "no `#if`");
    fails("#if 0\n#else\n#else\n#endif", 3, "follow `#else`");
    fails("a\n/* b", 2, "comment is never closed");
    fails("a \"b\nc", 1, "string is never closed");
    fails("a @", 1, "stray `@`");
    fails("#error it's  bad", 1, "it's  bad");
    fails("#bogus", 1, "not a directive");
    fails("#include \"absent.h\"\n#error", 1, "cannot find");
    fails("#include <stdio.h>", 1, "standard header");
}

#[test]
fn headers_are_found_beside_their_includer_and_then_in_order() {
    let files =
        [("my dir/a.h", "#include \"b.h\"\n#include <b.h>"), ("my dir/b.h", "__FILE__"), ("first/b.h", "first")];
    let language = language("builtin", "-I first -I \"my dir\"");
    let source = "#define S(x) #x\n#define H S(a.h)\n#include H\n#if __has_include(H)\nend\n#endif";
    assert_eq!(text(run_with(&language, source, &files)), "\"my dir/b.h\" first end");
}

#[test]
fn include_next_goes_on_after_the_current_folder() {
    let files = [("a/h", "a\n#include_next \"h\""), ("b/h", "b\n#include_next <h>"), ("c/h", "c")];
    assert_eq!(text(run_with(&language("builtin", "-I a -I b -I c"), "#include <h>", &files)), "a b c");
}

#[test]
fn headers_are_read_again_unless_they_say_otherwise() {
    let twice = |header| {
        let source = "#include \"h\"\n#include \"h\"\n#undef G\n#include \"h\"";
        text(run_with(&language("builtin", ""), source, &[("h", header)]))
    };
    assert_eq!(twice("#pragma once\na"), "a");
    assert_eq!(twice("#ifndef G\n#define G\na\n#endif\n"), "a a");
    assert_eq!(twice("#ifndef G\n#define G\na\n#endif\nb"), "a b b a b");
    assert_eq!(twice("b\n#ifndef G\n#define G\na\n#endif"), "b a b b a");
    assert_eq!(twice("#ifndef G\n#define G\na\n#else\nb\n#endif"), "a b a");
}

#[test]
fn line_directives() {
    expands(
        "#line 40 \"t\\\\.mako\"\n__LINE__ __FILE__\n#line 7\n\n__LINE__\n# 3 \"x\" 1\n__FILE__",
        r#"40 "t\\.mako" 8 "x""#,
    );
}

#[test]
fn pragmas_reach_the_parser_in_order() {
    let output = run(concat!(
        "#define N 2 * 2\n#define P(x) _Pragma(#x)\n#define two(x) x x\n#pragma unroll N\ntwo(P(unroll))\n",
        "#pragma nounroll\n#pragma pack(2)\n#pragma pack(push, 1)\n#pragma pack(pop)\n#pragma pack()\n#pragma other\n",
        "#pragma OPENCL FP_CONTRACT OFF\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
    ));
    let unrolls = [Some(4), None, None, Some(1)].map(Pragma::Unroll);
    let packs = [Some(2), Some(1), Some(2), None].map(Pragma::Pack);
    let others = [Pragma::FpContract(false), Pragma::Extension { extension: Some(Extension::Fp16), enable: true }];
    assert_eq!(output.pragmas, [&unrolls[..], &packs, &others].concat());
    assert_eq!(output.tokens.iter().filter(|token| token.kind == TokenKind::Pragma).count(), 10);
}
