use super::full_kernel;
use crate::harness::zeros;

/// Each case is the arguments of a call, and what it prints.
#[track_caller]
fn assert_prints(cases: &[(&str, &str)], status: i32) {
    let call = |(index, (arguments, _))| format!("status[{index}] = printf({arguments}); printf(\"\\n\");\n");
    let calls: String = cases.iter().copied().enumerate().map(call).collect();
    let kernel = full_kernel(&format!("kernel void run(global int *status) {{ {calls} }}"));
    let run = kernel.run(&[1], &[], &[zeros::<i32>(cases.len())]);
    assert_eq!(run.printed.lines().collect::<Vec<_>>(), cases.iter().map(|case| case.1).collect::<Vec<_>>());
    assert_eq!(run.get::<i32>(0), vec![status; cases.len()]);
}

#[test]
fn integers_follow_flags_and_length_modifiers() {
    let cases = [
        (r#""%d %u", -2, -2"#, "-2 4294967294"),
        (r#""%-6.3i|%.0d|", -2, 0"#, "-002  ||"),
        (r#""%#hhx %06hX %#ho", -2, -2, -2"#, "0xfe 00FFFE 0177776"),
        (r#""%+ld%% %lu", 2l, ULONG_MAX"#, "+2% 18446744073709551615"),
        (r#""%3c|", 0x141"#, "  A|"),
    ];
    assert_prints(&cases, 0);
}

#[test]
fn reals_print_as_in_c() {
    let cases = [
        (r#""%f %+010.2f %.0f", 1.5f, -2.675, 2.5"#, "1.500000 -000002.67 2"),
        (r#""%E %g %#g", 12345.678, 1e-5, 100.0"#, "1.234568E+04 1e-05 100.000"),
        (r#""%a %.1A", 0.1, 1.97"#, "0x1.999999999999ap-4 0X2.0P+0"),
        (r#""%05f %F", -INFINITY, NAN"#, " -inf NAN"),
    ];
    assert_prints(&cases, 0);
}

#[test]
fn vectors_are_separated_by_commas() {
    let cases = [
        (r#""%2.2v2hlf", (float2)(1, -2)"#, "1.00,-2.00"),
        (r#""%#v4hhx", (uchar4)(0xfa, 0xfb, 0, 0xfd)"#, "0xfa,0xfb,0,0xfd"),
        (r#""%v3hd %d", (short3)(1, -1, 3), 4"#, "1,-1,3 4"),
        (r#""%v2hg", (half2)(1, -0.5f)"#, "1,-0.5"),
    ];
    assert_prints(&cases, 0);
}

#[test]
fn strings_are_bytes_and_are_never_formats() {
    assert_prints(&[(r#""[%-4.3s][%s]\0unseen", "%déx", "%déx\0y""#, "[%d\u{fffd} ][%déx]")], 0);
}

#[test]
fn a_format_that_does_not_match_fails_where_it_is() {
    let formats = ["%s", "%v4hld", "%n", "%*d", "%", "%99999999999999999999d", "%.2000000000f", "%é"];
    let calls = formats.map(|format| format!("\"so far{format}\", 7"));
    let mut cases: Vec<_> = calls.iter().map(|call| (call.as_str(), "so far")).collect();
    cases.push((r#""%d %d", 7"#, "7 "));
    assert_prints(&cases, -1);
}
