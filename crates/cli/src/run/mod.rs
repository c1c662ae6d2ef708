//! `clarify run`: runs a program with the driver in reach, then reports what its processes recorded.

mod attend;
mod child;
mod options;
mod origins;
mod profiles;
mod replayer;
mod review;
mod stats;
mod summary;
mod trace;
mod watch;

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clarify_report::Config;
use clarify_report::journal::{self, Outcome, Question, Settings};
use clarify_report::text::printable;
use tempfile::TempDir;

use crate::destination::{self, Destination};
use crate::driver::Driver;
use crate::inputs::Inputs;
pub use attend::Attend;
use child::{Ending, Supervisor};
pub use options::{Device, Options};
use replayer::Replayer;
use review::Review;
use summary::Summary;
use trace::Trace;
use watch::Watch;

/// The exit status when Clarify failed, or had nothing to check.
pub const FAILED: u8 = 125;

/// Run an OpenCL program and report what it does that the specification does not guarantee
#[derive(Args)]
#[command(after_help = "\
Exit status: the program's own if that is not 0; else 1 if there are errors, or denied warnings; else 0.
125 if Clarify failed, or if no OpenCL call reached it.")]
pub struct Run {
    #[command(flatten)]
    pub options: Options,

    /// The program and its arguments, as in `clarify run -- ./app input.dat`
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,

    /// The command is Clarify's own, and replays captures.
    #[arg(skip)]
    pub is_of_captures: bool,
}

impl Run {
    pub fn execute(self) -> Result<u8> {
        // First, so that no signal can leave the folder behind.
        let mut supervisor = Supervisor::new()?;
        let (config, Options { output, gate, device, .. }) = (Config::find(Path::new("."))?, &self.options);
        let (settings, baseline) = (self.options.settings(&config, self.is_of_captures)?, gate.read()?);
        let checks = settings.checks;
        // Before the program, so that a bad path does not cost a long run its report.
        let inputs = self.inputs(&config);
        let file = output.open(&inputs)?;
        let mut command = Command::new(&self.command[0]);
        let folder = prepare(&settings, *device, self.is_of_captures, command.args(&self.command[1..]))?;
        let trace =
            self.options.trace.as_deref().map(|path| Trace::begin(path, folder.path(), checks, &inputs)).transpose()?;
        let stats =
            self.options.stats.as_deref().map(|path| Destination::open(path, "statistics", &inputs)).transpose()?;
        destination::keep_apart(file.iter().chain(trace.iter().map(|trace| &trace.file)).chain(&stats))?;
        let spools = settings.replay.is_some() && !self.is_of_captures;

        let review = Review::new(folder.path(), &self.command, &config, &baseline);
        let mut watch = Watch::new(review, &self.options, output.is_live() && !gate.update_baseline);
        let (ending, troubles) = watch.during(|| {
            let mut replayer = spools.then(|| Replayer::start(folder.path())).transpose()?;
            let ending = supervisor.run(command, || replayer.iter_mut().try_for_each(Replayer::keep_alive))?;
            anyhow::Ok((ending, replayer.map(|replayer| replayer.finish(&mut supervisor)).transpose()?))
        })?;
        let Watch { mut review, mut transcript, has_stopped, .. } = watch;
        let ending = match ending {
            Ending::Exited(FAILED) if self.is_of_captures => return Ok(FAILED),
            Ending::Exited(1) | Ending::Killed(libc::SIGTERM) if has_stopped => Ending::Stopped,
            other => other,
        };

        let mut outcome = review.sift(Outcome::read(folder.path()).context("cannot read what the program recorded")?);
        outcome.not_checked.extend(troubles.into_iter().flatten().map(|trouble| (trouble, 1)));
        let is_complete = matches!(ending, Ending::Exited(_)) && outcome.processes > 0 && outcome.failures.is_empty();
        let mut listed = baseline.clone();
        let updated = gate.update(&mut listed, outcome.findings(), is_complete)?;
        outcome.remarks.extend(updated.map(|remark| (remark, 1)));
        outcome.drop_listed(&listed);
        if let Err(error) = review.save_sources(&mut outcome) {
            // The findings quote their lines, so the report is still of use.
            writeln!(std::io::stderr(), "clarify: {}", printable(&format!("{error:#}")))?;
        }
        let report = outcome.report(crate::explain::page, output.show_all);
        // The program may have made a file that it was given, or built a kernel from one that we did not know of.
        let inputs = self.inputs(&config);
        let spare = |file: &Destination| file.spare(&inputs).and_then(|()| spare_built(file, folder.path()));
        let spared = file.iter().try_for_each(spare);
        let file = file.as_ref().filter(|_| spared.is_ok());
        let written = output.write(file, std::io::stderr(), |out| output.format.write(&report, &mut transcript, out));
        let summary = Summary {
            outcome: &outcome,
            checks,
            ending,
            fails: outcome.findings().any(|found| gate.fails(found)),
            folding: transcript.folding(),
            shows_all: output.show_all,
            tells_replays: spools && *device == Device::System,
        };
        write!(std::io::stderr(), "{summary}")?;
        let traced = trace.iter().try_for_each(|trace| spare(&trace.file).and_then(|()| trace.write(folder.path())));
        let counted = stats.iter().try_for_each(|file| spare(file).and_then(|()| stats::write(file, &mut review)));
        spared.and(written).and(traced).and(counted).map(|()| summary.status())
    }

    fn inputs(&self, config: &Config) -> Inputs {
        let (mut inputs, (program, arguments)) = (Inputs::default(), (&self.command[0], &self.command[1..]));
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let on_path = std::env::split_paths(&search_path).map(|folder| folder.join(program));
        inputs.add("the command to run", on_path.chain([program.into()]));
        // As in `--input=FILE`.
        let values = arguments.iter().filter_map(|word| word.as_bytes().splitn(2, |&byte| byte == b'=').nth(1));
        inputs.add(
            "an argument of the command",
            arguments.iter().map(AsRef::as_ref).chain(values.map(OsStr::from_bytes)),
        );
        inputs.add("the command's standard input", ["/dev/stdin"]);
        inputs.add("a profile", self.options.profiles.iter().chain(&self.options.impersonated));
        self.options.gate.protect(&mut inputs);
        inputs.add_config(config);
        inputs
    }
}

/// Makes the run's folder, which only this user can enter, and has the command use it.
fn prepare(settings: &Settings, device: Device, is_of_captures: bool, command: &mut Command) -> Result<TempDir> {
    let mut make = || {
        let folder =
            tempfile::Builder::new().prefix("clarify-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        settings.save(folder.path())?;
        fs::create_dir(folder.path().join(Settings::SPOOL))?;
        Question::invite(folder.path())?;
        command.env(Settings::FOLDER_VARIABLE, folder.path());
        let driver = Driver::unpack(folder.path())?;
        match (device, is_of_captures) {
            (Device::Builtin, false) => driver.expose_device_to(command)?,
            (Device::System, false) => driver.expose_layer_to(command)?,
            (Device::Builtin, true) => {}
            (Device::System, true) => ensure!(driver.link_loader()?, "no OpenCL loader is installed"),
        }
        Ok(folder)
    };
    let temp = std::env::temp_dir();
    make().with_context(|| format!("cannot unpack the driver in {} (set TMPDIR to another folder)", temp.display()))
}

fn spare_built(file: &Destination, run: &Path) -> Result<()> {
    let was_built = file.replaced().is_some_and(|path| journal::was_compiled(path, run));
    ensure!(!was_built, "{}: the program built a kernel from it; name another file", file.failure());
    Ok(())
}
