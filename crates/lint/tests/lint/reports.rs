//! Merging, suppression, verdicts and needs.

use clarify_lint::{Needs, Request, Verdict, judge};
use clarify_report::Rule;

use crate::{judged, with_request};

fn lines(source: &str) -> Vec<u32> {
    judged("cl1.2-min", "", source).findings.iter().map(|it| it.finding.locations[0].line).collect()
}

fn needs(profiles: &str, options: &str, source: &str) -> String {
    let Needs { version, features, extensions, .. } = judged(profiles, options, source).needs;
    let names = features.iter().map(|it| it.name()).chain(extensions.iter().map(|it| it.name()));
    names.fold(version.to_string(), |all, name| all + " " + name)
}

#[test]
fn one_finding_covers_its_profiles_and_cites_the_specification() {
    let judgement = judged("cl1.0-min cl1.1-min cl1.2-min", "", "#define S static\nS void f(void) {}");
    let [judged] = &judgement.findings[..] else { panic!("{judgement:#?}") };
    assert_eq!(judged.finding.profiles, ["cl1.0-min", "cl1.1-min"]);
    assert_eq!(judged.finding.locations.iter().map(|it| it.line).collect::<Vec<_>>(), [2, 1]);
    assert!(judged.finding.notes.last().unwrap().contains("Unified Specification"));
    assert_eq!(judged.bytes, Some(17..18));
}

#[test]
fn verdicts_tell_must_fail_from_may_fail() {
    let verdicts = judged("cl1.1-min cl1.1-max cl1.2-max", "", "#warning old\ntypedef double real;").verdicts;
    assert_eq!(verdicts, [Verdict::Fails, Verdict::MayFail, Verdict::Builds]);
}

#[test]
fn a_language_that_the_device_lacks_is_one_finding_without_a_line() {
    let judgement = judged("cl1.2-max cl3.0-min cl3.0-max", "-cl-std=CL2.0", "");
    let [judged] = &judgement.findings[..] else { panic!("{judgement:#?}") };
    assert_eq!((judged.finding.rule, judged.finding.locations.len()), (Rule::LanguageVersion, 0));
    assert_eq!(judged.finding.profiles, ["cl1.2-max", "cl3.0-min"]);
}

#[test]
fn a_comment_allows_its_own_line_or_alone_the_next() {
    let allow = "// clarify: allow(recursion, program-scope-variable)";
    assert_eq!(lines(&format!("int a; {allow}\nint b;")), [2]);
    assert_eq!(lines(&format!("\u{feff}  {allow}\r\nint a;\r\nint b;")), [3]);
    assert_eq!(lines("int a; /* clarify: allow(recursion) */"), [1]);
    assert_eq!(lines("#define H 0.5 // clarify: allow(double-literal)\nconstant float a = H,\nb = 0.5;"), [3]);
}

#[test]
fn an_unknown_rule_suggests_the_nearest() {
    let finding = judged("cl1.2-min", "", "// clarify: allow( recursoin )").findings.remove(0).finding;
    assert!(finding.message.contains("did you mean `recursion`"), "{}", finding.message);
    assert_eq!((finding.locations[0].column, finding.locations[0].length), (20, 9));
}

#[test]
fn an_allowed_rule_is_left_out_but_still_fails_the_build() {
    let judgement = with_request(["cl1.2-min", "", ""], b"int a;", |request, resolver| {
        judge(&Request { allowed: &[Rule::ProgramScopeVariable], ..*request }, resolver)
    });
    assert_eq!((judgement.findings.len(), judgement.verdicts), (0, vec![Verdict::Fails]));
}

#[test]
fn needs_are_the_least_that_will_do() {
    assert_eq!(needs("cl3.0-max", "", "void f(long a);"), "1.0");
    assert_eq!(needs("cl1.0-min", "", "static void f(double3 a);"), "1.2 __opencl_c_fp64");
    assert_eq!(needs("cl3.0-max", "", "void f(image2d_t i, half h);"), "1.0 __opencl_c_images cl_khr_fp16");
    assert_eq!(needs("cl3.0-max", "-cl-std=CL3.0", "int a;"), "2.0 __opencl_c_program_scope_global_variables");
    assert_eq!(needs("cl3.0-max", "", "void f(global char *p) { *p = 0; }"), "1.0 cl_khr_byte_addressable_store");
    assert_eq!(needs("cl3.0-max", "-cl-std=CL3.0", "float f(float4 v) { return v.r; }"), "3.0");
    assert_eq!(needs("cl3.0-max", "-cl-std=CL3.0", "kernel void k(global int *global *p) {}"), "2.0");
    let generic = "int f(global int *p) { int *q = p; return *q; }";
    assert_eq!(needs("cl3.0-max", "-cl-std=CL3.0", generic), "2.0 __opencl_c_generic_address_space");
    let named = "float4 f(global float *p, local float *q) { return vload4(0, p) + fract(*p, q); }";
    assert_eq!(needs("cl3.0-max", "-cl-std=CL3.0", named), "1.0");
}

#[test]
fn what_a_source_can_do_without_is_no_need() {
    let guarded = |otherwise| format!("#ifdef cl_khr_fp64\ntypedef double real;\n#else\n{otherwise}\n#endif");
    assert_eq!(needs("cl3.0-max", "", &guarded("typedef float real;")), "1.0");
    assert_eq!(needs("cl3.0-max", "", &guarded("#error no double")), "1.0 __opencl_c_fp64");
}

#[test]
fn deep_loops_and_long_chains_of_calls_are_followed() {
    let loops = "for (int i = 0, id = get_local_id(0); i < n; i++) ".repeat(40);
    assert_eq!(lines(&format!("void f(int n) {{ {loops} {{\nn += id;\nbarrier(1); }} }}")), [3]);
    let link = |n| format!("int f{}(void); int f{n}(void) {{ return f{0}(); }}", n + 1);
    let chain: String = (0..5000).map(link).collect();
    let end = "int f5000(void) { return get_local_id(0); }\nvoid g(void) { if (f0()) barrier(1); }";
    assert_eq!(lines(&(chain + end)), [2]);
}
