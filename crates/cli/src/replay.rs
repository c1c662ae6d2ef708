//! `clarify replay`: a run whose program is Clarify itself, playing captures.

use std::ffi::{CString, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};
use clarify_report::journal::Settings;
use libloading::{Library, Symbol};

use crate::driver::Driver;
use crate::run::{Device, Options, Run};

/// Run launches that `clarify run --capture` has saved, with no application
#[derive(Args)]
#[command(
    after_help = "Exit status: 1 if there are errors; else 0. 125 if Clarify failed, or a capture cannot be run."
)]
pub struct Replay {
    #[command(flatten)]
    options: Options,

    /// Also run them on an installed driver, and show where its results differ from the built-in device's
    #[arg(long)]
    compare: bool,

    #[arg(required = true, value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
}

impl Replay {
    pub fn execute(mut self) -> Result<u8> {
        ensure!(self.options.trace.is_none(), "--trace follows a program's commands, and a capture has only one");
        if self.compare {
            self.options.device = Device::System;
        }
        let flags = [Play::NAME].into_iter().chain(self.compare.then_some("--compare")).chain(["--"]);
        let command = [std::env::current_exe()?.into()].into_iter().chain(flags.map(OsString::from));
        let command = command.chain(self.captures.into_iter().map(OsString::from)).collect();
        Run { options: self.options, command, is_of_captures: true }.execute()
    }
}

/// Has the run's driver replay these captures, or with none the launches that the program spools
#[derive(Parser)]
pub struct Play {
    #[arg(long)]
    compare: bool,

    captures: Vec<PathBuf>,
}

impl Play {
    pub const NAME: &str = "play";

    #[allow(unsafe_code)]
    pub fn execute(self) -> Result<u8> {
        let path = Driver::library_in(&Settings::folder().context("this is a part of `clarify run`")?);
        // SAFETY: it is the library that this executable carries, whose functions have these types. It is never closed.
        unsafe {
            let driver = Box::leak(Box::new(Library::new(path)?));
            let serve: Symbol<extern "C" fn() -> u8> = driver.get(b"clarify_serve_replays")?;
            let replay: Symbol<unsafe extern "C" fn(*const c_char, bool) -> u8> =
                driver.get(b"clarify_replay_capture")?;
            for capture in &self.captures {
                match replay(CString::new(capture.as_os_str().as_bytes())?.as_ptr(), self.compare) {
                    0 => {}
                    failed => return Ok(failed),
                }
            }
            Ok(if self.captures.is_empty() { serve() } else { 0 })
        }
    }
}
