use crate::{language, run_with};

/// Each finding's severity and rule. None may stop a build.
fn findings(profile: &str, source: &str) -> String {
    let diagnostics = run_with(&language(profile, ""), source, &[]).diagnostics;
    assert!(diagnostics.iter().all(|diagnostic| !diagnostic.stops_build));
    diagnostics.iter().map(|it| format!("{:?} {}", it.severity, it.rule)).collect::<Vec<_>>().join(", ")
}

fn enable(name: &str) -> String {
    format!("#pragma OPENCL EXTENSION {name} : enable\n")
}

#[test]
fn enabling() {
    assert_eq!(findings("cl1.1-max", &enable("cl_khr_fp64")), "");
    assert_eq!(findings("cl1.2-max", &enable("cl_khr_fp64")), "Warning needless-pragma");
    assert_eq!(findings("cl1.2-min", &enable("cl_khr_fp64")), "Error missing-extension");
    assert_eq!(findings("cl1.2-max", &enable("cl_amd_printf")), "Error missing-extension");
    assert_eq!(findings("cl3.0-max", &enable("cl_khr_subgroups")), "");
    assert_eq!(findings("cl1.2-max", &enable("cl_khr_subgroups")), "Error missing-extension");
    assert_eq!(findings("cl1.1-max", &enable("cl_khr_depth_images")), "Error language-version");
    assert_eq!(findings("cl1.2-max", &enable("all")), "Error invalid-source");
}

#[test]
fn a_pragma_with_a_reason_is_not_needless() {
    for test in ["defined(cl_khr_fp64)", "__OPENCL_VERSION__ > 100"] {
        assert_eq!(findings("cl1.2-max", &format!("#if {test}\n#if 1\n{}#endif\n#endif", enable("cl_khr_fp64"))), "");
    }
    let atomics = enable("cl_khr_global_int32_base_atomics");
    assert_eq!(findings("cl1.2-max", &format!("{atomics}atom_inc")), "");
    assert_eq!(findings("cl1.2-max", &format!("{atomics}atomic_inc")), "Warning needless-pragma");
}

#[test]
fn misspelt_names() {
    let output = run_with(&language("builtin", ""), enable("cl_khr_f64"), &[]);
    assert_eq!(output.diagnostics[0].help.as_deref(), Some("did you mean `cl_khr_fp64`?"));
    assert_eq!(findings("builtin", &enable("cl_khr_f64")), "Error unknown-extension");
    assert_eq!(findings("builtin", "#if defined cl_khr_f64\n#endif"), "Warning unknown-extension");
    assert_eq!(findings("builtin", "#ifndef cl_khr_mine\n#define cl_khr_mine\n#endif"), "");
}

#[test]
fn macros_of_later_versions() {
    assert_eq!(findings("builtin", "#define F(...)"), "Warning variadic-macro");
    assert_eq!(findings("builtin", "NULL"), "Warning language-version");
    assert_eq!(findings("builtin", "#ifndef NULL\n#define NULL 0\n#endif\nNULL"), "");
}
