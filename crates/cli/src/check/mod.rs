//! `clarify check`: judges kernel files for several devices at once.
//!
//! A file that cannot be checked is a failure, which is named at the end and decides the exit status. It never stops
//! the others from being checked.

mod files;
mod fix;
mod overview;
mod results;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use clarify_front::{MacroOption, Options};
use clarify_report::text::{aside, counted, printable_lines};
use clarify_report::{Format, Report, Severity, Transcript};
use indexmap::IndexSet;

use crate::destination::Destination;
use crate::explain;
use crate::gate::Gate;
use crate::inputs::Inputs;
use crate::output::Output;
use crate::project::Project;
use results::Results;

/// The exit status when the command could not do its job.
pub const FAILED: u8 = 2;

/// Say on which devices kernels will build, and why not
#[derive(Args)]
#[command(after_help = "\
-cl-std=VERSION and the other -cl-... build options may be given as they are.
Options, profiles and allowed rules also come from the nearest clarify.toml above each file.

Exit status: 0 if there is no error; 1 if there are errors; 2 if something could not be checked.")]
pub struct Check {
    /// A device to judge for: a name from `clarify profile list`, or a file. May be repeated [default: cl3.0-max]
    #[arg(long = "profile", value_name = "PROFILE")]
    profiles: Vec<String>,

    /// Build options, as for clBuildProgram
    #[arg(long, value_name = "STRING", allow_hyphen_values = true)]
    options: Vec<String>,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=BODY]")]
    defines: Vec<String>,

    /// Search a folder for headers
    #[arg(short = 'I', value_name = "FOLDER")]
    include_dirs: Vec<PathBuf>,

    // To clap, `-cl-std=CL2.0` is the flag `-c` with the value `l-std=CL2.0`.
    #[arg(short = 'c', hide = true)]
    cl_options: Vec<String>,

    /// Apply the safe fixes to the files and their headers, and report what is left
    #[arg(long)]
    fix: bool,

    #[command(flatten)]
    gate: Gate,

    #[command(flatten)]
    output: Output,

    /// Kernel files and SPIR-V modules, and folders to search for *.cl, *.ocl and *.spv
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// What kept the command from doing all of its job.
#[derive(Default)]
struct Failures(IndexSet<String>);

impl Failures {
    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.0.insert(format!("{error:#}"))).ok()
    }
}

impl Check {
    pub fn execute(self) -> Result<u8> {
        let mut project = Project::new(self.build_options()?, &self.profiles)?;
        let (mut failures, mut baseline) = (Failures::default(), self.gate.read()?);
        let files = files::gather(&self.paths, &mut project, &mut failures);
        let mut inputs = self.inputs(&files, &project);
        let file = self.output.open(&inputs)?;
        let mut results = Results::of(&files, &mut failures);
        // Only now are the headers known, and a fix can bring in more.
        let mut spare = |results: &Results| {
            inputs.add("an included header", &results.headers);
            file.iter().try_for_each(|file| file.spare(&inputs))
        };
        spare(&results)?;
        let fixed = if self.fix { fix::apply(&files, &mut results, &mut failures) } else { Vec::new() };
        let updated = self.gate.update(&mut baseline, results.findings(), failures.0.is_empty())?;
        results.drop_listed(&baseline);
        let mut transcript = Transcript::default();
        let report = |out: &mut dyn Write| self.write_report(&results, &failures, &mut transcript, out);
        let written = match file.as_ref().and_then(Destination::replaced).filter(|old| old.exists()) {
            Some(old) if results.files.is_empty() => Err(anyhow!("nothing was checked, so {} is kept", old.display())),
            _ => spare(&results).and_then(|()| self.output.write(file.as_ref(), io::stdout(), report)),
        };
        let fixed = fixed.iter().map(|path| format!("fixed {}", path.display()));
        let remarks = fixed.chain(failures.0.iter().cloned()).chain(updated).chain(transcript.folding());
        for line in remarks.chain(self.summary(&results, &failures)) {
            writeln!(io::stderr(), "clarify: {}", printable_lines(&line))?;
        }
        match written {
            // As under `| head`.
            Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => {}
            other => other?,
        }
        Ok(if failures.0.is_empty() { results.findings().any(|it| self.gate.fails(it)).into() } else { FAILED })
    }

    fn inputs(&self, files: &[files::File], project: &Project) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.add("a kernel to check", self.paths.iter().chain(files.iter().map(|file| &file.path)));
        inputs.add("a profile", &self.profiles);
        self.gate.protect(&mut inputs);
        project.configs().for_each(|config| inputs.add_config(config));
        inputs
    }

    fn build_options(&self) -> Result<Options> {
        let words = self.options.iter().cloned().chain(self.cl_options.iter().map(|rest| format!("-c{rest}")));
        let mut options = Options::parse(&words.collect::<Vec<_>>().join(" ")).context("in the build options")?;
        options.macros.extend(self.defines.iter().cloned().map(MacroOption::Define));
        options.include_dirs.extend_from_slice(&self.include_dirs);
        Ok(options)
    }

    fn write_report(
        &self,
        results: &Results,
        failures: &Failures,
        transcript: &mut Transcript,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        self.output.format.write(&self.report(results, failures), transcript, out)?;
        if self.output.format == Format::Human && !results.files.is_empty() {
            overview::write(results, out)?;
        }
        Ok(())
    }

    fn report<'a>(&self, results: &'a Results, failures: &'a Failures) -> Report<'a> {
        let (findings, failures) = (results.findings().collect(), failures.0.iter().collect());
        Report {
            findings,
            fixes: results.fixes().collect(),
            not_checked: Vec::new(),
            failures,
            page: explain::page,
            shows_all: self.output.show_all,
        }
    }

    fn summary(&self, results: &Results, failures: &Failures) -> impl Iterator<Item = String> {
        let count = |severity| results.findings().filter(|finding| finding.severity == severity).count() as u64;
        let fixable = Some(results.fixable()).filter(|&fixable| fixable > 0 && !self.fix);
        let hint = fixable.map(|fixable| format!("`--fix` mends {}", counted(fixable, "finding", "findings")));
        let totals = format!(
            "{}, {}{} in {} for {}{}",
            counted(count(Severity::Error), "error", "errors"),
            counted(count(Severity::Warning), "warning", "warnings"),
            aside(results.in_baseline, "in the baseline"),
            counted(results.files.len() as u64, "file", "files"),
            counted(results.profiles().len() as u64, "profile", "profiles"),
            if failures.0.is_empty() { "" } else { "; the check is incomplete" },
        );
        hint.into_iter().chain([totals])
    }
}
