//! The source rules under `clarify run`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;
use tempfile::TempDir;

use crate::support::{Checked, Finish, Program, clarify, in_package, python};
use crate::system::over_pocl;

const QUALIFIED: &str = "kernel void k(global read_only int *x) {}";
const RULE: &str = "access-qualifier-on-non-image";

/// A folder to run in, which is also the user's cache.
struct Project(TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::with_prefix("with space").unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    fn compile(&self, flags: &[&str], environment: &[(&str, &str)]) -> Checked {
        // With debug information, the kernels would be traced to this file.
        let builds = Program::build_with("programs/builds.c", &[]);
        Checked::run(|run| {
            run.current_dir(&self.0).env("XDG_CACHE_HOME", self.0.path());
            run.envs(environment.to_vec()).args(flags).arg(&builds).arg("good")
        })
    }

    fn python(&self, flags: &[&str], script: &str) -> Checked {
        fs::copy(in_package("tests/programs").join(script), self.0.path().join(script)).unwrap();
        Checked::run(|run| {
            run.current_dir(&self.0).env("XDG_CACHE_HOME", self.0.path()).env_remove("PYOPENCL_NO_CACHE");
            run.args(flags).arg(python()).arg(script)
        })
    }

    fn has_saved_programs(&self) -> bool {
        self.0.path().join("clarify").exists()
    }
}

#[test]
fn a_template_is_judged_as_rendered_and_shown_as_written() {
    let project = Project::with(&[]);
    let checked = project.python(&[], "template.py");
    assert_eq!(checked.verdict(), (1, vec![RULE]), "{checked:#?}");
    assert_eq!(
        [&checked.place()["file"], &checked.place()["line"]],
        [&json!(project.0.path().join("template.py")), &json!(10)]
    );
    let places = checked.findings[0]["locations"].as_array().unwrap();
    // In one piece it would be found here, beside the interpreter.
    let generated = "kernel void fill_T(global __read_only T *out) { out[0] = 0; }".replace('T', "float");
    let rendered = places.iter().find(|place| place["text"] == generated).unwrap_or_else(|| panic!("{places:#?}"));
    assert_eq!(fs::read_to_string(rendered["file"].as_str().unwrap()).unwrap().lines().nth(1), Some(&*generated));
}

#[test]
fn an_earlier_runs_output_is_not_taken_for_the_source_of_generated_text() {
    let project = Project::with(&[]);
    let first = project.python(&["--baseline", "known.txt", "--update-baseline"], "template.py");
    assert_eq!(first.done.status, 0, "{first:#?}");
    for format in ["human", "json"] {
        let arguments = ["run", "--format", format, "--output", &format!("{format}.txt")];
        clarify(&arguments).arg(python()).arg("template.py").current_dir(&project.0).finish();
    }
    let report = fs::read_to_string(project.0.path().join("human.txt")).unwrap();
    assert!(report.contains("fill_float("), "{report}");

    assert_eq!(project.python(&[], "template.py").place()["file"], json!(project.0.path().join("template.py")));
    assert_eq!(project.python(&["--baseline", "known.txt"], "template.py").verdict(), (0, vec![]));
}

#[test]
fn a_librarys_cache_inside_the_project_is_not_taken_for_the_source() {
    let project = Project::with(&[("pyproject.toml", "")]);
    let first = project.python(&[], "template.py");
    let mut places = first.findings[0]["locations"].as_array().unwrap().iter();
    let built = places.find(|place| place["label"] == "as it was built").unwrap();
    let cache = project.0.path().join("cache");
    fs::create_dir(&cache).unwrap();
    fs::copy(built["file"].as_str().unwrap(), cache.join("source.cl")).unwrap();

    let file_with = |cache| {
        let checked = Checked::run(|run| {
            run.current_dir(&project.0).env("XDG_CACHE_HOME", cache).arg(python()).arg("template.py")
        });
        checked.place()["file"].clone()
    };
    assert_eq!(file_with(project.0.path()), json!(cache.join("source.cl")), "elsewhere it is a source");
    assert_eq!(file_with(&cache), json!(project.0.path().join("template.py")));
}

#[test]
fn temporary_copies_inside_the_project_are_not_taken_for_the_source() {
    let project = Project::with(&[("pyproject.toml", ""), ("template.py", include_str!("../programs/template.py"))]);
    let [temp, link] = ["tmp", "link"].map(|name| project.0.path().join(name));
    fs::create_dir(&temp).unwrap();
    symlink(&temp, &link).unwrap();
    for temp in [temp, link] {
        let checked =
            Checked::run(|run| run.current_dir(&project.0).env("TMPDIR", temp).arg(python()).arg("template.py"));
        assert_eq!(checked.place()["file"], json!(project.0.path().join("template.py")));
    }
}

#[test]
fn a_cached_binary_has_the_faults_of_its_source() {
    let project = Project::with(&[]);
    let [first, second] = [(); 2].map(|()| project.python(&["--profile", "cl1.2-min"], "cached.py"));
    assert_eq!([&first.done.stdout, &second.done.stdout], ["source\n", "binary\n"], "{second:#?}");
    assert_eq!((first.done.status, &first.findings[0]["profiles"]), (1, &json!(["cl1.2-min"])), "{first:#?}");
    assert_eq!(first.findings, second.findings);
}

#[test]
fn options_embedded_headers_and_line_directives_count() {
    let header = "#line 40 \"model.mako\"\nkernel void k(global ACCESS int *x) {}";
    let compile = |options| {
        let project = Project::with(&[]);
        let environment = [("KERNEL", "#include \"embedded.h\""), ("HEADER", header), ("OPTIONS", options)];
        (project.compile(&[], &environment), project.has_saved_programs())
    };
    let (bad, _) = compile("-DACCESS=read_only");
    assert_eq!(bad.verdict(), (1, vec![RULE]), "{bad:#?}");
    assert_eq!([&bad.place()["file"], &bad.place()["line"]], [&json!("model.mako"), &json!(40)]);
    assert_eq!(bad.findings[0]["count"], 1, "three builds of one source are judged once");

    let (good, saved) = compile("-DACCESS=const");
    assert_eq!((good.verdict(), saved), ((0, vec![]), false), "{good:#?}");
}

#[test]
fn a_header_that_changes_between_builds_is_judged_again() {
    let project = Project::with(&[("k.h", ""), ("next.h", QUALIFIED)]);
    let checked = project.compile(&[], &[("KERNEL", "#include \"k.h\""), ("BETWEEN", "cp next.h k.h")]);
    assert_eq!(checked.verdict(), (1, vec![RULE]), "{checked:#?}");
    assert_eq!(checked.findings[0]["count"], 1);
}

#[test]
fn a_rule_can_be_allowed_or_the_group_left_out() {
    let include = "#include \"old.h\"";
    let comment = format!("{QUALIFIED} // clarify: allow({RULE})");
    let for_all = format!("format = 1\nallow = ['{RULE}']");
    let for_header = format!("format = 1\n[[files]]\npaths = ['old.h']\nallow = ['{RULE}']");
    for (checks, config, kernel, status) in [
        ("source", "format = 1", QUALIFIED, 1),
        ("bounds", "format = 1", QUALIFIED, 0),
        ("source", "format = 1", &comment, 0),
        ("source", &for_all, QUALIFIED, 0),
        ("source", &for_header, include, 0),
        ("source", &for_header, QUALIFIED, 1),
    ] {
        let project = Project::with(&[("clarify.toml", config), ("old.h", "void old(global read_only float *);")]);
        let checked = project.compile(&["--checks", checks], &[("KERNEL", kernel)]);
        assert_eq!(checked.done.status, status, "{config}\n{kernel}\n{checked:#?}");
    }
}

#[test]
fn the_projects_profiles_apply_unless_others_are_named() {
    let project = Project::with(&[("clarify.toml", "format = 1\nprofiles = ['cl1.2-min']")]);
    let profiles = |flags| {
        let checked = project.compile(flags, &[("KERNEL", "kernel void k(global double *x) {}")]);
        checked.findings.iter().map(|finding| finding["profiles"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(profiles(&[]), [json!(["cl1.2-min"])]);
    assert_eq!(profiles(&["--profile", "cl3.0-min"]), [json!(["cl3.0-min"])]);
    assert_eq!(profiles(&["--as", "cl3.0-min", "--profile", "builtin"]), [json!(["cl3.0-min"])]);
}

#[test]
fn a_cache_that_cannot_be_written_costs_no_finding() {
    let project = Project::with(&[("clarify", "a file where the folder should be")]);
    let checked = project.compile(&[], &[("KERNEL", QUALIFIED)]);
    assert_eq!(checked.verdict(), (1, vec![RULE]), "{checked:#?}");
    assert!(checked.done.stderr.contains("set XDG_CACHE_HOME"), "{checked:#?}");
}

#[test]
fn what_every_driver_accepts_is_reported_only_if_a_profile_is_named() {
    let kernel = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL EXTENSION cl_amd_printf : enable\n\
        #define F(...) f(__VA_ARGS__)\ninline float f(float4 v) { return v[0] + v.g; }\n\
        kernel void k(global float4 *p, global half *h) { half uniform = F(*p); }";
    let rules = |flags, config| {
        let checked = Project::with(&[("clarify.toml", config)]).compile(flags, &[("KERNEL", kernel)]);
        checked.verdict().1.join(" ")
    };
    assert_eq!(rules(&[], "format = 1"), "missing-pragma reserved-name");
    let all = "needless-pragma missing-extension variadic-macro inline-without-definition vector-subscript \
        language-version missing-pragma reserved-name";
    assert_eq!(rules(&["--profile=builtin"], "format = 1"), all);
    assert_eq!(rules(&["--as=builtin"], "format = 1"), all);
    assert_eq!(rules(&[], "format = 1\nprofiles = ['builtin']"), all);
}

#[test]
fn a_barrier_is_judged_in_the_source_only_if_it_is_not_watched() {
    let kernel = [("KERNEL", "kernel void k() { if (get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE); }")];
    assert_eq!(Project::with(&[]).compile(&[], &kernel).verdict(), (0, vec![]));
    assert_eq!(Project::with(&[]).compile(&["--checks=source"], &kernel).verdict(), (0, vec!["divergent-barrier"]));
}

#[test]
fn old_programs_make_room_for_those_of_the_report() {
    let project = Project::with(&[]);
    let saved = project.0.path().join("clarify/programs");
    fs::create_dir_all(&saved).unwrap();
    (0..400).for_each(|number| fs::write(saved.join(format!("{number}.cl")), "").unwrap());
    let checked = project.compile(&[], &[("KERNEL", QUALIFIED)]);
    assert_eq!(fs::read_to_string(checked.place()["file"].as_str().unwrap()).unwrap(), QUALIFIED);
    assert_eq!(fs::read_dir(saved).unwrap().count(), 257);
}

#[test]
fn over_a_driver_the_source_is_read_with_its_macros() {
    let project = Project::with(&[("inner.h", &format!("#if __clang_major__ > 1\n{QUALIFIED}\n#endif"))]);
    let kernel =
        "#ifdef __clang__\n#include \"inner.h\"\nvoid f() { __builtin_trap(); }\n#else\n#error not this side\n#endif";
    let builds = Program::build("programs/builds.c");
    let run = |flag| {
        over_pocl(|run| {
            run.current_dir(&project.0)
                .envs([("KERNEL", kernel), ("OPTIONS", "-I.")])
                .arg(flag)
                .arg(&builds)
                .arg("good")
        })
    };
    assert_eq!(run("--checks=source").verdict().1, [RULE]);
    let checked = run("--profile=cl1.2-min");
    assert_eq!(checked.verdict().1, [RULE, "vendor-only", "invalid-source"], "{checked:#?}");
    assert_eq!(checked.findings[2]["profiles"], json!(["cl1.2-min"]));
}

#[test]
fn over_a_driver_a_kernel_does_to_its_arguments_what_that_driver_builds() {
    let script = in_package("tests/programs/vendor_branch.py");
    let rules =
        |test| over_pocl(|run| run.arg("--checks=host").args([&python(), &script]).arg(test)).verdict().1.join(" ");
    assert_eq!(["ifdef", "ifndef"].map(rules), ["unordered-access", ""]);
}
