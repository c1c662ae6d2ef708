//! `--format sarif`, held to the standard's schema.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::check::BAD;
use crate::support::{Finish, Folder, Program, in_package};

/// The `serde-sarif` package carries it.
fn schema() -> PathBuf {
    let done = Command::new(env!("CARGO")).args(["metadata", "--locked", "--format-version=1"]).finish();
    let metadata: Value = serde_json::from_str(&done.stdout).expect(&done.stderr);
    let package = metadata["packages"].as_array().unwrap().iter().find(|it| it["name"] == "serde-sarif").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json")
}

#[test]
fn both_commands_write_valid_sarif() {
    let folder = Folder::of(&[("a é.cl", BAD), ("b.cl", "#define M gone\nkernel void k() { M; }")]);
    let flags = ["--format=sarif", "--output"];
    let program = Program::build("cases/run/bounds-global-write.c");
    let program = Path::new(&program).to_str().unwrap();
    assert_eq!(folder.clarify(&[&["check"][..], &flags, &["check.sarif", ".", "gone.cl"]].concat()).status, 2);
    assert_eq!(folder.clarify(&[&["run"][..], &flags, &["run.sarif", "--", program, "bad"]].concat()).status, 1);

    let mut validator = Command::new(in_package("../../target/venv/bin/check-jsonschema"));
    let reports = ["check.sarif", "run.sarif"].map(|name| folder.path(name));
    // One of the schema's patterns has a stray bracket, which strict ECMAScript refuses.
    let done = validator.args(["--regex-variant=python", "--schemafile"]).arg(schema()).args(&reports).finish();
    assert_eq!(done.status, 0, "{done:#?}");

    let [check, run] = reports.map(|path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap());
    let place = &check["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20%C3%A9.cl");
    assert_eq!(place["region"]["startColumn"], 15);
    assert_eq!(check["runs"][0]["invocations"][0]["executionSuccessful"], false);
    assert_eq!(run["runs"][0]["results"][0]["ruleId"], "out-of-bounds");
}
