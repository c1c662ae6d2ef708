//! A run whose program is already running: Python starts this beside itself, for pytest or a notebook.
//!
//! The first line of output is a JSON object of the variables that the program must set, and the driver's path. Each line of input
//! is answered by one with what has been found since the last. The run ends with the input.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clarify_report::journal::{Outcome, Settings};
use clarify_report::text::printable_lines;
use clarify_report::{Config, Finding, FindingKey, Transcript};
use serde_json::{Value, json};

use super::replayer::Replayer;
use super::review::Review;
use super::watch::Watch;
use super::{Options, prepare};
use crate::driver::Driver;

#[derive(Parser)]
pub struct Attend {
    #[command(flatten)]
    options: Options,
}

/// What has been told.
#[derive(Default)]
struct Told {
    counts: HashMap<FindingKey, u64>,
    failures: HashMap<String, u64>,
    gaps: HashSet<String>,
}

impl Attend {
    pub const NAME: &str = "attend";

    pub fn execute(self) -> Result<u8> {
        let options = &self.options;
        ensure!(
            options.output.is_live()
                && !options.gate.update_baseline
                && options.trace.is_none()
                && options.stats.is_none(),
            "options that write a file or another format need `clarify run`"
        );
        let (config, baseline) = (Config::find(Path::new("."))?, options.gate.read()?);
        let (settings, mut command) = (options.settings(&config, false)?, Command::new(""));
        let folder = prepare(&settings, options.device, false, &mut command)?;
        let mut replayer = settings.replay.is_some().then(|| Replayer::start(folder.path())).transpose()?;
        let variables: HashMap<_, _> =
            command.get_envs().map(|(name, it)| (name.to_string_lossy(), it.and_then(|it| it.to_str()))).collect();
        writeln!(io::stdout(), "{}", json!({ "variables": variables, "driver": Driver::library_in(folder.path()) }))?;

        let review = || Review::new(folder.path(), &[], &config, &baseline);
        Watch::new(review(), options, false).during(|| {
            let (mut review, mut told) = (review(), Told::default());
            for line in io::stdin().lock().lines() {
                line?;
                replayer.iter_mut().try_for_each(|replayer| catch_up(replayer, folder.path()))?;
                let outcome =
                    review.for_showing(Outcome::read(folder.path()).context("cannot read what the program recorded")?);
                writeln!(io::stdout(), "{}", told.news(&outcome, options)?)?;
            }
            Ok(0)
        })
    }
}

/// Waits for the replayer to take all that is in the spool.
fn catch_up(replayer: &mut Replayer, run: &Path) -> Result<()> {
    /// A launch may wait for a user event that is set only later.
    const MOST_PAUSES: u32 = 2000;
    let is_waiting =
        |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with(|it: char| it.is_ascii_digit());
    for _ in 0..MOST_PAUSES {
        replayer.keep_alive()?;
        if !fs::read_dir(run.join(Settings::SPOOL)).into_iter().flatten().flatten().any(is_waiting) {
            break;
        }
        thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

impl Told {
    fn news(&mut self, outcome: &Outcome, options: &Options) -> Result<Value> {
        let since = |found: &Finding| {
            let count = found.count - self.counts.insert(found.fault(), found.count).unwrap_or(0).min(found.count);
            (count > 0).then(|| Finding { count, ..found.clone() })
        };
        let findings: Vec<_> =
            outcome.report(crate::explain::page, false).findings.into_iter().filter_map(since).collect();
        let mut text = anstream::StripStream::new(Vec::new());
        Transcript::default().write(&findings.iter().collect::<Vec<_>>(), options.output.show_all, &mut text)?;

        let failures =
            outcome.failures.iter().filter(|&(it, &count)| self.failures.insert(it.clone(), count) != Some(count));
        let failures: Vec<_> = failures.map(|(failure, _)| format!("Clarify itself failed: {failure}")).collect();
        let gaps = outcome
            .not_checked
            .keys()
            .filter(|&it| self.gaps.insert(it.clone()))
            .map(|it| format!("not checked: {it}"));
        for line in failures.iter().cloned().chain(gaps) {
            writeln!(text, "clarify: {}", printable_lines(&line))?;
        }
        Ok(json!({
            "text": String::from_utf8_lossy(&text.into_inner()).trim_end(),
            "fails": !failures.is_empty() || findings.iter().any(|found| options.gate.fails(found)),
            "launches": outcome.launches,
        }))
    }
}
