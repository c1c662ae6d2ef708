//! A finding about a call points at the program's own line.

use crate::support::{Checked, Program, in_package, python};

fn leak_built_with(flags: &[&str]) -> Checked {
    let program = Program::build_with("cases/run/leaked-event.c", flags);
    let checked = Checked::run(|run| run.arg(&program).arg("bad"));
    assert_eq!(checked.verdict(), (0, vec!["leak"]), "{checked:#?}");
    checked
}

#[test]
fn optimised_code_needs_no_frame_pointers() {
    let checked = leak_built_with(&["-g", "-O2", "-fomit-frame-pointer"]);
    assert!(checked.place()["text"].as_str().unwrap().ends_with("/* here */"), "{checked:#?}");
}

#[test]
fn without_debug_information_it_is_an_offset_and_a_function() {
    let checked = leak_built_with(&[]);
    let file = checked.place()["file"].as_str().unwrap();
    assert!(file.starts_with("leaked-event+0x") && file.ends_with(" in main"), "{checked:#?}");
}

#[test]
fn in_python_it_is_the_line_of_the_script() {
    let script = in_package("tests/programs/empty_buffer.py");
    let checked = Checked::run(|run| run.arg(python()).arg(&script));
    assert_eq!(checked.verdict(), (1, vec!["api-error"]), "{checked:#?}");
    assert_eq!(checked.place()["file"], script.to_str().unwrap());
    assert_eq!(checked.place()["text"], "    cl.Buffer(context, cl.mem_flags.READ_WRITE, 0)");
}
