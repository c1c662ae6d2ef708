//! The options that `clarify run` and `clarify replay` share.

use std::fs;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use clarify_report::journal::{Replay, Settings};
use clarify_report::{Checks, Config};

use super::profiles;
use crate::gate::Gate;
use crate::output::Output;

#[derive(Args)]
pub struct Options {
    /// The device that runs the kernels
    #[arg(long, value_enum, default_value_t = Device::Builtin)]
    pub device: Device,

    /// all, none, or a comma list of source, host, bounds, races, uninit, values
    #[arg(long, value_name = "LIST", default_value = "all")]
    checks: Checks,

    /// Name the operation that made each NaN which a kernel stores
    #[arg(long)]
    nan: bool,

    /// Run launches again with the other sub-group and work-group sizes that a driver might choose, and compare
    #[arg(long)]
    vary: bool,

    /// Replay every launch whole, however long that takes, and not only a sample
    #[arg(long)]
    replay_all: bool,

    /// Save the first launch behind each kernel finding in DIR, with its data, for `clarify replay`
    #[arg(long, value_name = "DIR")]
    capture: Option<PathBuf>,

    /// Also capture this kernel's first launch, though it has no finding
    #[arg(long = "capture-kernel", value_name = "NAME", requires = "capture")]
    captured_kernels: Vec<String>,

    /// Have the built-in device report, and hold the program to, this profile's version, features and limits
    #[arg(long = "as", value_name = "PROFILE")]
    pub impersonated: Option<String>,

    /// Also judge the kernels' sources for this device: a name from `clarify profile list`, or a file
    #[arg(long = "profile", value_name = "PROFILE")]
    pub profiles: Vec<String>,

    /// End the program at its first error, or stop it there if a debugger is attached
    #[arg(long, conflicts_with = "update_baseline")]
    stop: bool,

    #[command(flatten)]
    pub gate: Gate,

    #[command(flatten)]
    pub output: Output,

    /// Write a timeline of the commands to FILE, which ui.perfetto.dev opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,

    /// Write what each kernel and source line did to FILE: JSON, or a page if its name ends in .html
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Device {
    /// Clarify's own CPU device
    Builtin,
    /// Those of the installed drivers, with Clarify as a layer on top
    System,
}

impl Options {
    /// Also makes the folder for captures, so that a bad path does not cost a long run.
    pub fn settings(&self, config: &Config, is_of_captures: bool) -> Result<Settings> {
        let over_vendor = self.device == Device::System;
        ensure!(
            !over_vendor || self.impersonated.is_none(),
            "--as needs the built-in device; `--profile` judges sources for another device with any driver"
        );
        let mut checks = self.checks;
        checks.set(Checks::NAN, self.nan);
        checks.set(Checks::VARY, self.vary);
        checks.set(Checks::STATS, self.stats.is_some());
        ensure!(
            self.stats.is_none() || !(over_vendor || is_of_captures && self.vary),
            "--stats counts on the built-in device alone: run there, or `--capture` a launch and replay just that"
        );
        let watches_kernels = checks.intersects(Checks::IN_KERNELS);
        ensure!(watches_kernels || self.capture.is_none(), "--capture needs a check of kernels, such as `bounds`");
        let make = |folder: &PathBuf| {
            let made =
                fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).and(path::absolute(folder));
            made.with_context(|| format!("cannot write captures to {}", folder.display()))
        };
        let replay = Replay {
            // The built-in device finds a fault in any launch, so any may be the one to capture.
            is_exhaustive: self.replay_all || is_of_captures || self.capture.is_some() && !over_vendor,
            reports_faults: over_vendor || is_of_captures,
            captures: self.capture.as_ref().map(make).transpose()?,
            captured_kernels: self.captured_kernels.clone(),
        };
        let replays = is_of_captures || over_vendor && watches_kernels || self.vary || self.capture.is_some();
        Ok(Settings {
            checks,
            impersonated: self.impersonated.as_deref().map(profiles::impersonated).transpose()?,
            profiles: profiles::judged(&self.profiles, config)?,
            exemptions: config.exemptions(),
            replay: replays.then_some(replay),
            stops: self.stop,
        })
    }
}
