//! Random kernels compute the same in each way that they can be run.

use std::process::Command;

use crate::support::{CLARIFY, Finish};
use crate::system::on_pocl;

#[test]
fn a_seeded_few_agree_at_each_width_with_checks_and_when_rewritten() {
    let mut command = Command::new(env!("CARGO"));
    command.args(["run", "--quiet", "--package", "random-kernels", "--", "compare", CLARIFY, "5", "9"]);
    let done = on_pocl(&mut command).finish();
    assert_eq!((done.status, done.stdout.as_str()), (0, "4 kernels agree\n"), "{done:?}");
}
