use crate::{expands, fails, language, run_with, text};

#[test]
fn a_macro_is_not_replaced_inside_itself() {
    expands("#define a a b\n#define b a\na b", "a a a b");
    expands("#define id(x) x\n#define n n + 1\nid(id(n))", "n + 1");
    expands("#define id(x) x\nid(id)(1)", "id ( 1 )");
}

#[test]
fn a_call_may_take_its_arguments_from_beyond_a_replacement() {
    expands("#define f(a) a * g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g");
    expands("#define f(a, b) b a\n#define open f(1,\nopen\n2) f + f\n(3, (4, 5))", "2 1 f + ( 4 , 5 ) 3");
    expands("#define E\n#define A() 1\n#define again(x) x\nA E () again(A E ())", "A ( ) 1");
}

#[test]
fn arguments_are_expanded_once_and_only_where_needed() {
    expands("#define two(x) x x\ntwo(__COUNTER__) __COUNTER__", "0 0 1");
    expands("#define drop(x)\n#define f(a, b)\ndrop(f(1)) end", "end");
}

#[test]
fn directives_work_among_arguments() {
    expands("#define f(a) [a]\n#define g(a) a\nf(1\n#if g(0)\n2\n#else\n3\n#endif\n)", "[ 1 3 ]");
}

#[test]
fn stringifying_keeps_spelling_and_spacing() {
    let macros = "#define s(x) #x\n#define xs(x) s(x)\n#define E\n#define D dir\n";
    expands(format!(r#"{macros}s( a  +/**/b"\n" '"' <: )"#), r#""a + b\"\\n\" '\"' <:""#);
    expands(format!("{macros}xs(D/x.h) xs(a E+b) s() s(a\nb)"), r#""dir/x.h" "a +b" "" "a b""#);
}

#[test]
fn pasting_skips_empty_arguments() {
    let macros = "#define j(a, b, c) a ## b ## c\n#define xy 7\n";
    expands(format!("{macros}j(1,2,3) j(,4,5) j(6,,7) j(,,) j(<,<,=) j(w x,,y z) j(xy,0,)"), "123 45 67 <<= w 7 z xy0");
    expands("#define h # ## #\nh", "##");
    fails(format!("{macros}j(/,/,)"), 3, "not one token");
}

#[test]
fn variadic_macros() {
    expands("#define p(f, ...) q(f, ## __VA_ARGS__)\np(1) p(1, 2, 3)", "q ( 1 ) q ( 1 , 2 , 3 )");
    expands("#define p(rest...) #rest\np(1, 2)", "\"1, 2\"");
    expands("#define E\n#define p(a, ...) a __VA_OPT__((,)) __VA_ARGS__\np(1) p(2, E) p(3, 4)", "1 2 3 ( , ) 4");
    expands("#define p(...) a ## __VA_OPT__(b c) ## d\np() p(1)", "ad ab cd");
}

#[test]
fn faulty_definitions_and_calls() {
    fails("#define f(a, a)", 1, "two parameters");
    fails("#define f(a", 1, "no `)`");
    fails("#define f(a) #b", 1, "followed by a parameter");
    fails("#define f ## a", 1, "each side");
    fails("#define 1", 1, "name of a macro");
    fails("#define f(a) a\nf(1, 2)", 2, "takes 1 argument, not 2");
    fails("#define f(a) a\nf(1", 2, "no `)`");
}

#[test]
fn macros_can_be_saved_and_restored() {
    expands("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1");
}

#[test]
fn options_define_macros_in_order() {
    let language = language("builtin", "-D A -DB=2 -D F(x)=#x -DC=3 -UC -D E= -cl-fast-relaxed-math");
    assert_eq!(text(run_with(&language, "A B F(y) C E __FAST_RELAXED_MATH__", &[])), "1 2 \"y\" C 1");
}

#[test]
fn predefined_macros_follow_the_profile_and_the_version() {
    let source =
        "__OPENCL_VERSION__ __OPENCL_C_VERSION__ cl_khr_fp64 __opencl_c_fp64 cl_khr_subgroups __IMAGE_SUPPORT__";
    let on = |profile, options| text(run_with(&language(profile, options), source, &[]));
    assert_eq!(on("cl3.0-max", "-cl-std=CL3.0"), "300 300 1 1 1 1");
    assert_eq!(on("cl3.0-max", ""), "300 120 1 __opencl_c_fp64 1 1");
    assert_eq!(on("cl1.1-min", ""), "110 110 cl_khr_fp64 __opencl_c_fp64 cl_khr_subgroups __IMAGE_SUPPORT__");
    expands("M_PI M_SQRT2_F", "3.141592653589793 1.4142135623730951f");
}
