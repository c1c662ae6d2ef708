//! The process that replays the program's launches beside it.

use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use clarify_report::journal::Settings;

use super::FAILED;
use super::child::Supervisor;
use crate::replay::Play;

const MOST_CRASHES: usize = 16;

pub struct Replayer {
    run: PathBuf,
    /// Absent once it has ended for good.
    child: Option<Child>,
    /// Its standard input, whose end tells it of the program's.
    input: PipeReader,
    program: Option<PipeWriter>,
    /// What was not checked because of how it ended.
    troubles: Vec<String>,
}

impl Replayer {
    pub fn start(run: &Path) -> Result<Self> {
        let (input, program) = io::pipe()?;
        let mut replayer = Self { run: run.into(), child: None, input, program: Some(program), troubles: Vec::new() };
        replayer.spawn().map(|()| replayer)
    }

    fn spawn(&mut self) -> Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(Play::NAME).env(Settings::FOLDER_VARIABLE, &self.run);
        // A group of its own spares it the terminal's signals.
        command.stdin(self.input.try_clone()?).stdout(Stdio::null()).process_group(0);
        self.child = Some(command.spawn().context("cannot start the replayer")?);
        Ok(())
    }

    /// It gives up on a launch by ending, and another goes on with the next.
    pub fn keep_alive(&mut self) -> Result<()> {
        let Some(status) = self.child.as_mut().map(Child::try_wait).transpose()?.flatten() else { return Ok(()) };
        self.child = None;
        match (status.code(), status.signal()) {
            (Some(0), _) => return Ok(()),
            (code, _) if code == Some(FAILED.into()) || self.troubles.len() == MOST_CRASHES => {
                self.troubles.push("replay: the replayer failed, and later launches were left out".to_owned());
                // Without a spool, no process waits for room in it.
                _ = std::fs::remove_dir_all(self.run.join(Settings::SPOOL));
                return Ok(());
            }
            (_, Some(signal)) => {
                self.troubles.push(format!("replay: a launch ended the replayer with signal {signal}"))
            }
            _ => {}
        }
        self.spawn()
    }

    /// Waits for the launches that are left, unless the user will not. Gives what was not checked.
    pub fn finish(mut self, supervisor: &mut Supervisor) -> Result<Vec<String>> {
        self.program = None;
        while self.keep_alive().map(|()| self.child.is_some())? {
            if supervisor.is_interrupted() {
                self.troubles
                    .push("replay: the launches that were still waiting when Clarify was interrupted".to_owned());
                break;
            }
        }
        Ok(std::mem::take(&mut self.troubles))
    }
}

impl Drop for Replayer {
    fn drop(&mut self) {
        self.child.iter_mut().for_each(|child| _ = (child.kill(), child.wait()));
    }
}
