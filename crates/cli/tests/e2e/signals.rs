//! Signals go to the program, and Clarify lives to report.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::support::{CLARIFY, Finish, clarify};

#[test]
fn a_signal_sent_to_clarify_ends_the_program() {
    for (name, status) in [("HUP", 129), ("INT", 130), ("TERM", 143)] {
        let script = format!("kill -{name} $PPID; exec sleep 60");
        let done = Command::new("env").args(["--default-signal", CLARIFY, "run", "--", "sh", "-c", &script]).finish();
        assert_eq!(done.status, status);
        assert!(done.stderr.starts_with(&format!("clarify: the program was ended by SIG{name}\n")), "{done:?}");
    }
}

#[test]
fn the_program_may_handle_a_signal() {
    let script = "trap 'exit 9' TERM; kill -TERM $PPID; while sleep 0.05; do :; done";
    assert_eq!(clarify(&["run", "--", "sh", "-c", script]).finish().status, 9);
}

#[test]
fn nohup_protects_the_program() {
    let done = Command::new("nohup").args([CLARIFY, "run", "--", "sh", "-c", "kill -HUP $$ $PPID; exit 9"]).finish();
    assert_eq!(done.status, 9);
}

#[test]
fn ctrl_c_on_a_terminal_still_gives_the_summary() {
    let run = r#"exec env --default-signal "$CLARIFY" run -- sh -c 'echo ready; exec sleep 60'"#;
    let mut terminal = Command::new("script");
    terminal
        .args(["--quiet", "--return", "--command", run, "/dev/null"])
        .env("CLARIFY", CLARIFY)
        .env("SHELL", "/bin/sh");
    let mut terminal = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut screen = BufReader::new(terminal.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(screen.next().unwrap(), "ready");
    terminal.stdin.as_mut().unwrap().write_all(b"\x03").unwrap();
    let rest: String = screen.collect();
    assert!(rest.contains("clarify: the program was ended by SIGINT"), "{rest}");
    assert_eq!(terminal.wait().unwrap().code(), Some(130));
}
