//! Random kernels compute the same in each way that they can be run.

use std::process::Command;

use crate::support::{CLARIFY, Done, Finish, Folder};
use crate::system::on_pocl;

fn tool(task: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(["run", "--quiet", "--package", "random-kernels", "--", task, CLARIFY]).args(arguments);
    command
}

fn judge(lines: &str) -> Done {
    let folder = Folder::of(&[("pairs", lines)]);
    tool("judge", &[]).arg(folder.path("pairs")).finish()
}

#[test]
fn a_seeded_few_agree_at_each_width_and_with_checks() {
    // The last indexes two private arrays alike, on which LLVM can hang.
    let done = tool("compare", &["6", "10"]).finish();
    assert_eq!((done.status, done.stdout.as_str()), (0, "4 kernels agree\n"), "{done:?}");
}

#[test]
fn a_seeded_few_agree_with_their_twins_and_a_difference_is_blamed_on_the_right_side() {
    let pairs = on_pocl(&mut tool("twins", &["5", "9"])).finish();
    let done = judge(&pairs.stdout);
    assert_eq!((done.status, done.stdout.as_str()), (0, "4 twins agree with their originals\n"), "{pairs:?} {done:?}");

    let right: Vec<&str> = pairs.stdout.lines().map(|line| line.rsplit(' ').next().unwrap()).collect();
    let done = judge(&format!("5 {} crashed\n6 0 {}\n7 0 1\n8 hung\n", right[0], right[1]));
    let expected = "1 originals crash or hang the driver: [8]\n\
                    1 are wrong as written, and right as twins: [6]\n\
                    1 are wrong as written and as twins: [7]\n\
                    1 are right as written, but wrong as twins: [5]\n";
    assert_eq!((done.status, done.stdout.as_str()), (1, expected), "{done:?}");
}
