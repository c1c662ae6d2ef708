//! The Python package, under pytest and in a notebook.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{CACHE, CLARIFY, Checked, Done, Finish, Folder, in_package, python};

const MODEL: &str = r#"import pyopencl as cl

SOURCE = """
kernel void fill(global int *out) {
    out[get_global_id(0)] = 1;
}
"""

def fill(count):
    context = cl.create_some_context(False)
    buffer = cl.Buffer(context, 0, 64)
    cl.Program(context, SOURCE).build().fill(cl.CommandQueue(context), (count,), None, buffer)
"#;

fn run_python(folder: &Folder, arguments: &[&str]) -> Done {
    let folders = [Path::new(CLARIFY).parent().unwrap(), Path::new("/usr/bin")];
    let mut command = Command::new(python());
    command.args(arguments).current_dir(folder.path("")).env("PATH", std::env::join_paths(folders).unwrap());
    command.env("PYTHONPATH", in_package("../../python")).env("PYTHONDONTWRITEBYTECODE", "1");
    command.env("XDG_CACHE_HOME", CACHE).env("HOME", folder.path("")).finish()
}

#[test]
fn a_finding_fails_the_test_that_caused_it_also_under_xdist() {
    let tests = "from model import fill\ndef test_before(): fill(16)\ndef test_over(): fill(17)\n\
                 def test_after(): fill(8)\ndef test_over_again(): fill(18)\n";
    let folder = Folder::of(&[("model.py", MODEL), ("test_model.py", tests)]);
    for workers in ["0", "2"] {
        let done = run_python(&folder, &["-m", "pytest", "-p", "clarify_cl.pytest_plugin", "--clarify", "-n", workers]);
        let parts =
            ["2 failed, 2 passed", "::test_over ", "::test_over_again ", "--> model.py:5:5", "launches checked: 4"];
        assert!(
            done.status == 1 && parts.iter().all(|part| done.stdout.contains(part)),
            "{}{}",
            done.stdout,
            done.stderr
        );
    }
}

#[test]
fn a_notebook_shows_a_finding_under_its_cell() {
    let cell = |source: &str| json!({ "cell_type": "code", "metadata": {}, "execution_count": null, "outputs": [], "source": source });
    let cells = ["%load_ext clarify_cl", MODEL, "fill(16)", "fill(17)", "fill(8)"].map(cell);
    let notebook = json!({ "nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells });
    let folder = Folder::of(&[("a.ipynb", &notebook.to_string())]);
    let runner = "import nbclient, nbformat; print(nbformat.writes(nbclient.execute(nbformat.read('a.ipynb', 4))))";
    let done = run_python(&folder, &["-c", runner]);
    let ran: Value = serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:#?}"));
    let outputs: Vec<_> = ran["cells"].as_array().unwrap().iter().map(|cell| cell["outputs"].to_string()).collect();
    let has_finding: Vec<_> = outputs.iter().map(|text| text.contains("error[out-of-bounds]")).collect();
    assert_eq!(has_finding, [false, false, false, true, false], "{outputs:#?}");
    assert!(outputs[3].contains("out[get_global_id(0)] = 1;"), "{}", outputs[3]);
}

#[test]
fn findings_in_an_installed_library_are_marked_and_come_last() {
    let app = "import model, own\nmodel.fill(17)\nown.fill(17)\n";
    let own = MODEL.replace("= 1;", "= 2;");
    let folder = Folder::of(&[("env/site-packages/model.py", MODEL), ("own.py", &own), ("app.py", app)]);
    let run = Checked::run(|it| {
        it.arg("--").arg(python()).arg("app.py").env("PYTHONPATH", "env/site-packages").current_dir(folder.path(""))
    });
    let libraries: Vec<_> = run.findings.iter().map(|found| found["library"].as_str()).collect();
    assert_eq!(libraries, [None, Some("model")], "{run:#?}");
    assert_eq!(run.place()["file"], folder.path("own.py").to_str().unwrap());
}
