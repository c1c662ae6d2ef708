//! Each file in `opt/` holds a module, then after each `=== PASS` line what that pass makes of the last function.
//! `UPDATE_EXPECT=1` rewrites the expectations.

use std::path::Path;

use clarify_ir::opt::{self, Stage};
use expect_test::expect_file;

use crate::module;

fn apply(pass: &str, text: &str) -> String {
    let mut module = module(text);
    let root = module.functions.keys().next_back().unwrap();
    match pass {
        "faithful" => opt::optimise(&mut module, root, Stage::Faithful),
        "checked" => opt::optimise(&mut module, root, Stage::Checked),
        "simplify" => opt::simplify(&mut module.functions[root], &module.globals, Stage::Checked),
        "canonical" => opt::canonicalise_loops(&mut module.functions[root]),
        _ => panic!("`{pass}` is no pass"),
    }
    clarify_ir::verify(&module).unwrap_or_else(|error| panic!("{error}\n{module}"));
    module.functions[root].to_string()
}

#[test]
fn passes_give_what_is_expected() {
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ir/opt").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let (input, sections) = text.split_once("=== ").unwrap();
        let passes = sections.split("=== ").map(|section| section.lines().next().unwrap());
        let outputs: String = passes.map(|pass| format!("=== {pass}\n{}", apply(pass, input))).collect();
        expect_file![&path].assert_eq(&format!("{input}{outputs}"));
    }
}
