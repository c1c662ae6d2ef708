//! Each file in `whole/` holds a module, then after each `=== STAGE` line what that stage makes of the last function.
//! `UPDATE_EXPECT=1` rewrites the expectations.

use std::path::Path;

use clarify_ir::Module;
use clarify_opt as opt;
use clarify_opt::Stage;
use expect_test::expect_file;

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
fn stages_give_what_is_expected() {
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opt/whole").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let (input, sections) = text.split_once("=== ").unwrap();
        let passes = sections.split("=== ").map(|section| section.lines().next().unwrap());
        let outputs: String = passes.map(|pass| format!("=== {pass}\n{}", apply(pass, input))).collect();
        expect_file![&path].assert_eq(&format!("{input}{outputs}"));
    }
}

#[test]
fn each_pass_gives_what_its_file_has() {
    filetests::run(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes"), &["lower", "opt"], |mut module| {
        let root = module.kernels[0].function;
        opt::optimise(&mut module, root, Stage::Checked);
        opt::canonicalise_loops(&mut module.functions[root]);
        opt::hoist_loads(&mut module.functions[root]);
    });
}

fn module(text: &str) -> Module {
    let module = text.parse().unwrap_or_else(|error| panic!("{error}"));
    clarify_ir::verify(&module).unwrap_or_else(|error| panic!("{error}"));
    module
}
