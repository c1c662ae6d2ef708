//! Runs the program to its end. Signals are the program's to act on: Clarify passes them on, and lives to report.

use std::ffi::c_int;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::{io, mem, ptr};

use anyhow::{Result, anyhow};
use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(u8),
    Killed(c_int),
    /// By `--stop`.
    Stopped,
}

pub struct Supervisor(SignalsInfo<WithRawSiginfo>);

impl Supervisor {
    pub fn new() -> io::Result<Self> {
        // What we catch, the program inherits as fatal. So leave alone what `nohup` and the like have set to ignore.
        let passed_on = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter().filter(|&n| !is_ignored(n));
        SignalsInfo::new(passed_on.chain([SIGCHLD])).map(Self)
    }

    /// Waits for a signal, and says whether any but that of a child's end has come.
    pub fn is_interrupted(&mut self) -> bool {
        self.0.wait().filter(|info| info.si_signo != SIGCHLD).count() > 0
    }

    /// `tend` is called whenever another child may have ended.
    pub fn run(&mut self, mut command: Command, mut tend: impl FnMut() -> Result<()>) -> Result<Ending> {
        let mut child = command.spawn().map_err(|error| cannot_start(Path::new(command.get_program()), &error))?;
        loop {
            tend()?;
            if let Some(status) = child.try_wait()? {
                let exited = Ending::Exited(status.code().unwrap_or_default() as u8);
                return Ok(status.signal().map_or(exited, Ending::Killed));
            }
            for signal in self.0.wait().filter_map(|info| to_pass_on(&info)) {
                // A program that we may not signal, such as `sudo`, just goes on.
                let _ = kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}

fn to_pass_on(info: &libc::siginfo_t) -> Option<Signal> {
    match info.si_signo {
        SIGCHLD => None,
        // The terminal has sent this key to the program too.
        SIGINT | SIGQUIT if info.si_code == libc::SI_KERNEL => None,
        number => Signal::from_named_raw(number),
    }
}

#[allow(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills in the current one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

fn cannot_start(program: &Path, error: &io::Error) -> anyhow::Error {
    let advice = match error.kind() {
        ErrorKind::NotFound => "\ngive a command that is on PATH, or a path such as ./app",
        ErrorKind::PermissionDenied => "\nmake it executable, or put its interpreter first, as in `python3 app.py`",
        _ => "",
    };
    anyhow!("cannot run `{}`: {error}{advice}", program.display())
}
