//! What each pass of lowering makes of a small module. `UPDATE_EXPECT=1` rewrites the files.

use clarify_ir::pass;
use clarify_spirv::{Specialisation, Spirv};
use expect_test::expect_file;

#[test]
fn each_pass_changes_the_code_as_its_file_shows() {
    let module = Spirv::parse(include_bytes!("passes/root.spv")).unwrap();
    let steps = pass::trace(|| drop(module.lower(&Specialisation::new(), true).unwrap()));
    for name in ["spirv.promote", "spirv.narrow"] {
        let step = steps.iter().find(|step| step.pass == name && step.before != step.after).expect(name);
        expect_file![format!("passes/{name}.txt")].assert_eq(&format!("before\n{}after\n{}", step.before, step.after));
    }
}
